"""An experiment tracker's rows: one for each stage of a pipeline, with its models and its trainer's config."""

from typing import Any

from warehouse.ingest.columns import plain
from warehouse.ingest.layouts.words import find
from warehouse.ingest.parsing.json_text import loads
from warehouse.ingest.reader import Facts, Log, Reader, Source
from warehouse.ingest.readers.home_made.opening import read_table, table_file
from warehouse.ingest.readers.run_lists.records import Record, records

COLUMNS = {
    "stage": ("stage_name", "stage", "stage_type"),
    "number": ("stage_number", "stage_index"),
    "type": ("stage_type",),
    "base_model": ("base_model", "input_model"),
    "output_model": ("model_repo_id", "output_model"),
    "time": ("timestamp", "created_at", "logged_at", "date"),
    "pipeline": ("experiment_name", "experiment", "pipeline", "run_name"),
}


def recognises(source: Source) -> bool:
    file = table_file(source)
    if file is None or file.syntax == "object":
        return False
    if not find(file.names, COLUMNS["stage"]) or find(file.names, ["step", "global_step", "_step"]):
        return False
    has_config = any(map(_is_config, file.names)) and bool(find(file.names, ["stage_name", "stage_type"]))
    return has_config or bool(find(file.names, COLUMNS["output_model"]))


def read(source: Source, facts: Facts) -> None:
    table = read_table(source, lambda _: True)
    rows = records(table, source, COLUMNS)
    for row in rows:
        if not row.text("stage"):
            row.report("this row was left out: it names no stage")
    for number, pipeline in enumerate(_pipelines([row for row in rows if row.text("stage")])):
        first = pipeline[0]
        key = first.text("output_model") or first.text("pipeline") or ""
        log = Log("tracker", f"{key}|{number}", first.line, name=first.text("pipeline"))
        log.base_model, log.stages = first.text("base_model"), list(map(_described, pipeline))
        log.started_at = log.stages[0]["logged_at"]
        _add_configs(log, pipeline)
        facts.add_log(log)
    if not rows:
        table.report("it has no rows")
    table.pass_on_problems(facts)


def _pipelines(rows: list[Record]) -> list[list[Record]]:
    """Rows of one experiment. A stage continues the one that made its base model, and a repeated stage starts anew."""
    pipelines: list[list[Record]] = []
    for row in rows:
        is_open = [
            pipeline
            for pipeline in pipelines[-100:]
            if pipeline[0].text("pipeline") == row.text("pipeline")
            and all(_stage_of(earlier) != _stage_of(row) for earlier in pipeline[:100])
        ]
        fed = [p for p in is_open if row.text("base_model") and p[-1].text("output_model") == row.text("base_model")]
        if is_open:
            (fed or is_open)[-1].append(row)
        else:
            pipelines.append([row])
    return [sorted(pipeline, key=lambda row: row.whole("number") or 0) for pipeline in pipelines]


def _stage_of(row: Record) -> tuple[str | None, str | None]:
    return row.text("stage"), row.text("number")


def _described(row: Record) -> dict[str, Any]:
    return {
        "line": row.line,
        "stage_name": row.text("stage"),
        "stage_number": row.whole("number"),
        "stage_type": row.text("type"),
        "base_model": row.text("base_model"),
        "output_model": row.text("output_model"),
        "logged_at": row.seconds("time"),
    }


def _add_configs(log: Log, pipeline: list[Record]) -> None:
    """The last stage's config is the run's. An earlier stage's keys go under its name, so that none is lost."""
    configs = [(row, config) for row in pipeline if (config := _config(row))]
    for row, config in configs:
        log.add_config(config if row is configs[-1][0] else {str(row.text("stage")): config}, row.line)


def _config(row: Record) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for name, text in row.others():
        if not _is_config(name):
            continue
        try:
            parsed = loads(text)
        except ValueError:
            parsed = None
        if isinstance(parsed, dict):
            config.update(parsed)
        elif text.startswith("{"):
            row.report(f"the config in column {name!r} is not valid JSON")
    return config


def _is_config(name: str) -> bool:
    return plain(name).partition("/")[0].endswith(("config", "hyperparameters", "parameters", "params", "args"))


READER = Reader("tracker", recognises, read, order=42)
