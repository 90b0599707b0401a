"""Checks the names in a request against the store, so that a typo is an error and not an empty answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from warehouse.errors import UsageError, WarehouseError
from warehouse.ingest.near import suggestion
from warehouse.query.parameters import NAME_TYPES, Parameter
from warehouse.storage.sql import Connection

_METRICS = """
    select metric from run_metrics
    union select logged_as from run_metrics
    union select unnest(logged_keys) from run_metrics
"""
_PLAIN_METRICS = "from unnest(?) as _(name) semi join metric_roles on metric = name or metric glob name"
_SETTINGS = "select key from run_config union select 'method' union select column_name from (describe runs)"
# Each type's noun, its names, and the query that shows them.
_KNOWN = {
    "metric": ("metric", _METRICS, "metrics"),
    "project": ("project", "select project from runs", "runs"),
    "arm": ("arm", "select arm from runs", "runs"),
    "run": ("run", "select run_id from runs", "runs"),
    "config_key": ("config key", "select key from run_config", "config"),
    "setting": ("config key or column of runs", _SETTINGS, "config"),
    "axis": ("axis or metric", f"select unnest(['step', 'tokens', 'time']) union {_METRICS}", "metrics"),
    "task": ("task", "select task from intermediate.int_sample_sets", "generations"),
    "score": ("score", "select score from task_scores", "generations"),
}
_MATCHES = {
    "metric": "name = $name or name glob $name",
    "run": "starts_with(name, $name) and $name <> ''",
    "task": "_is_named(name, $name)",
    "score": "_is_named(name, $name)",
}
_BY_FORMER_ID = """
    select distinct run_id from run_aliases semi join runs using (run_id)
    where starts_with(former_id, $name) and $name <> '' order by run_id limit 2
"""
_WHY_NOT_DERIVED = """
    select 'In warehouse.toml, ' || cause || '; ' || remedy || '.' from warehouse.intermediate.int_findings
    where code = 'idle_setting' and metric = ?
"""
_ARMS = "select arm from (select distinct arm from runs) where arm glob $pattern order by arm_order(arm, null)"
_GROUPS = "select distinct group_name from _grouped_runs($project, $arm, [$by], null, $runs)"
_LEFT_OUT = """
    select arm, bool_or(coalesce(project = $project, true))
    from runs
    where list_contains($arms, arm)
    group by arm
    having not bool_or(coalesce(project = $project, true) and coalesce(list_contains($runs::varchar[], run_id), true))
    order by arm
"""


@dataclass
class Checked:
    asked: dict[str, Any]  # what to ask again for the same answer: globs and conditions stay as they were typed
    bound: dict[str, Any]  # what the SQL gets
    warnings: list[str] = field(default_factory=list)
    project: str | None = None
    runs: list[str] | None = None  # those that meet --runs


def check_names(connection: Connection, parameters: Sequence[Parameter], values: dict[str, Any]) -> Checked:
    """Defaults go unchecked: the user did not ask for them."""
    checked = Checked(dict(values), dict(values))
    if any(each.name == "project" and not each.is_list for each in parameters):
        checked.project = values["project"]
    names_a_group = "baseline" if values.get("by") and values.get("baseline") else None
    for parameter in parameters:
        name, value = parameter.name, values[parameter.name]
        given = value if parameter.is_list else [value]
        if parameter.type == "condition" and value is not None:
            from warehouse.query.conditions import runs_meeting

            checked.runs, warnings = runs_meeting(connection, parameter.flag, given, checked.project)
            checked.bound[name] = checked.runs
            checked.warnings += warnings
        elif parameter.type not in NAME_TYPES or value == parameter.default or name == names_a_group:
            continue
        elif parameter.type == "metric_group":
            for group in given:
                _check_metric_group(connection, parameter.flag, group)
        elif parameter.type == "arm" and parameter.is_list:
            checked.bound[name] = list(dict.fromkeys(arm for each in given for arm in _arms(connection, each)))
        else:
            # The shared names alone settle nearly every request, and are far fewer than all the spellings.
            plain = connection.execute(_PLAIN_METRICS, [given]).fetchall() if parameter.type == "metric" else []
            names = [each if (each,) in plain else _check(connection, parameter.type, each) for each in given]
            checked.asked[name] = checked.bound[name] = names if parameter.is_list else names[0]
    for parameter in parameters:
        if parameter.name == names_a_group:
            checked.bound[parameter.name] = _baseline_group(connection, checked.bound)
        elif parameter.type == "arm" and values[parameter.name] != parameter.default:
            checked.warnings += _arms_left_out(connection, parameter, checked)
    return checked


def _check_metric_group(connection: Connection, flag: str, group: str) -> None:
    name, _, pattern = group.partition("=")
    if not (name and pattern):
        raise UsageError(f"{flag} takes a name and the metrics that it stands for, such as 'MGSM=mgsm/*/acc'.")
    _check(connection, "metric", pattern)


def _baseline_group(connection: Connection, values: dict[str, Any]) -> str:
    """With `--by method`, the baseline is a group, given as `method=grpo` or as `grpo`."""
    asked = {name: values.get(name) for name in ("project", "arm", "by", "runs")}
    groups = [name for (name,) in connection.execute(_GROUPS, asked).fetchall()]
    for name in (given := values["baseline"], f"{values['by']}={given}"):
        if name in groups:
            return name
    raise WarehouseError(f"With --by, the baseline is a group, and there is no {name!r}. {suggestion(name, groups)}")


def _arms_left_out(connection: Connection, parameter: Parameter, checked: Checked) -> list[str]:
    """Says which of the arms that were asked for by name have no run that the other flags allow."""
    given, project = checked.asked[parameter.name], checked.project
    # A reference is a fixed model, which --runs does not choose from.
    runs = None if parameter.name == "reference" else checked.runs
    if project is None and runs is None:
        return []
    asked = {"arms": given if parameter.is_list else [given], "project": project, "runs": runs}
    warnings = []
    for arm, is_in_project in connection.execute(_LEFT_OUT, asked).fetchall():
        if not is_in_project:
            warnings.append(f"{parameter.flag} names {arm!r}, which is not an arm of the project {project!r}.")
        elif parameter.name == "baseline":
            remedy = "or arm = '{}'".format(arm.replace("'", "''"))
            raise WarehouseError(f"--runs leaves out every run of the baseline. Add to the condition: {remedy}")
        else:
            warnings.append(f"--runs leaves out every run of the arm {arm!r}.")
    return warnings


def _arms(connection: Connection, typed: str) -> list[str]:
    """An arm's name can hold brackets or a star, so it is a glob only if no arm has it."""
    if exact := _matching(connection, _KNOWN["arm"][1], "arm", typed):
        return exact[:1]
    is_glob = not set(typed).isdisjoint("*?[")
    matched = connection.execute(_ARMS, {"pattern": typed}).fetchall() if is_glob else []
    return [arm for (arm,) in matched] or [_check(connection, "arm", typed)]


def _check(connection: Connection, kind: str, name: str) -> str:
    """The name, or for the start of a run's id the whole id."""
    noun, known, listing = _KNOWN[kind]
    found = _matching(connection, known, kind, name)
    if not found and kind == "metric" and (why := connection.execute(_WHY_NOT_DERIVED, [name]).fetchone()):
        raise WarehouseError(why[0])
    if not found and (kind, name) == ("metric", "average"):
        raise WarehouseError(
            "No run logged 'average'. To compute it, give --average, and --metric for what to average."
        )
    if kind == "run" and not found:
        found = [run_id for (run_id,) in connection.execute(_BY_FORMER_ID, {"name": name}).fetchall()]
    if not found:
        rows = connection.execute(f"select distinct name from ({known}) as _(name) where name is not null").fetchall()
        if not rows:
            raise WarehouseError(f"There is no {noun} {name!r}: the store holds no {noun}s yet. Ingest logs that do.")
        hint = suggestion(name, (row[0] for row in rows), f"`warehouse query {listing}` lists them.")
        raise WarehouseError(f"There is no {noun} {name!r} in the store. {hint}")
    if kind == "run" and len(found) > 1:
        raise WarehouseError(f"More than one run's id starts with {name!r}, such as {' and '.join(found)}.")
    return found[0] if kind == "run" else name


def _matching(connection: Connection, known: str, kind: str, name: str) -> list[str]:
    sql = f"select name from ({known}) as _(name) where {_MATCHES.get(kind, 'name = $name')} limit 2"
    return sorted(row[0] for row in connection.execute(sql, {"name": name}).fetchall())
