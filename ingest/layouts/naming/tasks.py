"""Finds the tasks that only a whole run shows: no two of its logs may claim the same points."""

from collections import defaultdict

from warehouse.ingest.groups import grouped
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.name import Span
from warehouse.ingest.layouts.naming.names import Named
from warehouse.ingest.layouts.naming.node import Node
from warehouse.ingest.parsing.numbers import is_number

_KINDS_WITH_TASKS = ("table", "jsonl", "console", "evaluation", "tensorboard", "trainer_state")


def take_conditions(logs: list[Named]) -> None:
    """A table may score each run in several ways, as by `k` or `prompt`. Alone it reads like a sweep.

    Such a field is a task if another file has the same run without it, and it is no known hyperparameter.
    """
    of_runs = [each for each in logs if each.log.keys and not each.side]
    rows = [each for each in of_runs if each.log.row_settings and not each.is_yours and not each.task]
    by_run = grouped(of_runs if rows else (), lambda each: each.run)
    for table in grouped(rows, lambda each: each.log.path).values():
        runs = {each.run for each in table}
        fields = [
            name
            for name in table[0].log.layout.get("config", [])
            if len({(each.run, each.log.row_settings.get(name)) for each in table}) > len(runs)
        ]
        others = {other for run in runs for other in by_run[run]}.difference(table)
        is_scored_whole = any(other.log.row_settings.keys().isdisjoint(fields) for other in others)
        for each in table if fields and is_scored_whole and not any(map(words.is_setting, fields)) else ():
            texts = {name: text for name in fields if (text := each.log.row_settings.get(name))}
            each.task = "/".join(name * is_number(text) + text for name, text in texts.items()) or None
            each.conditions = fields


def take_tasks(logs: list[Named]) -> set[Named]:
    """Two files of one run with the same metrics at the same step are two attempts, or are about two things.

    In the second case, what tells them apart goes in front of the metrics. That is decided for a whole project, so that
    a seed which lacks a file names its metrics as the others do. Returns the logs that got a task.
    """
    labels = {each: _Label(each) for each in logs if _may_take_a_task(each)}
    rivals: list[Named] = []
    for same in grouped(labels, lambda each: (*each.run, each.log.kind)).values():
        if len({each.log.first_values for each in same}) > 1:
            texts = _disputing({each: labels[each].text for each in same})
            rivals += [each for each in same if labels[each].text in texts - {""}]
    tasks = {
        task
        for task, same in grouped(rivals, lambda each: (each.project, labels[each].text)).items()
        if len({each.run for each in same}) > 1 or any(map(_cannot_be_an_attempt, same))
    }
    taken = {each for each, label in labels.items() if (each.project, label.text) in tasks}
    for each in taken:
        each.task = labels[each].text
        each.place.tasks += labels[each].nodes
        for node, span in labels[each].spans:
            node.name.spans = tuple(span._replace(text="{task}") if old == span else old for old in node.name.spans)
    return taken


def _disputing(labels: dict[Named, str]) -> set[str]:
    """The labels of the logs that disagree with another on the last value of a score, or of half of their metrics."""
    claims: defaultdict[tuple[object, ...], dict[str, object]] = defaultdict(dict)
    for each, label in labels.items():
        for key, value in zip(each.log.keys, each.log.last_values, strict=True):
            claims[key, each.step, each.log.first_step][label] = value and f"{value:.4g}"

    def is_disputed(each: Named) -> bool:
        keys = [key for key in each.log.keys if len({*claims[key, each.step, each.log.first_step].values()}) > 1]
        return 2 * len(keys) >= len(each.log.keys) or (any(map(words.is_score, keys)) and not each.log.is_table_row)

    return {label for each, label in labels.items() if is_disputed(each)}


def _may_take_a_task(each: Named) -> bool:
    is_settled = each.task or each.side or each.stated.holes.keys() & {"repeat", "question", "ignore"}
    return bool(each.log.keys) and each.log.kind in _KINDS_WITH_TASKS and not (is_settled or each.stated.gives("task"))


def _cannot_be_an_attempt(each: Named) -> bool:
    """A harness's evaluation may be run again, and so may a job that logs its steps."""
    log = each.log
    has_no_steps = log.first_step is None or log.step_basis == "row_order"
    return log.format == "examples" or (log.kind != "evaluation" and (has_no_steps or log.is_table_row))


class _Label:
    """What a path says below the project that has no role: whole names, and words at the ends of the run's."""

    def __init__(self, each: Named) -> None:
        self.nodes: list[Node] = []
        self.spans: list[tuple[Node, Span]] = []
        place, texts = each.place, list[str]()
        if "arm" in each.stated.holes and each.stated.folder:
            start, with_roles = each.stated.folder.count("/") + 1, []
        else:
            passed = [node for node in place.passed if not (each.log.is_table_row or (node.is_file and place.stated))]
            start, with_roles = (place.run_nodes or place.chain[-1:])[0].depth, [*place.arms, *passed]
        for node in place.chain[start:]:
            repeats_arm = node.name.rest == each.arm and not each.log.is_table_row
            if node in with_roles:
                spans = [
                    span for span in node.name.spans if span.kind == "plain" and _may_be_a_task(node.name.text_of(span))
                ]
                self.spans += [(node, span) for span in spans]
                texts += map(node.name.text_of, spans)
            elif not (repeats_arm or words.only(node.name.rest, "container", "attempt")):
                node.name.mark_word(each.arm)  # The task of `ppo/seed1/ppo_math.json` is `math`, as in every arm.
                self.nodes.append(node)
                texts.append(node.name.rest)
        self.text = "/".join(texts)


def _may_be_a_task(word: str) -> bool:
    return words.means(word, "task_name") or not words.only(word, "container")
