"""lm-evaluation-harness's `results_*.json`."""

import re
from typing import Any

from warehouse.ingest import limits
from warehouse.ingest.facts import Facts
from warehouse.ingest.log import Log
from warehouse.ingest.parsing.documents import mapping
from warehouse.ingest.reader import Reader
from warehouse.ingest.readers.evaluations import scores as evaluations
from warehouse.ingest.readers.evaluations.scores import is_score, section
from warehouse.ingest.source import Source

_RESULTS = re.compile(r'"results"\s*:\s*\{')
_OWN_KEY = re.compile(r'"(?:n-shot|group_subtasks|model_args|[^",]{1,100}_stderr,[^"]{1,100}|[^",]{1,100},none)"\s*:')
# The adapter is what was trained, so it comes before the model under it.
_MODEL_ARGUMENTS = ("peft", "lora_local_path", "delta", "pretrained", "model", "path")
_NOT_SCORES = ("alias", "name", "sample_len", "samples")


def recognises(source: Source) -> bool:
    head = source.head_text
    is_document = head.lstrip().startswith("{") and not source.name.endswith(".jsonl")
    return is_document and bool(_RESULTS.search(head) and _OWN_KEY.search(head)) and '"config_general"' not in head


def read(source: Source, facts: Facts) -> None:
    report = mapping(source)
    date = report.get("date")
    started_at = date if is_score(date) and 0 < date < 1e11 else evaluations.time_in_name(source.name)  # type: ignore[operator]
    log = Log("evaluation", evaluated_model=_model(report), started_at=started_at)
    scores = {}
    for task in section(report, "results"):
        name = evaluations.task_name(task, _shots(report, task))
        for key, value in section(report, "results", task).items():
            if key in _NOT_SCORES or not is_score(value):
                continue
            metric, _, answer_filter = key.partition(",")
            logged = f"{name}/{metric}" if answer_filter in ("none", "") else f"{name}/{metric}/{answer_filter}"
            scores[logged] = value
            if isinstance(direction := section(report, "higher_is_better", task).get(metric), bool):
                log.higher_is_better[logged] = direction
    evaluations.add_scores(log, scores, facts)
    if (limit := section(report, "config").get("limit")) and not _is_whole(report):
        evaluations.warn_of_partial(facts, "limit", limit)


def _shots(report: dict[str, Any], task: str) -> Any:
    """A group states no number of examples, so it has that of its tasks if they agree."""
    stated, tasks = section(report, "n-shot"), {task}
    for _ in range(limits.NESTING_DEPTH):
        members = (section(report, "group_subtasks").get(name) for name in tasks)
        inner = {str(name) for names in members if isinstance(names, list) for name in names}
        if inner <= tasks:
            break
        tasks |= inner
    groups = {name for name in tasks if section(report, "group_subtasks").get(name)}
    shots = {stated[name] for name in tasks - groups if type(stated.get(name)) is int}
    return shots.pop() if len(shots) == 1 else None


def _model(report: dict[str, Any]) -> str | None:
    arguments = section(report, "config").get("model_args")
    if isinstance(arguments, str):
        arguments = dict(pair.strip().partition("=")[::2] for pair in arguments.split(","))
    arguments = section(arguments)
    for key in _MODEL_ARGUMENTS:
        if path := evaluations.model_path(arguments.get(key), arguments.get("revision")):
            return path
    return evaluations.model_path(report.get("model_name"), None)


def _is_whole(report: dict[str, Any]) -> bool:
    """A limit above every task's size cuts nothing."""
    counts = [section(count) for count in section(report, "n-samples").values()]
    return bool(counts) and all(count.get("effective") == count.get("original") for count in counts)


READER = Reader("lm_eval", recognises, read, order=25)
