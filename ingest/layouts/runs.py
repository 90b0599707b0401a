"""Runs a layout's roles on a table: each row's run, step and task, and the logs that follow."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, reduce

import numpy as np
import xxhash
from numpy.typing import NDArray

from warehouse.ingest.columns import plain
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.facts import Facts
from warehouse.ingest.lake.series import NO_STEP
from warehouse.ingest.layouts import checks, grouping, words
from warehouse.ingest.layouts.layout import FIELD_ROLES, POSITION, Layout
from warehouse.ingest.layouts.reshape import fields_for
from warehouse.ingest.layouts.steps import read_steps
from warehouse.ingest.layouts.table import MEAN, Labels, Table, relabelled
from warehouse.ingest.layouts.template import joined, paired_seed
from warehouse.ingest.layouts.walk import PASSED_OVER, VALUE
from warehouse.ingest.log import RUNTIME, TIMESTAMP, Kind, Log
from warehouse.ingest.parsing.frame import Cells, Ints
from warehouse.ingest.parsing.numbers import is_missing, whole_number
from warehouse.ingest.spellings import REPEAT, SEED

NAMING_ROLES = ("project", "arm", "algorithm", "model", "run", "seed")
_LOGS = ("jsonl", "wandb_export")
_WORDED_SEED = re.compile(rf"(-?[0-9]{{1,18}})|{SEED.pattern}|{REPEAT.pattern}", SEED.flags)
# Unix seconds lie between these; above, a clock counts in smaller units, and below, from the start of the run.
_EARLIEST, _LATEST = 1e8, 1e11


class Runs:
    """Attributes:
    fields: The fields of each role.
    names, config: Each row's labels, by role and by config key.
    prefixes: What goes in front of a metric's name: the tasks, then a long table's metric.
    groups: A number for each row's run.
    is_kept: False for the rows that belong to no run.
    share_a_key: Once they have landed, the fields whose points lie mixed with another's.
    """

    def __init__(self, table: Table, layout: Layout, stated: Layout | None = None) -> None:
        """`stated` is the part of the layout that the user gave."""
        self.table, self._stated = table, stated or {}
        self.fields = fields = {role: fields_for(role, layout, table.names) for role in FIELD_ROLES}
        self.names = {role: self._names(role, layout) for role in NAMING_ROLES if fields[role]}
        if "model" in self.names and "run" in self.names and table.parents is None:
            self.names["run"] = _filled(self.names["run"], self.names["model"])  # the base model has no adapter
        self.config = {
            config_key(name): table.labels(name, as_numbers=True)
            for name in fields["config"]
            if name not in fields["seed"]
        }
        self.prefixes = [*map(self._task, fields["task"]), *map(table.labels, fields["metric"])]
        self._has_runs_in_columns = "columns" in layout
        self.steps = read_steps(table, fields["step"])
        if table.parents is None:
            if table.frame.delimiter:
                self._fill_merged_arms()
            else:
                self._spread_names()
        self.is_kept = self.steps.is_readable & self._rows_of_runs()
        self.is_by_position = POSITION in layout.get("step", []) and not fields["step"]
        self.holds_repeats = bool(fields["repeat"] or fields["question"] or POSITION in layout.get("repeat", []))
        self.share_a_key: set[str] = set()
        if self.config and self._stated.get("step", [POSITION]) != [POSITION]:
            self._keep_curves_whole()
        self.groups = self._grouped()
        if POSITION in layout.get("seed", []) and not fields["seed"]:
            places = self._positions()
            self.names["seed"] = Labels(places, [str(place) for place in range(grouping.count(places))])
            self.groups = self._grouped()
        if self.is_by_position:
            # In a single curve, a row that could not be read still took its step.
            is_one_curve = grouping.count(self.places()) == 1
            lost = np.searchsorted(sorted(table.frame.lost_lines), table.lines) if is_one_curve else 0
            self.steps.values[:] = self._positions() + 1 + lost

    @cached_property
    def measures(self) -> list[str]:
        """The fields of numbers that have no other role."""
        taken = {name for role, names in self.fields.items() if role != "value" for name in names}
        free = (name for name in self.table.names if name not in taken and name != PASSED_OVER)
        numeric = (name for name in free if self.table.holds_numbers(name) or self._counts_as_numbers(name))
        return [*filter(None, [self.steps.axis]), *numeric]

    def _counts_as_numbers(self, name: str) -> bool:
        """True and false are 1 and 0 in a field that is stated as a `value`."""
        texts = [text.lower() for text in self.table.frame.columns[name].texts]
        if is_flag := "value" in self._stated and name in self.fields["value"] and set(texts) <= {"true", "false"}:
            self.table.replace_numbers(name, self.table.converted(name, [float(text == "true") for text in texts]))
        return is_flag

    @cached_property
    def has_numbers(self) -> NDArray[np.bool_]:
        found = np.zeros(len(self.table), bool)
        for rows, _ in map(self.table.numbers, self.measures):
            found[rows if len(rows) < len(found) else slice(None)] = True
        return found

    @cached_property
    def is_failed(self) -> NDArray[np.bool_]:
        return np.any([np.zeros(len(self.table), bool), *map(self.table.says_failed, self.fields["status"])], axis=0)

    @cached_property
    def gives_points(self) -> NDArray[np.bool_]:
        """A failed run's final scores only stand in for those that it never got."""
        return self.is_kept & ~(self.is_failed & (self.steps.values == NO_STEP))

    @property
    def n_runs(self) -> int:
        return int(np.count_nonzero(np.bincount(self.groups[self.is_kept])))

    def places(self) -> Ints:
        """A number for each run, step and prefix. A row that is left out shares its number with no other."""
        is_point = self.is_kept & ~self.is_failed
        apart = [] if is_point.all() else [np.where(is_point, -1, np.arange(len(self.table)))]
        prefixes = (labels.codes for labels in self.prefixes)
        return grouping.combined(self.groups, grouping.numbered(self.steps.values), *prefixes, *apart)

    def land(self, facts: Facts, logs: dict[int, Log], order: Ints | None = None) -> None:
        """`order` stands in for the rows' lines, where those are not the order of writing."""
        table = self.table
        series = grouping.combined(self.groups, *(labels.codes for labels in self.prefixes))
        firsts = grouping.first_rows(series)
        paths = [list({text: None for labels in self.prefixes if (text := labels.at(row))}) for row in firsts]
        lines = table.lines if order is None else order
        for rows, fields, keys, values in self._blocks():
            for number, places, own_lines, own_steps in _by_series(rows, series, lines, self.steps.values):
                path, log = paths[number], logs[self.groups[firsts[number]]]
                names = [self._metric_name(*each, path) for each in zip(fields, keys, strict=True)] if path else keys
                log.points.add_columns(names, own_lines, own_steps, [each[places] for each in values])
                for name, field in zip(names, fields, strict=True):
                    if (other := log.fields.setdefault(name, field)) != field:
                        self.share_a_key |= {field, other}
        for name in self._without_role():
            table.report_if_nearly_numbers(name)
        self._check(is_log=any(log.kind in _LOGS for log in logs.values()))
        self._require_points(logs)
        table.pass_on_problems(facts)

    def logs(self, facts: Facts, kind: Kind) -> dict[int, Log]:
        """Each group's log, with its names and its config."""
        kept = np.flatnonzero(self.is_kept)
        runs = sorted((kept[rows] for _, rows in grouping.places_by_group(self.groups[kept])), key=lambda rows: rows[0])
        logs = {}
        for rows in runs:
            log = Log(kind, is_append_order=kind in _LOGS or self._starts_again(rows), is_table_row=len(runs) > 1)
            log.holds_repeats = self.holds_repeats
            self._describe(log, int(rows[0]))
            if planned := self._planned_steps(rows):
                log.planned_steps = planned
                log.status = "finished" if self.steps.values[rows].max() >= planned else None
            log.status = "failed" if self.is_failed[rows[-1]] else log.status
            logs[int(self.groups[rows[0]])] = facts.add_log(log)
        return logs

    def _starts_again(self, rows: Ints) -> bool:
        """Whether a run's rows go back now and then to a step that they had passed, as after a restart."""
        if self.prefixes or self.holds_repeats:
            return False
        steps = self.steps.values[rows]
        steps = steps[steps != NO_STEP]
        falls = np.flatnonzero(np.diff(steps) < 0)
        if not 0 < len(falls) <= len(steps) / 8:
            return False
        return bool(steps[falls[0] + 1] in steps[: falls[0]])

    def _metric_name(self, field: str, key: str, prefixes: list[str]) -> str:
        """In a long table, the name of the field of values says nothing."""
        if not field:
            return key
        is_long_form = self.fields["metric"] and field in (self.fields["value"] or [VALUE])
        return "/".join(prefixes if is_long_form else [*prefixes, key])

    def _without_role(self) -> list[str]:
        taken = set(self.measures).union(*self.fields.values())
        return [name for name in self.table.names if name not in taken]

    def _names(self, role: str, layout: Layout) -> Labels:
        """Several fields of one role are joined."""
        each = {name: self._labels(role, name) for name in self.fields[role]}
        hole, groups = f"{{{role}}}", self._combined(each.values())
        # A field that is blank all through the file still has its place in the name.
        fields, stated = [name for name in each if name != hole], layout.get(role, [])
        places = [name for wanted in stated for name in fields_for(role, {role: [wanted]}, fields) or [wanted]]

        def name_at(row: int) -> str | None:
            texts = {name: text for name, labels in each.items() if (text := labels.at(row))}
            if role == "seed":
                return _seed_text([texts[hole]] if hole in texts else texts.values())
            return _joined_name(texts.get(hole), list(map(texts.get, places)))

        return relabelled(Labels(groups, []), map(name_at, grouping.first_rows(groups)))

    def _labels(self, role: str, name: str) -> Labels:
        """Slips of case are mended only in a field whose role was proposed."""
        is_exact = role in ("run", "seed") or role in self._stated or name.startswith("{")
        return self.table.labels(name) if is_exact else self.table.keywords(name)

    def _task(self, name: str) -> Labels:
        """A bare number says nothing in a metric's name, so it gets its field's: `layer3`."""
        labels = self._labels("task", name)
        is_bare = not name.startswith("{") and self.table.holds_only_numbers(name)
        return labels._replace(texts=[f"{name}{text}" for text in labels.texts]) if is_bare else labels

    def _keep_curves_whole(self) -> None:
        """A proposed setting that changes along the stated steps, as in a search, is logged and starts no new run."""
        stated = {config_key(name) for name in fields_for("config", self._stated, self.table.names)}
        runs = self._combined([*self.names.values(), *(self.config[key] for key in self.config.keys() & stated)])
        steady = {key: it for key, it in self.config.items() if grouping.is_steady_where_given(runs, it.codes)}
        points = grouping.combined(runs, grouping.numbered(self.steps.values), *(it.codes for it in self.prefixes))
        if grouping.count(points) == len(points):
            self.fields["config"] = [name for name in self.fields["config"] if config_key(name) in steady]
            self.config = steady

    def _fill_merged_arms(self) -> None:
        """A spreadsheet saves a merged cell on its first row only."""
        arms, seeds = self.names.get("arm"), self.names.get("seed")
        if arms and seeds and np.count_nonzero(arms.codes >= 0) == len(arms.texts) > 1 and seeds.codes.min() >= 0:
            source = np.maximum.accumulate(np.where(arms.codes >= 0, np.arange(len(self.table)), 0))
            if grouping.count(grouping.combined(source, seeds.codes)) == len(source):
                self.names["arm"] = Labels(arms.codes[source], arms.texts)

    def _spread_names(self) -> None:
        """A log of several runs may name each in a line with no step, which heads its steps or else ends them."""
        has_step = self.steps.values != NO_STEP
        marks = np.flatnonzero(np.any([each.codes >= 0 for each in self.names.values() if len(each.texts) > 1], axis=0))
        if len(marks) and has_step.any() and not has_step[marks].any():
            rows, are_heads = np.arange(len(has_step)), marks[0] < has_step.argmax()
            nearest = np.searchsorted(marks, rows, "right") - 1 if are_heads else np.searchsorted(marks, rows)
            source = np.where((nearest >= 0) & (nearest < len(marks)), marks[nearest % len(marks)], rows)
            self._relabel(lambda each: np.where(each.codes < 0, each.codes[source], each.codes))

    def _grouped(self) -> Ints:
        """A log may state its names and its config once, so a file of one run needs them on no more than one row."""
        every = [*self.names.values(), *self.config.values()]
        if self.table.frame.delimiter is None and all(len(labels.texts) < 2 for labels in every):
            self._relabel(lambda each: np.zeros_like(each.codes) if each.texts else each.codes)
            every = []
        return self._combined(every)

    def _relabel(self, codes_of: Callable[[Labels], Ints]) -> None:
        for labels in (self.names, self.config):
            labels.update({key: Labels(codes_of(each), each.texts) for key, each in labels.items()})

    def _combined(self, labels: Iterable[Labels]) -> Ints:
        return grouping.combined(np.zeros(len(self.table), np.int64), *(each.codes for each in labels))

    def _positions(self) -> Ints:
        """Each row's place among those that nothing tells apart."""
        places, ranks = (
            np.where(self.has_numbers | self._has_runs_in_columns, self.places() + 1, 0),
            np.zeros(len(self.table), np.int64),
        )
        for _, rows in grouping.places_by_group(places):
            ranks[rows] = np.arange(len(ranks[rows]))
        self.is_kept &= self.has_numbers
        return ranks

    def _rows_of_runs(self) -> NDArray[np.bool_]:
        """A mean beside the seeds would count as one more seed, so it is left out, with what names no run."""
        table, is_kept = self.table, np.ones(len(self.table), bool)

        def leave_out(is_left: NDArray[np.bool_], cause: str, remedy: str) -> None:
            if len(rows := np.flatnonzero(is_left & is_kept & self.has_numbers)):
                others = f", with {len(rows) - 1:,} more like it" if len(rows) > 1 else ""
                table.report(f"this row was left out{others}: {cause}", int(table.lines[rows[0]]), remedy)
            is_kept[is_left] = False

        if table.parents is not None:
            is_above = np.zeros(len(table), bool)
            for labels in (*self.names.values(), *self.config.values()):
                is_above |= table.lies_above(labels.codes >= 0) & (labels.codes < 0)
            is_seeded = self.names["seed"].codes >= 0 if "seed" in self.names else False
            is_kept &= ~is_above & (self.has_numbers | is_seeded | (len(table) == 1))
        is_total, seeds = table.totals(self.fields["arm"] + self.fields["run"]), self.names.get("seed")
        if seeds and any(is_number := [whole_seed(text) is not None for text in seeds.texts]):
            # An arm with just one row, such as a baseline whose seed is `none`, sums nothing up.
            arms = self._combined(labels for role, labels in self.names.items() if role == "arm")
            is_word = ~np.array([*is_number, True])[seeds.codes]
            n_seeds = grouping.n_distinct_within(arms, seeds.codes)[arms]
            has_fewer_seeds = (n_seeds == 1) & (n_seeds.max() > 1)  # A total may sum the seeds too.
            is_total &= (seeds.codes < 0) | self._has_runs_in_columns | is_word | has_fewer_seeds
            is_mean = np.array([*(bool(MEAN.fullmatch(text)) for text in seeds.texts), False])[seeds.codes]
            is_total |= is_mean | (is_word & (n_seeds > 1))
        leave_out(is_total, "it sums up other rows", "Nothing is lost if it was worked out from them.")
        remedy = "Fill in the cell on every row; saving as CSV leaves a merged cell on its first only."
        naming = [self.names[role].codes for role in ("run", "arm") if role in self.names]
        if naming and max(codes.max(initial=-1) for codes in naming) > 0:
            leave_out(np.max(naming, axis=0) < 0, f"it names no {'arm' if 'arm' in self.names else 'run'}", remedy)
        for name in (name for name in self.fields["metric"] if name != "{metric}"):
            leave_out(table.labels(name).codes < 0, "it names no metric", remedy)
        return is_kept

    def _describe(self, log: Log, row: int) -> None:
        names = {role: text for role, labels in self.names.items() if (text := labels.at(row)) is not None}
        config = {key: text for key, labels in self.config.items() if (text := labels.at(row)) is not None}
        parts = names | {f"config.{key}": text for key, text in config.items()}
        # Hashed, since a config field may hold a secret.
        log.key = xxhash.xxh3_64_hexdigest(json.dumps(parts, sort_keys=True).encode()) if parts else ""
        log.line = int(self.table.lines[row])
        log.project, log.arm, log.algorithm = names.get("project"), names.get("arm"), names.get("algorithm")
        log.name, log.base_model = names.get("run"), names.get("model")
        log.seed = whole_seed(names["seed"]) if "seed" in names else None
        log.add_config(config | ({"seed": names["seed"]} if "seed" in names and log.seed is None else {}), log.line)

    def _planned_steps(self, rows: Ints) -> int | None:
        """From `500`, or from ms-swift's `10/500`."""
        for labels in self._planned:
            if (codes := labels.codes[rows]).max() >= 0:
                return whole_number(labels.texts[codes[codes >= 0][-1]].rpartition("/")[2])
        return None

    @cached_property
    def _planned(self) -> list[Labels]:
        return list(map(self.table.labels, self.fields["planned"]))

    def _blocks(self) -> list[tuple[Ints, list[str], list[str], list[NDArray[np.float64]]]]:
        """Neighbouring columns that give points on the same rows: those rows, and their fields, keys and values."""
        blocks: list[tuple[Ints, list[str], list[str], list[NDArray[np.float64]]]] = []
        is_whole = self.gives_points.all()
        for field, key, (rows, values) in self._columns():
            if not is_whole:
                rows, values = rows[self.gives_points[rows]], values[self.gives_points[rows]]
            if not blocks or not (rows is blocks[-1][0] or np.array_equal(rows, blocks[-1][0])):
                blocks.append((rows, [], [], []))
            _, fields, keys, columns = blocks[-1]
            fields.append(field)
            keys.append(key)
            columns.append(values)
        return blocks

    def _columns(self) -> Iterator[tuple[str, str, Cells]]:
        """Each field with its key and its cells. A clock comes with no field, and takes no prefix."""
        spelling = _spelling(self.table.names)
        in_path = self._stated.get("holes", {}).get("metric") if self.measures == [VALUE] else None
        for name in self.measures:
            yield name, in_path or spelling(name.strip("{}")), self.table.numbers(name)
        has_step, seen = self.steps.values != NO_STEP, set()
        for name in self.fields["time"] if has_step.any() else ():
            rows, values = self.table.seconds(name)
            if (is_usable := has_step[rows] & np.isfinite(values)).any():
                rows, values = rows[is_usable], values[is_usable]
                while values.min() > _LATEST:
                    values = values / 1000
                clock = RUNTIME if values.max() < _EARLIEST and plain(name) != TIMESTAMP else TIMESTAMP
                if clock not in seen:
                    seen.add(clock)
                    yield "", clock, Cells(rows, values)

    def _check(self, is_log: bool) -> None:
        """In a log, a point that comes again is a restart."""
        table, steps = self.table, self.steps.values
        idle = [name for name in (*self.fields["ignore"], *self._without_role()) if not table.holds_structures(name)]
        if not (is_log or self.holds_repeats or (steps[1:] > steps[:-1]).all()):
            measures = list(map(table.numbers, self.measures))
            checks.report_clashes(table, idle, self.places(), measures, has_steps=bool((steps != NO_STEP).any()))
        ignored = [name for name in idle if name in (*self.fields["ignore"], PASSED_OVER)]
        if ignored and "seed" in self.names:
            naming = [labels for role, labels in self.names.items() if role != "seed"]
            arms = self._combined([*naming, *self.config.values()])
            checks.report_hidden_arms(table, ignored, np.flatnonzero(self.is_kept), self.groups, arms)

    def _require_points(self, logs: dict[int, Log]) -> None:
        if any(log.points or log.status == "failed" for log in logs.values()):
            return
        if len(self.table) and self.table.frame.problems:
            first = self.table.frame.problems[0]
            place = f"line {first.line}: " if first.line else ""
            raise UnreadableError(f"no number in it could be read ({place}{first.cause}). {first.remedy or ''}".strip())
        self.table.report("it holds no numbers" if len(self.table) else "it has no rows")


def whole_seed(text: str) -> int | None:
    """42, from `42`, `42.0`, `seed42` or `1,337`."""
    if worded := _WORDED_SEED.fullmatch(text):
        return int(worded[1] or worded[2] or worded[3])
    return whole_number(text)


def _filled(labels: Labels, others: Labels) -> Labels:
    codes = np.where((labels.codes < 0) & (others.codes >= 0), others.codes + len(labels.texts), labels.codes)
    return labels if (codes == labels.codes).all() else Labels(codes, [*labels.texts, *others.texts])


def _seed_text(texts: Iterable[str]) -> str | None:
    given = (text for text in texts if not is_missing(text) and text.lower() != "nan")
    seeds = [text if (seed := whole_seed(text)) is None else str(seed) for text in given]
    return reduce(paired_seed, seeds) if seeds else None


def _joined_name(hole: str | None, cells: list[str | None]) -> str | None:
    """A blank before a filled cell is a dash, so that `big`, `-/big` and `big/big` stay three names."""
    while cells and not cells[-1]:
        cells = cells[:-1]
    return joined(hole, "/".join(cell or "-" for cell in cells)) if cells else hole


def config_key(name: str) -> str:
    return "setting" if name == "{config}" else words.config_key(name) or name.replace("/", ".")


def _by_series(rows: Ints, series: Ints, lines: Ints, steps: Ints) -> Iterator[tuple[int, Ints | slice, Ints, Ints]]:
    """Each series that the rows belong to, with its places among them, its lines and its steps."""
    is_every_row = len(rows) == len(series)
    for number, places in grouping.places_by_group(series if is_every_row else series[rows]):
        own = places if is_every_row else rows[places]
        yield number, places, lines[own], steps[own]


def _spelling(names: list[str]) -> Callable[[str], str]:
    """Keys land as logged, unless the whole header was restyled, as `STEP, LOSS` or `Step, Loss` was."""
    names = [name for name in names if not name.startswith(("{", "("))]
    has_one_style = any(all(name == style(name) for name in names) for style in (str.upper, str.title, str.capitalize))
    is_restyled = has_one_style and any(words.is_known(name) and name != name.lower() for name in names)
    return (lambda name: name.lower().replace(" ", "_")) if is_restyled else str
