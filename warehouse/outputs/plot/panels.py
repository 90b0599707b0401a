"""What a figure shows, whatever draws it. A gap in a line is NaN."""

import math
from dataclasses import dataclass, field

# Okabe and Ito's colours for colour-blind readers, with a darker yellow that shows on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333", "#999933")
INTERVAL = "95% t interval"
Point = tuple[float, float]


@dataclass
class Line:
    name: str
    x: list[float] = field(default_factory=list)
    y: list[float] = field(default_factory=list)
    has_diverged: bool = False


@dataclass
class Curve:
    """One arm: its seeds, and their mean if the query gives one."""

    arm: str
    seeds: list[Line]
    x: list[float] = field(default_factory=list)
    mean: list[float] = field(default_factory=list)
    low: list[float] = field(default_factory=list)
    high: list[float] = field(default_factory=list)
    n: list[int] = field(default_factory=list)
    broken: list[Point] = field(default_factory=list)  # where a seed diverged or became non-finite
    partial: list[Point] = field(default_factory=list)  # figures from incomplete data

    @property
    def has_mean(self) -> bool:
        """A line through seeds that never meet would only jump from one to another."""
        return max(self.n, default=0) >= min(2, max(len(self.seeds), 1))

    @property
    def label(self) -> str:
        """The arm with its n: `4`, `4 → 3` where it only falls, or `2–4`."""
        counts = self.n or [len(self.seeds)]
        most, least = max(counts), min(counts)
        only_falls = counts == sorted(counts, reverse=True)
        n = str(most) if most == least else f"{most} → {least}" if only_falls else f"{least}–{most}"
        return f"{self.arm} (n = {n}{f' of {len(self.seeds)}' * (most < len(self.seeds))})"

    def drops(self) -> list[tuple[float, float, int]]:
        """Each place where n falls for good, with the mean and the n from there on."""
        found, most_later = [], 0
        for at in range(len(self.n) - 1, 0, -1):
            most_later = max(most_later, self.n[at])
            if self.n[at - 1] > most_later and math.isfinite(self.mean[at]):
                found.append((self.x[at], self.mean[at], self.n[at]))
        return found[::-1]


@dataclass
class Curves:
    project: str
    metric: str
    x_label: str
    curves: list[Curve]
    x_names: list[str] | None = None  # where x counts buckets


@dataclass
class Dot:
    arm: str
    value: float | None
    low: float | None
    high: float | None
    remark: str
    seeds: list[float] = field(default_factory=list)
    verdict: str | None = None


@dataclass
class Dots:
    """A value and an interval for each arm. With a baseline they are differences from it: a forest plot."""

    project: str
    metric: str
    x_label: str
    dots: list[Dot]
    baseline: str | None = None


@dataclass
class Heat:
    project: str
    metric: str
    x_label: str
    y_label: str
    columns: list[str]
    rows: list[str]
    cells: dict[tuple[int, int], list[tuple[float | None, str]]]  # by row and column: each arm's mean and its text


Panel = Curves | Dots | Heat


@dataclass(frozen=True)
class Looks:
    """The flags that change how a figure is drawn, and not what is asked of the store."""

    ylim: Point | None = None
    size: Point | None = None
    log_y: bool = False
    dpi: int = 200
    no_title: bool = False


@dataclass
class Chart:
    panels: list[Panel]
    notes: list[str]  # what a reader of the figure must know
    looks: Looks = Looks()

    def styles(self) -> dict[str, dict[str, int]]:
        """A number for each arm of each project, so that an arm looks the same in every panel."""
        arms: dict[str, set[str]] = {}
        for panel in self.panels:
            shown = panel.curves if isinstance(panel, Curves) else panel.dots if isinstance(panel, Dots) else []
            arms.setdefault(panel.project, set()).update(each.arm for each in shown)
        everywhere = set().union(*arms.values())
        return {
            project: {arm: at for at, arm in enumerate(sorted(everywhere if len(everywhere) <= len(COLOURS) else own))}
            for project, own in arms.items()
        }


def colour(style: int) -> str:
    return COLOURS[style % len(COLOURS)]
