"""lighteval's `results_*.json`."""

from collections import Counter
from typing import Any

import xxhash

from warehouse.ingest.parsing.documents import mapping
from warehouse.ingest.reader import Facts, Log, Reader, Source
from warehouse.ingest.readers.evaluations import settings
from warehouse.ingest.readers.evaluations.scores import (
    add_scores,
    is_score,
    model_path,
    section,
    state_task,
    task_name,
    time_in_name,
)

_AVERAGE = "all"
# Other suites give a task of the same name another prompt, so they stay in the name.
_PLAIN_SUITES = ("lighteval", "custom")
_LONGEST_TASK_LIST = 60


def recognises(source: Source) -> bool:
    head = source.head_text
    is_document = head.lstrip().startswith("{") and not source.name.endswith(".jsonl")
    return is_document and '"config_general"' in head and '"results"' in head


def read(source: Source, facts: Facts) -> None:
    report = mapping(source)
    general, results = section(report, "config_general"), section(report, "results")
    model = section(general, "model_config")
    path = model_path(general.get("model_name") or model.get("model_name"), model.get("revision"))
    # `start_time` is a monotonic clock, not a date.
    log = Log("evaluation", evaluated_model=path, started_at=time_in_name(source.name))
    directions = _directions(report)
    scores = {}
    for task, name in _names(list(results)).items():
        state_task(facts, plain_task_name(task), name, _n_questions(report, task))
        log.add_evaluation_settings(name, _settings(general, task))
        for metric, value in section(results, task).items():
            if is_score(value):
                scores[f"{name}/{metric}"] = value
                if len(directions.get(metric, ())) == 1:
                    log.higher_is_better[f"{name}/{metric}"] = True in directions[metric]
    add_scores(log, scores, facts)
    if limit := general.get("max_samples"):
        cause = f"it was run with max_samples = {limit}, so its scores are from part of each task"
        settings.warn_of_subset(facts, cause)


def plain_task_name(key: str) -> str:
    return _name(key, _PLAIN_SUITES)


def _n_questions(report: dict[str, Any], task: str) -> Any:
    limit = section(report, "config_general").get("max_samples")
    stated = section(report, "config_tasks", task) or section(report, "config_tasks", task.rpartition("|")[0])
    return None if limit else stated.get("effective_num_docs")


def _settings(general: dict[str, Any], task: str) -> dict[str, Any]:
    # Older versions keep these beside the model's settings, and newer ones among them.
    stated = general | section(general, "model_config")
    prompt = settings.prompt_settings(
        shots=_shots(task),
        uses_chat_template=stated.get("use_chat_template") or stated.get("override_chat_template"),
        system_prompt=stated.get("system_prompt"),
    )
    subset = f"limit {general['max_samples']}" if general.get("max_samples") else None
    return prompt | settings.generation_settings(section(stated, "generation_parameters")) | {"subset": subset}


def _shots(key: str) -> int | None:
    _, bar, last = key.rpartition("|")
    return int(last) if bar and last.isdecimal() and len(last) < 9 else None


def _names(keys: list[str]) -> dict[str, str]:
    """A name for each `suite|task|shots`. The file's average is named after the tasks in it, since files differ."""
    short = {key: _name(key, _PLAIN_SUITES) for key in keys if key != _AVERAGE}
    uses = Counter(short.values())
    names = {key: name if uses[name] == 1 else _name(key, ()) for key, name in short.items()}
    if _AVERAGE in keys and len(names) > 1:
        tasks = "+".join(sorted(names.values()))
        if len(tasks) > _LONGEST_TASK_LIST:
            tasks = f"{len(names)}_tasks_{xxhash.xxh32_hexdigest(tasks.encode(errors='replace'))}"
        names[_AVERAGE] = f"{_AVERAGE}:{tasks}"
    return names


def _name(key: str, unsaid_suites: tuple[str, ...]) -> str:
    parts, shots = key.split("|"), _shots(key)
    if shots is not None:
        parts.pop()
    if len(parts) > 1 and parts[0] in unsaid_suites:
        del parts[0]
    return task_name(":".join(parts), shots)


def _directions(report: dict[str, Any]) -> dict[str, set[bool]]:
    """Every direction that some task gives each metric."""
    directions: dict[str, set[bool]] = {}
    for task in map(section, section(report, "config_tasks").values()):
        metrics = task.get("metrics") or task.get("metric")
        for metric in map(section, metrics if isinstance(metrics, list) else []):
            stated = metric.get("higher_is_better")
            for name, direction in (section(stated) or {str(metric.get("metric_name")): stated}).items():
                if isinstance(direction, bool):
                    directions.setdefault(name, set()).add(direction)
    return directions


READER = Reader("lighteval", recognises, read, order=25)
