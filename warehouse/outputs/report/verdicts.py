"""The report's first section: each arm against the baseline."""

from collections import Counter

from warehouse.outputs.paper.notes import cautions
from warehouse.outputs.render.cells import visible
from warehouse.outputs.render.digits import figures
from warehouse.outputs.render.notes import smoothing
from warehouse.outputs.render.rows import Row, grouped
from warehouse.outputs.report.gather import Options, Project
from warehouse.outputs.report.markup import Html, joined, rows_table, table, tag
from warehouse.text import count

_SIGNS = {"better": "▲ better", "worse": "▼ worse", "differs": "◆ differs", "inconclusive": "inconclusive"}
_MOST_NAMED = 4
_AVERAGES = {"metric": "Metric", "arm": "Arm", "step": "Step", "n_seeds": "n", "mean": "Mean", "std": "Std"}
_INTERVAL = {"ci_low": "95% from", "ci_high": "to"}


def verdicts(project: Project, options: Options) -> Html:
    if not project.averages:
        what = "that metric" if project.n_metrics else "any metrics"
        return tag("p", f"These runs did not log {what}, so there is nothing to compare.")
    averages = rows_table(project.averages, _AVERAGES | _INTERVAL | {"note": "Note"})
    if not project.verdicts:
        return joined([tag("p", "There is one arm, so there is nothing to compare it with."), averages])
    details = {"metric": "Metric", "arm": "Arm", "step": "Step", "diff": "Difference", **_INTERVAL, "p_value": "p"}
    details |= {"p_holm": "Holm's p", "verdict": "Verdict", "note": "Note"}
    return joined(
        [
            tag("p", _headline(project), class_="headline"),
            _matrix(project),
            _cautions(project),
            tag("p", _method(project, options), class_="muted"),
            tag("details", tag("summary", "Each arm's mean and interval"), averages),
            tag("details", tag("summary", "Each comparison in full"), rows_table(project.verdicts, details)),
        ]
    )


def _headline(project: Project) -> str:
    n_metrics = len({row["metric"] for row in project.verdicts})
    baseline, sentences = visible(project.baseline), []
    for verdict, verb in (("better", "better than"), ("worse", "worse than"), ("differs", "different from")):
        arms = Counter(row["arm"] for row in project.verdicts if row["verdict"] == verdict)
        if len(arms) > _MOST_NAMED:
            sentences.append(f"{len(arms)} arms are {verb} {baseline}{' on some metric' * (n_metrics > 1)}.")
            continue
        for arm, n in arms.most_common():
            where = f"{n} of {n_metrics} metrics" if n_metrics > 1 else visible(project.verdicts[0]["metric"])
            sentences.append(f"{visible(arm)} is {verb} {baseline} on {where}.")
    if all(row["p_holm"] is None for row in project.verdicts):
        return "No test is possible: it takes two seeds on each side, with a value at a shared step."
    return " ".join(sentences) or f"No arm is shown to differ from {baseline}."


def _matrix(project: Project) -> Html:
    logged = {row["metric"] for row in project.verdicts}
    metrics = [name for name in grouped(project.averages, lambda row: row["metric"]) if name in logged]
    found = {(row["arm"], row["metric"]): row for row in project.verdicts}
    by_arm = grouped(project.verdicts, lambda row: row["arm"])
    arms = sorted(by_arm, key=lambda arm: _interest(by_arm[arm]))
    head = [tag("th", f"Against {visible(project.baseline)}"), *(tag("th", visible(name)) for name in metrics)]
    body = ([tag("th", visible(arm)), *(_cell(found.get((arm, name))) for name in metrics)] for arm in arms)
    return table(head, body, class_="verdicts roomy" if len(metrics) <= 2 else "verdicts")


def _interest(rows: list[Row]) -> tuple[int, float, bool]:
    """Arms with the most verdicts come first, and of those the furthest from the baseline."""
    decided = [row for row in rows if row["verdict"] != "inconclusive"]
    return -len(decided), -abs(decided[0]["diff"]) if decided else 0, all(row["diff"] is None for row in rows)


def _cell(row: Row | None) -> Html:
    if row is None or row["diff"] is None:
        return tag("td", tag("small", "no values to compare"))
    has_interval = row["ci_low"] is not None
    margin = (row["ci_high"] - row["ci_low"]) / 2 if has_interval else None
    (figure,) = figures([(row["diff"], margin)])
    power = f"e{figure.exponent}" if figure.exponent else ""
    difference = ("+" * (row["diff"] > 0) + figure.mean).replace("-", "−") + power
    test = "no test" if row["p_holm"] is None else f"p = {row['p_holm']:.2g}"
    return tag(
        "td",
        tag("span", _SIGNS.get(row["verdict"]) or row["verdict"], class_="verdict"),
        tag("div", tag("b", difference), f" ± {figure.spread}{power}" if figure.spread else ""),
        tag("small", f"{test}, n = {row['n_seeds']} vs {row['baseline_n_seeds']}"),
        class_=row["verdict"],
        title=visible(row["note"]) if row["note"] else "",
    )


def _cautions(project: Project) -> Html:
    """The notes that bear on a verdict, each once for an arm."""
    by_arm: dict[str, dict[str, None]] = {}
    for row in project.verdicts:
        for clause in cautions(row):
            if not clause.startswith("no test"):
                by_arm.setdefault(row["arm"], {})[clause] = None
    items = [tag("li", tag("b", visible(arm)), f": {visible('; '.join(own))}") for arm, own in by_arm.items()]
    if len(items) > _MOST_NAMED:
        return tag("details", tag("summary", f"Notes on {len(items)} arms"), tag("ul", *items), class_="cautions")
    return tag("ul", *items, class_="cautions") if items else Html()


def _method(project: Project, options: Options) -> str:
    why = f"The baseline is {visible(project.baseline)} because {project.why_baseline}; --baseline chooses another. "
    readings = {None: "their last shared step", "common": "their last shared step", "last": "each seed's own last step"}
    where = ", ".join(
        filter(None, [readings.get(options.step, f"step {options.step}"), smoothing({"window": options.window})])
    )
    n_tests = sum(row["p_value"] is not None for row in project.verdicts)
    return (
        f"{why * bool(project.why_baseline)}Each cell is the arm less the baseline, with Welch's unadjusted 95% "
        f"interval, at {where}. p is Holm-adjusted over {count(n_tests, 'test')}. Inconclusive does not mean equal."
    )
