"""A chart as a PNG, SVG or PDF, with its record. Import it only once the `plot` extra is known to be there."""

import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any, BinaryIO

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import offset_copy

from warehouse.plot import draw
from warehouse.plot.draw import GREY, label
from warehouse.plot.panels import INTERVAL, Chart, Curves, Dots, Heat, Panel, Point
from warehouse.plot.scale import what_is_cut, y_range

Entries = list[tuple[Artist, str]]
_STYLE: dict[Any, Any] = {
    # A user's `$` is a dollar sign, whatever their matplotlibrc says.
    "text.parse_math": False,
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
    "agg.path.chunksize": 10_000,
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
_CHARACTERS_AN_INCH = 15.5
_LINE_INCHES = 0.165


def write_chart(chart: Chart, file: BinaryIO, format_name: str, record: str, size: Point | None, dpi: int) -> list[str]:
    """Returns what the user should know of the drawing."""
    key, metadata = _METADATA[format_name]
    with mpl.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = make_figure(chart, size)
        figure.savefig(file, format=format_name, dpi=dpi, metadata=metadata | {key: record}, bbox_inches="tight")
    texts = " ".join(str(each.message) for each in caught)
    advice = {
        "missing from font": "The font lacks some characters of a name. Set font.family in your matplotlibrc.",
        "constrained_layout not applied": "The labels do not fit. Give a larger --size.",
    }
    return [text for sign, text in advice.items() if sign in texts]


def make_figure(chart: Chart, size: Point | None = None) -> Figure:
    panels, styles = chart.panels, chart.styles()
    n_columns, width, heights = _grid(panels)
    width = size[0] if size else width
    arms = [_arm_entries(panel, styles[panel.project]) for panel in panels]
    is_shared = len({tuple(text for _, text in entries) for entries in arms if entries}) == 1
    is_shared &= all(styles[panel.project] == styles[panels[0].project] for panel in panels)
    figure = Figure(layout="constrained")
    grid = figure.add_gridspec(len(heights), n_columns, height_ratios=heights)
    cut: dict[str, None] = {}
    under = [0.0] * len(heights)
    for at, panel in enumerate(panels):
        axes = figure.add_subplot(grid[divmod(at, n_columns)])
        cut |= dict.fromkeys(_draw(axes, panel, chart, styles[panel.project], width / n_columns))
        if arms[at] and not is_shared:
            height = _legend_under(axes, arms[at], width / n_columns - 0.5)
            under[at // n_columns] = max(under[at // n_columns], height)
    notes = [*chart.notes, *[f"The axis cuts off parts of the {' and '.join(cut)}."] * bool(cut)]
    footer = _footer(figure, next(filter(None, arms)) if is_shared else [], _key(panels), notes, width)
    figure.set_size_inches(size or (width, sum(heights) + 0.75 * len(heights) + sum(under)))
    if size:
        figure.set_figheight(max(size[1] - footer, 1))
    return figure


def _grid(panels: Sequence[Panel]) -> tuple[int, float, list[float]]:
    """The number of columns, the width, and the height of each row's axes, in inches."""
    widest = max(map(_least_width, panels))
    n_columns = 1 if widest > 4.6 else 2 if len(panels) in (2, 4) or widest > 3.2 else 3
    n_columns = min(n_columns, len(panels))
    rows = [panels[start : start + n_columns] for start in range(0, len(panels), n_columns)]
    heights = [max(_height(panel, n_columns) for panel in row) for row in rows]
    return n_columns, max(n_columns * widest, 5.5 if n_columns == 1 else 6.9), heights


def _least_width(panel: Panel) -> float:
    if isinstance(panel, Heat):
        return 1.9 + (1.25 if _deepest(panel) > 1 else 0.95) * len(panel.columns)
    if isinstance(panel, Dots):
        name = min(30, max(len(dot.arm) for dot in panel.dots))
        remark = max(len(line) for dot in panel.dots for line in dot.remark.split("\n"))
        return 2.0 + (name + 0.85 * remark) / _CHARACTERS_AN_INCH
    return 2.9 if len(panel.curves) <= 8 and all(len(curve.arm) <= 28 for curve in panel.curves) else 4.2


def _deepest(panel: Heat) -> int:
    return max(map(len, panel.cells.values()))


def _height(panel: Panel, n_columns: int) -> float:
    if isinstance(panel, Heat):
        return max(1.2, 0.62 * len(panel.rows) * _deepest(panel))
    if isinstance(panel, Dots):
        lines = max(max(label(dot.arm, 30).count("\n"), dot.remark.count("\n")) for dot in panel.dots)
        return 0.2 + len(panel.dots) * (0.25 + 0.13 * lines)
    return 2.7 if n_columns == 1 else 1.9


def _draw(axes: Axes, panel: Panel, chart: Chart, styles: dict[str, int], inches: float) -> list[str]:
    """Returns what the axis cuts off."""
    if len({each.project for each in chart.panels}) > 1 or len(chart.panels) == 1:
        axes.set_title(label(panel.project, int(11 * inches)), loc="left")
    if isinstance(panel, Heat):
        draw.draw_heat(axes, panel)
    elif isinstance(panel, Dots):
        draw.draw_dots(axes, panel, styles)
    else:
        limits = chart.y_limits or y_range(panel, chart.is_log)
        if chart.is_log and limits:
            axes.set_yscale("log")
            # The usual labels of a log axis are mathtext, which is off.
            axes.yaxis.set_major_formatter("{x:g}")
            is_narrow = limits[1] < 10 * limits[0]
            axes.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if is_narrow else "")
        draw.draw_curves(axes, panel, styles, limits)
        axes.set_ylabel(label(panel.metric, 34))
        return what_is_cut(panel, limits)
    return []


def _arm_entries(panel: Panel, styles: dict[str, int]) -> Entries:
    curves = panel.curves if isinstance(panel, Curves) else []
    return [(Line2D([], [], lw=1.4, **draw.mean_style(styles[curve.arm])), curve.label) for curve in curves]


def _key(panels: Sequence[Panel]) -> Entries:
    """What the marks mean, for those that this figure has."""
    curves = [curve for panel in panels if isinstance(panel, Curves) for curve in panel.curves]
    dots = [dot for panel in panels if isinstance(panel, Dots) and panel.baseline is None for dot in panel.dots]
    has_band = any(max(curve.n, default=0) > 1 for curve in curves)

    def line(**style: Any) -> Line2D:
        return Line2D([], [], color=GREY, **style)

    fewer = line(lw=1.4, ls=draw.FEWER, marker="o", ms=4.5, markerfacecolor="white")
    possible = [
        (has_band, Patch(color=GREY, alpha=0.25, lw=0), f"{INTERVAL} of the mean"),
        (has_band, line(lw=0.5), "one seed"),
        (any(not curve.has_mean for curve in curves), line(lw=1.1), "one run"),
        (any(len(set(curve.n)) > 1 for curve in curves), fewer, "fewer seeds"),
        (any(curve.broken for curve in curves), line(ls="", **draw.BROKEN), "diverged or non-finite"),
        (any(curve.partial for curve in curves), line(ls="", **draw.PARTIAL), "ranks or lines missing"),
        (bool(dots), line(lw=1.4, marker="o", ms=5.5), f"mean and {INTERVAL}"),
        (bool(dots), line(ls="", marker="o", ms=2.6, mew=0), "one seed"),
    ]
    return [(handle, text) for is_shown, handle, text in possible if is_shown]


def _legend(owner: Axes | Figure, entries: Entries, inches: float, **placing: Any) -> float:
    """Adds a legend with as many columns as fit, and returns its height in inches."""
    room = int(inches * _CHARACTERS_AN_INCH)
    texts = [label(text, max(room - 6, 20)) for _, text in entries]

    def width(n_rows: int) -> int:
        columns = [texts[start : start + n_rows] for start in range(0, len(texts), n_rows)]
        return sum(6 + max(len(line) for text in column for line in text.split("\n")) for column in columns)

    n_rows = next((n for n in range(1, len(texts)) if width(n) <= room), len(texts))
    handles = [handle for handle, _ in entries]
    legend = owner.legend(handles, ["-"] * len(texts), ncols=math.ceil(len(texts) / n_rows), borderpad=0, **placing)
    # Given as labels, names that start with an underscore would be dropped by some versions.
    for shown, text in zip(legend.get_texts(), texts, strict=True):
        shown.set_text(text)
    return _LINE_INCHES * (n_rows + sum(text.count("\n") for text in texts))


def _legend_under(axes: Axes, entries: Entries, inches: float) -> float:
    below = offset_copy(axes.transAxes, axes.get_figure(), y=-0.42)  # type: ignore[arg-type]
    return _legend(axes, entries, inches, loc="upper left", bbox_to_anchor=(0, 0), bbox_transform=below)


def _footer(figure: Figure, arms: Entries, key: Entries, notes: list[str], width: float) -> float:
    """Hangs the legends and notes below the figure, whose saved edge takes them in. Returns their height."""
    depth = 0.0
    for entries, style in ((arms, {}), (key, {"labelcolor": GREY, "fontsize": 7})):
        if entries:
            below = offset_copy(figure.transFigure, figure, y=-depth)
            placing = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
            depth += 0.04 + _legend(figure, entries, width * (1.15 if style else 1), **placing, **style)
    if notes:
        lines = textwrap.wrap(" ".join(notes), int(width * 18))
        below = offset_copy(figure.transFigure, figure, y=-depth - 0.05)
        figure.text(0.5, 0, "\n".join(lines), transform=below, ha="center", va="top", color=GREY, fontsize=7)
        depth += 0.13 * len(lines)
    return depth
