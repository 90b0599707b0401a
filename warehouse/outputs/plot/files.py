"""A chart as a PNG, SVG or PDF, with its record. Import it only once the `plot` extra is known to be there."""

import io
import warnings
from collections.abc import Sequence
from typing import Any, BinaryIO

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from warehouse.errors import Note, UsageError, warn
from warehouse.outputs.plot import draw, legends
from warehouse.outputs.plot.draw import label
from warehouse.outputs.plot.panels import Bars, Chart, Curves, Dots, Heat, Panel
from warehouse.outputs.plot.scale import what_is_cut, y_range
from warehouse.outputs.render.names import has_math, parse_name
from warehouse.text import count

_STYLE: dict[Any, Any] = {
    # `draw.label` escapes every `$` but those of a display name's math, whatever the user's matplotlibrc says.
    "text.parse_math": True,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.limits": (-4, 5),
    "axes.formatter.useoffset": False,
    "font.size": 8.5,
    "axes.titlesize": 9,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.columnspacing": 1.3,
    "legend.handletextpad": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "figure.constrained_layout.hspace": 0.07,
    "figure.constrained_layout.wspace": 0.05,
    # A noisy curve is drawn four times as fast in short pieces.
    "agg.path.chunksize": 200,
    # Conferences refuse Type 3 fonts.
    "pdf.fonttype": 42,
    # The same numbers make the same file.
    "svg.hashsalt": "warehouse",
}
_METADATA: dict[str, tuple[str, dict[str, Any]]] = {
    "png": ("Comment", {}),
    "svg": ("Description", {"Date": None}),
    "pdf": ("Subject", {"CreationDate": None}),
}


class _Figure(Figure):
    """The legends hang below the figure's edge, so however it is saved or shown, it must be cropped to take them in."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context(_STYLE):
            super().savefig(*arguments, **{"bbox_inches": "tight"} | options)

    def _repr_png_(self) -> bytes:
        """Lets a notebook show the figure even if pyplot was never imported."""
        self.savefig(png := io.BytesIO(), format="png", dpi=110)
        return png.getvalue()


def write_figure(figure: Figure, file: BinaryIO, format_name: str, record: str, dpi: int) -> list[str]:
    """Returns what the user should know of the drawing."""
    key, metadata = _METADATA[format_name]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(file, format=format_name, dpi=dpi, metadata=metadata | {key: record})
    texts = " ".join(str(each.message) for each in caught)
    advice = {
        "missing from font": "The font lacks some characters of a name. Set font.family in your matplotlibrc.",
        "constrained_layout not applied": "The labels do not fit. Give a larger --size.",
    }
    return [text for sign, text in advice.items() if sign in texts]


@mpl.rc_context(_STYLE)
def make_figure(chart: Chart) -> Figure:
    panels, styles, size = chart.panels, chart.styles(), chart.looks.size
    n_columns, width, heights = _grid(panels, chart.looks.columns)
    width = size[0] if size else width
    arms = [legends.arm_entries(panel, styles[panel.project]) for panel in panels]
    is_shared = len({tuple(entry.text for entry in entries) for entries in arms if entries}) == 1
    is_shared &= all(styles[panel.project] == styles[panels[0].project] for panel in panels)
    legend_width = 0.88 * width / n_columns
    own_legends = [[] if is_shared else entries for entries in arms]
    for row in range(len(heights)):
        beneath = own_legends[row * n_columns : (row + 1) * n_columns]
        heights[row] += 0.75 + max(legends.height(entries, legend_width) for entries in beneath)
    figure = _Figure(layout="constrained")
    # A panel takes two cells, so that a last row that is not full can be centred.
    grid = figure.add_gridspec(len(heights), 2 * n_columns, height_ratios=heights)
    # Like panels line up. Unlike ones get margins of their own, or one's long labels would squeeze them all.
    is_alike = not any(own_legends) and len({type(panel) for panel in panels}) == 1
    cut: dict[str, None] = {}
    for at, panel in enumerate(panels):
        row, column = divmod(at, n_columns)
        start = 2 * column + max(0, (row + 1) * n_columns - len(panels))
        place = grid[row, start : start + 2]
        owner = figure if is_alike else figure.add_subfigure(place)
        axes = owner.add_subplot(place) if is_alike else owner.add_subplot()
        cut |= dict.fromkeys(_draw(axes, panel, chart, styles[panel.project], width / n_columns))
        if own_legends[at]:
            legends.add(owner, own_legends[at], legend_width, loc="outside lower center")
    if is_alike and isinstance(panels[0], Curves):
        _share_labels(figure.axes, chart, n_columns)
    notes = [*chart.notes, *([f"The axis cuts off parts of the {' and '.join(cut)}."] if cut else [])]
    footer = legends.footer(figure, next(filter(None, arms)) if is_shared else [], legends.key(chart), notes, width)
    figure.set_size_inches(size or (width, sum(heights)))
    if size:
        figure.set_figheight(max(size[1] - footer, 1))
    return figure


def _share_labels(places: list[Axes], chart: Chart, n_columns: int) -> None:
    """A label that panels share is said at the edge only. `en/acc` and `de/acc` share `acc`, under `en` and `de`."""
    metrics = [panel.metric for panel in chart.panels]
    tasks, _, ends = zip(*(metric.rpartition("/") for metric in metrics), strict=True)
    is_one_score = len(set(ends)) == 1 and all(tasks) and not any(map(has_math, metrics))
    is_one_metric = len(set(metrics)) == 1
    is_y_shared = is_one_metric or is_one_score or chart.looks.ylabel is not None
    for at, axes in enumerate(places):
        if is_y_shared and not is_one_metric:
            axes.set_title(label(tasks[at] if is_one_score else metrics[at], 30))
            if chart.looks.ylabel is None:
                axes.set_ylabel(label(ends[at], 34))
        if is_y_shared and at % n_columns:
            axes.set_ylabel("")
        if at // n_columns < (len(places) - 1) // n_columns:
            axes.set_xlabel("")


@mpl.rc_context(_STYLE)
def draw_on(given: Any, chart: Chart) -> Figure:
    """Draws on the caller's own Axes, one for each panel, and returns their figure."""
    places, styles = list(np.ravel(given)), chart.styles()
    if len(places) != len(chart.panels) or not all(isinstance(axes, Axes) for axes in places):
        raise UsageError(
            f"`ax` takes a matplotlib Axes for each panel, and this has {count(len(chart.panels), 'panel')}. "
            "Give a list of so many, or choose with `metric` and `project`."
        )
    for axes, panel in zip(places, chart.panels, strict=True):
        inches = axes.bbox.width / axes.figure.dpi
        if cut := _draw(axes, panel, chart, styles[panel.project], inches):
            warn([f"The axis cuts off parts of the {' and '.join(cut)}."], Note)
        if entries := legends.arm_entries(panel, styles[panel.project]):
            legends.add(axes, entries, inches)
    warn(chart.notes, Note)
    return places[0].figure.figure


def _grid(panels: Sequence[Panel], wanted: int | None) -> tuple[int, float, list[float]]:
    """The number of columns, the width, and the height of each row's axes, in inches."""
    widest = max(map(_least_width, panels))
    n_columns = 1 if widest > 4.6 else 2 if len(panels) in (2, 4) or widest > 3.2 else 3
    n_columns = min(wanted or n_columns, len(panels))
    rows = [panels[start : start + n_columns] for start in range(0, len(panels), n_columns)]
    heights = [max(_height(panel, n_columns) for panel in row) for row in rows]
    # Many small curves in a row are drawn narrower, so that their text stays readable on a page.
    widest = 1.9 if n_columns > 3 and all(isinstance(panel, Curves) for panel in panels) else widest
    return n_columns, max(n_columns * widest, 5.5 if n_columns == 1 else 6.9), heights


def _least_width(panel: Panel) -> float:
    if isinstance(panel, Heat):
        return 1.9 + (1.25 if _deepest(panel) > 1 else 0.95) * len(panel.columns)
    if isinstance(panel, Bars):
        return 5.5
    if isinstance(panel, Dots):
        name = min(30, max(len(dot.arm) for dot in panel.dots))
        remark = max(len(line) for dot in panel.dots for line in dot.remark.split("\n"))
        return 2.0 + (name + 0.85 * remark) / legends.CHARACTERS_AN_INCH
    return 2.9 if len(panel.curves) <= 8 and all(len(curve.arm) <= 28 for curve in panel.curves) else 4.2


def _deepest(panel: Heat) -> int:
    return max(map(len, panel.cells.values()))


def _height(panel: Panel, n_columns: int) -> float:
    if isinstance(panel, Heat):
        return max(1.2, 0.62 * len(panel.rows) * _deepest(panel))
    if isinstance(panel, Bars):
        return 0.2 + 0.3 * len(panel.bars)
    if isinstance(panel, Dots):
        lines = max(max(label(dot.arm, 30).count("\n"), dot.remark.count("\n")) for dot in panel.dots)
        return 0.2 + len(panel.dots) * (0.25 + 0.13 * lines)
    return (2.7 if n_columns == 1 else 1.9 if n_columns <= 3 else 1.1) + (0.5 if len(panel.curves) > 6 else 0)


def _draw(axes: Axes, panel: Panel, chart: Chart, styles: dict[str, int], inches: float) -> list[str]:
    """Returns what the axis cuts off."""
    if (title := chart.titles.get(panel.project)) and (panel is chart.panels[0] or len(chart.titles) > 1):
        axes.set_title(label(title, int(11 * inches)), loc="left")
    cut = []
    if isinstance(panel, Heat):
        draw.draw_heat(axes, panel)
    elif isinstance(panel, Bars):
        draw.draw_bars(axes, panel, styles)
    elif isinstance(panel, Dots):
        draw.draw_dots(axes, panel, styles)
    else:
        has_seeds = chart.summary.has_seeds
        limits = chart.looks.ylim or y_range(panel, chart.looks.log_y, has_seeds) or (0.1, 1)
        if chart.looks.log_y:
            axes.set_yscale("log")
            # Plain numbers read better than powers of ten over the narrow ranges that are usual here.
            axes.yaxis.set_major_formatter("{x:g}")
            named = "23456789" if limits[1] < 10 * limits[0] else "25" if limits[1] < 300 * limits[0] else ""
            axes.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in named else "")
        draw.draw_curves(axes, panel, styles, limits, has_seeds)
        axes.set_ylabel(label(panel.metric, 34))
        cut = what_is_cut(panel, limits, has_seeds)
    for text, set_label in ((chart.looks.xlabel, axes.set_xlabel), (chart.looks.ylabel, axes.set_ylabel)):
        if text is not None:
            set_label(text and label(parse_name(text)))
    return cut
