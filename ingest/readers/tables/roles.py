"""Gives each column of a metrics table its role, from the user's mapping, its name and what it holds."""

from dataclasses import dataclass, field

from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.log import TIMESTAMP
from warehouse.ingest.near import near_matches
from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import vocabulary
from warehouse.ingest.readers.tables.document_rows import PLACE
from warehouse.ingest.readers.tables.keys import says
from warehouse.ingest.readers.tables.table import Table, find, mapped_names
from warehouse.ingest.readers.tables.vocabulary import ROLES
from warehouse.ingest.readers.tables.walker import POSITION
from warehouse.ingest.source import Source

MAPPED_ROLES = ("step", *ROLES, "task", "config", "ignore")
_OPTIONS = (*MAPPED_ROLES, "decimal", "delimiter")


@dataclass
class Roles:
    """Attributes:
    single: The column of each role that only one can have, such as `seed`.
    free: The columns that have no role yet.
    config: Config keys by column.
    mapped: The columns that the user called config.
    by_position: `seed` or `step`, if the user says that the order of the rows gives it.
    """

    free: list[str]
    single: dict[str, str] = field(default_factory=dict)
    tasks: list[str] = field(default_factory=list)
    config: dict[str, str] = field(default_factory=dict)
    clocks: dict[str, str] = field(default_factory=dict)
    mapped: set[str] = field(default_factory=set)
    by_position: str | None = None

    def take(self, name: str) -> str:
        if name in self.free:
            self.free.remove(name)
        return name


def assign_roles(table: Table, source: Source) -> Roles:
    roles = Roles([name for name in table.names if _has_cells(table, name)])
    _take_mapped(roles, table, source)
    _drop_media(roles)
    _take_header(roles, table)
    roles.free = [name for name in roles.free if vocabulary.setting_key(name) or not table.holds_structures(name)]
    if PLACE in roles.free:
        roles.tasks.append(roles.take(PLACE))
    _take_long_form(roles, table)
    for role in ("project", "arm", "algorithm", "run", "seed", "model"):
        _take_name(roles, table, role)
    _take_numbered_runs(roles, table)
    for name in list(roles.free):
        if key := vocabulary.setting_key(name):
            roles.config[roles.take(name)] = key
        elif clock := columns.clock_of(name) or _unnamed_clock(table, name):
            roles.clocks[roles.take(name)] = clock
        elif plain(name) in vocabulary.TASKS and not _holds_measurements(table, name):
            roles.tasks.append(roles.take(name))
    return roles


def _has_cells(table: Table, name: str) -> bool:
    column = table.frame.columns[name]
    return bool(len(column.typed.rows) or column.texts)


def _take_mapped(roles: Roles, table: Table, source: Source) -> None:
    if unknown := sorted(source.columns.keys() - set(_OPTIONS)):
        raise UnreadableError(f"warehouse.toml gives it the role {unknown[0]!r}; the roles are {', '.join(_OPTIONS)}")
    for role in MAPPED_ROLES:
        for given in mapped_names(source, [role]):
            name = given if given in table.names else find(table.names, [plain(given)])
            if name is None and given == POSITION and role in ("seed", "step") and table.file.syntax != "object":
                roles.by_position = role
            elif name is None and role != "ignore":
                near = near_matches(given, table.names) or table.names[:5]
                cause = f"warehouse.toml maps {role} to {given!r}, which is not among its columns ({', '.join(near)})"
                table.report(cause, remedy="Correct the name, or narrow the mapping to the files that have it.")
            elif name is None:
                continue
            elif role == "task":
                roles.tasks.append(roles.take(name))
            elif role == "config":
                roles.mapped.add(name)
                roles.config[roles.take(name)] = vocabulary.setting_key(name) or name
            elif roles.take(name) and role != "ignore":
                roles.single[role] = name


def _drop_media(roles: Roles) -> None:
    """W&B logs a table, image or histogram as an object with a `_type`, whose sizes are not metrics."""
    if prefixes := tuple(name.removesuffix("_type") for name in roles.free if name.endswith(("/_type", "._type"))):
        roles.free = [name for name in roles.free if not name.startswith(prefixes)]


def _take_header(roles: Roles, table: Table) -> None:
    """A log's first line may describe its run in an object, such as `{"_meta": {"seed": 1, "width": 256}}`."""
    if table.file.syntax != "jsonl" or len(table) < 2:
        return
    for name in list(roles.free):
        section, _, key = name.partition("/")
        column = table.frame.columns[name]
        is_only_first = not (column.typed.rows.any() or column.text.rows.any())
        if (
            key
            and is_only_first
            and says(section.lstrip("_"), "about", "settings")
            and not vocabulary.setting_key(name)
        ):
            if plain(key) == "seed" and not find(table.names, ["seed"]):
                roles.single.setdefault("seed", roles.take(name))
            elif not vocabulary.is_remark(key):
                roles.config[roles.take(name)] = key.replace("/", ".")


def _take_long_form(roles: Roles, table: Table) -> None:
    value = roles.single.get("value") or find(roles.free, ROLES["value"])
    metric = roles.single.get("metric")
    if metric is None:
        has_value = "value" in roles.single or (value is not None and plain(value) in ("value", "metric_value"))
        name = find(roles.free, ROLES["metric"] if has_value else ROLES["metric"][:2])
        if name is None and has_value and (loose := find(roles.free, ["name"])):
            is_long = find(roles.free, ROLES["run"]) != loose or any(
                map(vocabulary.is_metric, table.labels(loose).texts)
            )
            name = loose if is_long else None
        metric = name if name and not table.holds_numbers(name) else None
    if metric:
        roles.single["metric"] = roles.take(metric)
        if value:
            roles.single["value"] = roles.take(value)
    elif "value" in roles.single:
        roles.free.append(roles.single.pop("value"))


def _take_name(roles: Roles, table: Table, role: str) -> None:
    if role in roles.single:
        return
    name = find(roles.free, ROLES[role])
    if name is None and role == "seed":
        name = next((name for name in roles.free if plain(vocabulary.setting_key(name) or "") == "seed"), None)
    if name and (plain(name) in ("arm", "seed") or not _holds_measurements(table, name)):
        roles.single[role] = roles.take(name)


def _take_numbered_runs(roles: Roles, table: Table) -> None:
    """Runs that are only numbered are seeds."""
    run = roles.single.get("run")
    if run and "seed" not in roles.single and plain(run) in ("run", "run_id"):
        texts = table.labels(run).texts
        if all(text.isdecimal() and len(text) < 7 for text in texts):
            roles.single["seed"] = roles.single.pop("run")


def _holds_measurements(table: Table, name: str) -> bool:
    """A metric may happen to be called `rep` or `language`."""
    if not table.holds_numbers(name):
        return False
    texts = table.labels(name, as_numbers=True).texts
    return any("." in text for text in texts) and len(texts) * 2 > len(table)


def _unnamed_clock(table: Table, name: str) -> str | None:
    """`time` is as often a timer as a date."""
    if plain(name) != "time":
        return None
    column = table.frame.columns[name]
    if table.holds_numbers(name):
        return TIMESTAMP if table.numbers(name).values.min(initial=2e9) > 1e9 else None
    return TIMESTAMP if column.texts[0][:4].isdecimal() else None
