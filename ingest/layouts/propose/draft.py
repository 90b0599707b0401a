"""A layout in the making, with the rows that it is tried on."""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import cache, cached_property, partial

import numpy as np

from warehouse.ingest.columns import plain
from warehouse.ingest.layouts import grouping, words
from warehouse.ingest.layouts.layout import BARE_KEYS, FIELD_ROLES, Layout
from warehouse.ingest.layouts.name import read_alone
from warehouse.ingest.layouts.propose.evidence import Doubt, Family
from warehouse.ingest.layouts.propose.examples import sample_fields
from warehouse.ingest.layouts.reshape import fields_for
from warehouse.ingest.layouts.table import Table
from warehouse.ingest.layouts.walk import PASSED_OVER
from warehouse.ingest.parsing.frame import Ints

ARM_ROLES = ("project", "arm", "algorithm", "model", "config")
RUN_ROLES = (*ARM_ROLES, "run", "seed")
POINT_ROLES = (*RUN_ROLES, "task", "metric", "step", "question", "repeat")
MOSTLY, SHORTEST_CURVE = 0.75, 5
_CELLS_JUDGED, _LONGEST_LABEL, _LONGEST_PATH = 500, 120, 300


class Draft:
    """Attributes:
    table: The rows of a family's files, end to end.
    files: The member that each row is from.
    free: The fields that have no role yet.
    codes: For a field, a number for each row's value, or -1.
    is_measured: For a field, whether it has more digits than people choose.
    """

    def __init__(self, table: Table, files: Ints, family: Family, layout: Layout) -> None:
        self.table, self.files, self.family, self.layout = table, files, family, deepcopy(layout)
        self.doubt: Doubt | None = None
        self.is_examples = layout.get("kind") == "examples"
        taken = {name for role in FIELD_ROLES for name in self.fields(role)}
        self.free = [name for name in table.names if name not in taken and name != PASSED_OVER]
        self.codes = cache(lambda name: table.labels(name, as_numbers=table.holds_numbers(name)).codes)
        # Neither refers to the draft. Such a cycle would keep each file's table until the collector ran.
        self.is_measured = cache(partial(_is_measured, table))

    def fields(self, *roles: str) -> list[str]:
        return [name for role in roles for name in fields_for(role, self.layout, self.table.names)]

    @property
    def measures(self) -> list[str]:
        return [name for name in (*self.free, *self.fields("value")) if self.table.holds_numbers(name)]

    @property
    def is_one_run(self) -> bool:
        """Whether each file's path gives both its arm and its seed."""
        return self.family.has_seed_in_path and self.family.has_arm_in_path

    def in_path(self, role: str) -> bool:
        return role in self.layout.get("holes", {})

    def is_open(self, *roles: str) -> bool:
        """Whether nothing plays these roles yet. An arm or a task in the path may have more parts in the file."""
        is_stated = any(name != BARE_KEYS for role in roles for name in self.layout.get(role, []))
        is_in_path = any(self.in_path(role) for role in roles if role not in ("arm", "task"))
        return not (is_stated or is_in_path or self.fields(*roles))

    def take(self, role: str, name: str, written_as: str | None = None) -> None:
        self.free = [other for other in self.free if other != name]
        if (written_as or name) not in self.layout.setdefault(role, []):
            self.layout[role].append(written_as or name)

    def offer(self, role: str, name: str | None) -> None:
        if name and self.is_open(role):
            self.take(role, name)

    def groups(self, roles: Iterable[str], by_file: bool = True) -> Ints:
        """A number for each row, which rows share if they agree in these roles, and lie in one file or one arm."""
        return grouping.combined(self.files if by_file else self._path_names, *map(self.codes, self.fields(*roles)))

    def texts(self, name: str) -> Sequence[str]:
        return self.table.labels(name).texts

    def is_steady(self, name: str, groups: Ints) -> bool:
        """Whether a field has at most one value in each group."""
        return grouping.is_steady_where_given(groups, self.codes(name))

    def runs_along(self, name: str) -> bool:
        """Whether most of a field's cells lie in curves over it. In a table of results, it says how long runs were."""
        is_given = self.codes(name) >= 0
        curves = grouping.numbered(self.groups(POINT_ROLES)[is_given])
        length = np.median(grouping.n_distinct_within(curves, self.codes(name)[is_given])[curves]) if len(curves) else 0
        return bool(length >= SHORTEST_CURVE or (length > 1 and (self.rises(name) or self.is_replicated(name))))

    def moves(self, name: str) -> Ints:
        """1 where a field rises from one row of a run to the next, -1 where it falls, and else 0."""
        rows, values = self.table.numbers(name)
        order = np.argsort(runs := self.groups(POINT_ROLES)[rows], kind="stable")
        before, after = values[order[:-1]], values[order[1:]]
        return ((after > before).astype(np.int64) - (after < before))[np.diff(runs[order]) == 0]

    def rises(self, name: str) -> bool:
        n_falls, _, n_rises = np.bincount(self.moves(name) + 1, minlength=3)
        return bool(n_rises >= 2 * n_falls)

    def is_replicated(self, name: str, beside: Iterable[str] = ()) -> bool:
        """Whether the parts that a field makes of a seed's rows come again with other seeds. An outcome's seldom do."""
        cells = self.groups((role for role in POINT_ROLES if role != "seed"), by_file=False)
        cells = grouping.combined(cells, *map(self.codes, beside))
        seeds = grouping.combined(self.path_seeds + 1, *map(self.codes, self.fields("seed")))
        points, parts = grouping.combined(cells, seeds), grouping.combined(cells, self.codes(name))
        is_parted = grouping.n_distinct_within(points, self.codes(name))[points] > 1
        n_seeds = grouping.n_distinct_within(parts, seeds)[np.unique(parts[is_parted])]
        return bool(len(n_seeds) and (n_seeds > 1).mean() >= MOSTLY)

    def is_of_one_job(self, name: str) -> bool:
        """Whether each of its values comes in just one file, though the files are of several seeds."""
        if not (self.is_one_run and self.path_seeds.any()):
            return False
        is_given = self.codes(name) >= 0
        return grouping.is_constant_within(grouping.numbered(self.codes(name)[is_given]), self.files[is_given])

    def varies_in_a_file(self, name: str) -> bool:
        return not self.is_steady(name, self.files)

    def seeds_in(self, name: str) -> list[str | None]:
        """The seed in each of a spread of its values, such as `seed1` in `grpo_seed1`. Prose has none."""
        texts = self.texts(name)
        names = (
            read_alone(text if len(text) < _LONGEST_PATH else "") for text in texts[:: 1 + 2 * (len(texts) // 100)]
        )
        return [next(map(each.text_of, each.spans), None) for each in names]

    def holds_seeds(self, name: str) -> bool:
        seeds = self.seeds_in(name)
        return 2 * seeds.count(None) < len(seeds)

    def names_runs(self, name: str) -> bool:
        """Whether each of its values holds a seed, or goes with just one."""
        seeds = next(map(self.codes, self.fields("seed")), self.path_seeds)
        is_given = (seeds >= 0) & (self.codes(name) >= 0)
        seeds, values = seeds[is_given], grouping.numbered(self.codes(name)[is_given])
        return self.holds_seeds(name) or (len(np.unique(seeds)) > 1 and grouping.is_constant_within(values, seeds))

    def may_label(self, name: str) -> bool:
        """Whether a field's cells may say what was run, and not how it went."""
        table, is_answer = self.table, plain(name) in (*sample_fields("response", "answer", "target", "score"), "text")
        is_answer = is_answer and (self.is_examples or not words.means(name, "condition"))
        is_the_result = words.means(name, "value") and not any(map(words.is_score, table.names))
        is_remark = words.means(name, "remark") and words.share(self.texts(name)[:_CELLS_JUDGED], "stage") < 1
        if is_answer or is_the_result or table.holds_structures(name) or is_remark:
            return False
        if not table.holds_numbers(name):
            is_short = all(len(text) < _LONGEST_LABEL for text in self.texts(name)[:_CELLS_JUDGED])
            return (is_short or words.means(name, "of_config")) and not words.means(name, "outcome")
        is_result = words.means(name, "score", "outcome", "statistic") and not words.means(name, "setting", "repeat")
        is_logged = "/" in name and not words.config_key(name) and self.table.parents is None
        return not (is_result or is_logged) and not self.is_measured(name)

    @cached_property
    def path_seeds(self) -> Ints:
        seeds = [member.seed for member in self.family.members]
        return np.array([-1 if seed is None else seeds.index(seed) for seed in seeds])[self.files]

    @cached_property
    def _path_names(self) -> Ints:
        """A number for each name in a path, less the seed that its file states. If all differ, they name no arms.

        It is first needed once the seed's field is settled.
        """
        names = [member.name for member in self.family.members]
        for field in (name for name in self.fields("seed")[:1] if not self.varies_in_a_file(name)):
            seeds = self.table.labels(field)
            for row in np.flatnonzero(seeds.codes >= 0)[np.unique(self.files[seeds.codes >= 0], return_index=True)[1]]:
                names[self.files[row]] = re.sub(
                    rf"(?<!\d){re.escape(str(seeds.at(row)))}(?!\d)", "", names[self.files[row]]
                )
            if len(set(names)) == len(names):
                return np.zeros_like(self.files)
        return np.unique(names, return_inverse=True)[1][self.files]


def _is_measured(table: Table, name: str) -> bool:
    return not all(map(words.is_round, map(float, table.numbers(name).values[:_CELLS_JUDGED])))
