"""The page: tables as plain HTML, and the data and scripts of its charts."""

import base64
import hashlib
import json
from importlib.resources import files

import warehouse
from warehouse.errors import import_extra
from warehouse.outputs.plot.panels import COLOURS
from warehouse.outputs.provenance import stamp
from warehouse.outputs.provenance.record import Record
from warehouse.outputs.render.cells import cell, visible
from warehouse.outputs.render.notes import smoothing
from warehouse.outputs.report.gather import LEAST_TOKENS, Options, Project
from warehouse.outputs.report.markup import Html, joined, rows_table, table, tag
from warehouse.outputs.report.verdicts import verdicts
from warehouse.text import count, printable

_SECTIONS = ("Verdicts", "Curves", "Coverage", "Health", "Config differences", "Tokens")
_COVERAGE = {"arm": "Arm", "n_seeds": "n", "seeds": "Seeds", "missing_seeds": "Lacks", "runs_needed": "Needed for 3"}
_HEALTH = {"arm": "Arm", "run": "Run", "rule": "Rule", "step": "From step", "metric": "Metric", "evidence": "Evidence"}


def plotly_script() -> str:
    return import_extra("plotly.offline", "report").get_plotlyjs()


def page(projects: list[Project], options: Options, record: Record, plotly: str) -> str:
    scripts = [plotly, _asset("report.js")]
    hashes = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    # Should any text ever get through unescaped, the browser still runs no other script and fetches nothing.
    allowed = " ".join(f"'sha256-{each}'" for each in hashes)
    policy = f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data: blob:"
    title = visible(projects[0].name) if len(projects) == 1 else count(len(projects), "project")
    made = tag("code", printable(record["command"]))
    body = [
        _header(projects),
        tag("main", *(_project(project, at, options) for at, project in enumerate(projects))),
        tag("footer", f"Made by warehouse {warehouse.__version__} with ", made, ". ", _how_to_check()),
    ]
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n<link rel="icon" href="data:,">\n'
        f"{tag('title', f'{title}: warehouse report')}\n<style>{_asset('report.css')}</style>\n</head>\n"
        f"<body>\n{joined(body)}\n{stamp.comment(record, 'html')}"
        f'<script id="data" type="application/json">{_data(projects)}</script>\n'
        + "".join(f"<script>{script}</script>\n" for script in scripts)
        + "</body>\n</html>\n"
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _how_to_check() -> Html:
    return joined([tag("code", "warehouse check FILE"), " says whether these numbers are still current."])


def _data(projects: list[Project]) -> str:
    data = {
        "colours": COLOURS,
        "projects": [
            {
                "arms": [visible(row["arm"]) for row in each.coverage],
                "baseline": visible(each.baseline),
                "charts": each.charts,
                "gaps": each.gaps,
                "rollouts": each.rollouts,
            }
            for each in projects
        ],
    }
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _size(project: Project) -> str:
    return f"{count(len(project.coverage), 'arm')}, {count(sum(row['n_seeds'] for row in project.coverage), 'run')}"


def _anchor(section: str, at: int) -> str:
    return f"{section.split()[0].lower()}-{at}"


def _header(projects: list[Project]) -> Html:
    links = (tag("a", name, href=f"#{_anchor(name, 0)}") for name in _SECTIONS)
    choices = (tag("option", f"{visible(each.name)} ({_size(each)})") for each in projects)
    picker = tag("label", "Project ", tag("select", *choices, id="project")) if len(projects) > 1 else ""
    return tag("header", tag("nav", *links), picker)


def _project(project: Project, at: int, options: Options) -> Html:
    contents = [
        verdicts(project, options),
        _curves(project, options),
        _coverage(project),
        rows_table(project.health, _HEALTH) if project.health else tag("p", project.why_no_findings),
        _differences(project),
        _tokens(project),
    ]
    sections = (
        tag("section", tag("h2", name), content, id=_anchor(name, at))
        for name, content in zip(_SECTIONS, contents, strict=True)
    )
    summary = f"{_size(project)}, {count(project.n_metrics, 'metric')}, {count(len(project.health), 'health finding')}"
    return tag("article", tag("h1", visible(project.name)), tag("p", summary, class_="muted"), *sections)


def _drawn_by_script(kind: str) -> Html:
    return tag("div", tag("noscript", "This part needs JavaScript."), class_=kind)


def _curves(project: Project, options: Options) -> Html:
    if not project.charts:
        return tag("p", "There are no curves: no metrics were ingested for these runs.")
    notes = [f"Drawn with {smoothing({'smooth': options.smooth})}."] * bool(options.smooth)
    if project.n_metrics_drawn < project.n_metrics:
        notes.append(
            f"To stay small, this page holds {project.n_metrics_drawn} of {project.n_metrics} metrics. "
            "Name others with --metric, or draw them with warehouse plot."
        )
    return joined([_drawn_by_script("curves"), *(tag("p", note, class_="muted") for note in notes)])


def _coverage(project: Project) -> Html:
    """The arms that need attention come first."""
    rows = [row | {"runs_needed": row["runs_needed"] or None} for row in project.coverage]
    rows.sort(key=lambda row: not (row["note"] or row["runs_needed"] or row["missing_seeds"]))
    return rows_table(rows, _COVERAGE | {"note": "Note"})


def _differences(project: Project) -> Html:
    if not project.differences:
        return tag("p", "No hyperparameter differs between arms, or these runs have no config.")
    values = {(row["arm"], row["key"]): row["value"] for row in project.differences}
    arms, keys = (list(dict.fromkeys(row[name] for row in project.differences)) for name in ("arm", "key"))

    def value(arm: str, key: str) -> Html:
        own = values.get((arm, key))
        differs = values.get((project.baseline, key), own) != own
        text = "unset" if own is None else cell(own)
        return tag("td", tag("mark", text) if differs else text, class_="text")

    # The longer list goes down the page.
    if len(keys) > len(arms):
        head, body = ["Key", *arms], ([tag("th", visible(k)), *(value(a, k) for a in arms)] for k in keys)
    else:
        head, body = ["Arm", *keys], ([tag("th", visible(a)), *(value(a, k) for k in keys)] for a in arms)
    key = tag("p", f"Marked values differ from {visible(project.baseline)}.", class_="muted")
    return joined([table([tag("th", visible(name)) for name in head], body), key if project.baseline in arms else ""])


def _tokens(project: Project) -> Html:
    if not project.gaps:
        return tag("p", "These runs have no token logprobs. They come from trainer-logprob shards.")
    about = "How far the trainer's logprob of each sampled token is from the sampler's. Each line is one run."
    title = "The rollouts with the widest mean gap" + f", of {LEAST_TOKENS} tokens or more" * project.has_long_rollouts
    rollouts = [tag("h3", title), _drawn_by_script("rollouts")] * bool(project.rollouts)
    return joined([tag("p", about), _drawn_by_script("gaps"), *rollouts])
