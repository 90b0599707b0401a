"""The rows of `seed_avg` laid out as arms by metrics, a table for each project."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from warehouse.outputs.paper.caption import caption
from warehouse.outputs.paper.digits import Figure, figures
from warehouse.outputs.provenance.request import Request, Row
from warehouse.outputs.render.cells import number

Key = TypeVar("Key", bound=Hashable)
_FINAL = "final"


@dataclass
class Cell:
    figure: Figure | None = None
    is_best: bool = False
    remarks: list[str] = field(default_factory=list)


@dataclass
class MetricColumn:
    name: str
    higher_is_better: bool | None
    cells: list[Cell]
    remarks: list[str] = field(default_factory=list)


@dataclass
class Table:
    caption: str
    arm_heading: str
    arms: list[str]
    facts: dict[str, list[str]]  # the columns between the arm and the metrics: step and n
    metrics: list[MetricColumn]


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def paper_tables(rows: list[Row], request: Request) -> list[Table]:
    return [_table(own, request) for own in grouped(rows, lambda row: row["project"]).values()]


def _table(rows: list[Row], request: Request) -> Table:
    axis = request.parameters.get("x", "step")
    place = "step" if axis == "step" else "x"
    is_curve = request.parameters.get("step") == "all"

    def line_of(row: Row) -> tuple[str, float]:
        return row["arm"], (row[place] if row[place] is not None else float("inf")) if is_curve else 0

    lines = dict(sorted(grouped(rows, line_of).items()))
    by_metric = grouped((row for row in rows if row["metric"] is not None), lambda row: row["metric"])
    cells = {id(row): cell for own in by_metric.values() for row, cell in zip(own, _cells(own), strict=True)}
    metrics = []
    for name, own in by_metric.items():
        found = {line_of(row): cells[id(row)] for row in own}
        metrics.append(MetricColumn(name, own[0]["higher_is_better"], [found.get(line, Cell()) for line in lines]))
    heading = "Setting" if request.parameters.get("by") else "Arm"
    table = Table(caption(rows, request, place), heading, [arm for arm, _ in lines], {}, metrics)

    def say(name: str, prefix: str, text_of: Callable[[Row], str | None], is_column: bool) -> None:
        """Say a fact in the fewest places: once (the caption does), in each line, in each heading, or in each cell."""
        if len(_texts(rows, text_of)) <= 1 and not is_column:
            return
        if all(len(_texts(line, text_of)) <= 1 for line in lines.values()):
            table.facts[name] = ["".join(_texts(line, text_of)) for line in lines.values()]
            return
        for column, own in zip(metrics, by_metric.values(), strict=True):
            if len(texts := _texts(own, text_of)) == 1:
                column.remarks.append(_remark(prefix, texts.pop()))
            else:
                for row in own:
                    cells[id(row)].remarks += [_remark(prefix, text) for text in _texts([row], text_of)]

    def place_of(row: Row) -> str | None:
        if row[place] is not None:
            return number(row[place])
        if row["mean"] is None:
            return None
        if axis != "step":
            return "varies"
        return _FINAL if row["min_step"] is None else f"{row['min_step']}–{row['max_step']}"

    say(axis.capitalize(), f"{axis} ", place_of, is_curve)
    say("n", "n = ", lambda row: str(row["n_seeds"]), not metrics)
    return table


def _remark(prefix: str, text: str) -> str:
    return text if text == _FINAL else prefix + text


def _texts(rows: list[Row], text_of: Callable[[Row], str | None]) -> set[str]:
    return {text for row in rows if (text := text_of(row)) is not None}


def _cells(rows: list[Row]) -> list[Cell]:
    shown = iter(figures([(row["mean"], row["std"]) for row in rows if row["mean"] is not None]))
    return [Cell(None if row["mean"] is None else next(shown), row["is_best"]) for row in rows]
