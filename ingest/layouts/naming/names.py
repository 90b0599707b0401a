"""Gives a log its names: what your layouts state, then what the log states, then what is proposed for its path."""

import re
from typing import TypeVar

from warehouse.ingest.layouts.layout import PARSING
from warehouse.ingest.layouts.naming.node import Node
from warehouse.ingest.layouts.naming.place import Place
from warehouse.ingest.layouts.naming.rules import Stated
from warehouse.ingest.layouts.template import joined
from warehouse.ingest.spellings import CHECKPOINT_FOLDER

T = TypeVar("T")

# Where a name comes from, as `warehouse query sources` shows it.
YOURS = "your settings"
ITSELF = "the file itself"
RUN_NAME = "the run's name"
PATH = "the path"
CONFIG = "the config"
BESIDE = "a log of the same folder"

_MODEL_STEP = re.compile(rf"[/_]{CHECKPOINT_FOLDER.pattern}(?![^/_.])")
_PARTS_OF_A_RUN = {"task", "step", "metric", "repeat", "question", "run"}


class Named:
    """Attributes:
    name_place: Its run's own name, read as a path.
    apart: Where it lies, if it is an evaluation whose `place` is its model's path.
    proposed: What the holes of its proposed template give.
    sources: Where the project, the arm and the seed come from.
    home: What tells this run from another of its name, where no seed does.
    side: Why it is no run, if it is none.
    conditions: The fields of its row that were landed as config, and turned out to be tasks.
    """

    def __init__(self, place: Place, name_place: Place | None, stated: Stated, apart: Node | None) -> None:
        self.place, self.log, self.name_place, self.stated = place, place.log, name_place, stated
        self.apart = apart
        self.sources: dict[str, str] = {}
        self.side: str | None = None
        self.conditions: list[str] = []
        yours = stated.holes
        self.proposed = proposed = place.holes()
        self.project, self.arm, self.seed = self._project(proposed), self._arm(proposed), self._seed(proposed)
        # A metric that had no name in its file took the path's as it landed.
        metric = None if self.log.keys == [yours.get("metric")] else yours.get("metric")
        self.task = "/".join(filter(None, [yours.get("task"), metric])) or None
        if not yours.keys() & {"arm", "task", "metric"}:
            self.task = proposed.get("task")
        in_name = name_place.holes().get("step") if name_place and self.log.first_step is None else None
        in_model = _MODEL_STEP.findall(self.log.evaluated_model or "")[-1:]
        steps = (yours.get("step"), proposed.get("step"), in_name, *in_model)
        self.step = next(map(int, filter(None, steps)), None)
        self.repeat = yours.get("repeat") or yours.get("question") or proposed.get("repeat")
        self.home = self._stated_home() or self._home()

    @property
    def run(self) -> tuple[str, str, int | str]:
        return self.project, self.arm, self.home if self.seed is None else self.seed

    @property
    def is_yours(self) -> bool:
        says_contents = self.stated.contents.keys() - {"names_file", "holes", *PARSING}
        return YOURS in (self.sources["arm"], self.sources.get("seed")) or bool(says_contents)

    @property
    def _has_own_arm(self) -> bool:
        """What your layout calls the arm inside a file never gives way to the path."""
        is_open = "arm" not in self.stated.holes and self.place.stated is None
        return is_open and self.log.arm is not None and self.stated.gives("arm")

    def _first(self, role: str, *offers: tuple[T | None, str]) -> T | None:
        for value, source in offers:
            if value is not None:
                self.sources[role] = source
                return value
        return None

    def _project(self, proposed: dict[str, str]) -> str:
        place, stated = self.place, self.stated
        nodes = place.projects
        gives_arm = "arm" in stated.holes or ("task" in stated.holes and stated.gives("arm"))
        if stated.first is not None and gives_arm and self.log.path.startswith(place.chain[0].path):
            # Where your layout gives the arm, the project is the name above its first hole.
            nodes, proposed = (
                [node for node in place.chain[: stated.first] if node.is_name and not node.is_file][-1:],
                {},
            )
        elif self._has_own_arm and place.arms:
            nodes, proposed = place.arms, {}  # They keep it apart from its namesakes in other folders.
        self.project_nodes = nodes
        by_path = proposed.get("project") or "/".join(node.name.rest for node in nodes) or "default"
        if self.apart and not place.projects:
            # Its model's path names no project, so the folder that it lies in does.
            by_path = next((node.name.rest for node in self.apart.chain[::-1] if node.is_name), by_path)
        yours = self.log.user_project or stated.holes.get("project")
        return str(self._first("project", (yours, YOURS), (self.log.project, ITSELF), (by_path, PATH)))

    def _arm(self, proposed: dict[str, str]) -> str:
        place, log, holes = self.place, self.log, self.stated.holes
        yours = joined(holes.get("arm"), holes["config"]) if "config" in holes else holes.get("arm")
        if yours and place.stated and log.arm and (log.is_table_row or self.stated.gives("arm")):
            yours = log.arm if "sql" in self.stated.contents else joined(yours, log.arm)
        offers = (
            (log.user_arm or yours, YOURS),
            (log.arm if self._has_own_arm else place.stated, ITSELF),
            (None if place.seed else log.group_name, ITSELF),
            ("" if place.is_unnamed else None, CONFIG),
            (self._arm_above_your_holes(), PATH),
            (proposed.get("arm") or next((node.name.rest for node in place.passed), "default"), PATH),
        )
        return str(self._first("arm", *offers))

    def _arm_above_your_holes(self) -> str | None:
        """A name that your layout takes for a task, a step or the like is no arm."""
        stated, place = self.stated, self.place
        if stated.first is None or (stated.rule and stated.rule.pattern_paths):
            return None
        parts = [stated.holes[role] for role in stated.holes.keys() & _PARTS_OF_A_RUN]
        matched = (node for node in place.arms if node.depth >= stated.first)
        taken = [node for node in matched if any(part in node.name.rest for part in parts)]
        if not taken:
            return None
        others = [node for node in place.arms if node not in taken and node.name.rest != stated.holes.get("seed")]
        kept = others or place.names_above(place.chain[stated.first])[-1:]
        return "/".join(node.name.rest for node in kept) or "default"

    def _seed(self, proposed: dict[str, str]) -> int | None:
        log, holes, guessed = self.log, self.stated.holes, self.place.seed and self.place.seed.doubt
        # `{run}` says that there is no seed. A number that was only guessed gives way to a name that holds it.
        has_seeds, is_overruled = "run" not in holes, guessed and holes.keys() & {"arm", "run", "task"}
        # Where `seed1/` and `seed2/` both hold "seed": 0, only the path tells them apart.
        node = self.place.seed
        is_default = node and node.parent and node.parent.stated_seeds == {log.seed}
        is_default = is_default and (not guessed or (node and node.is_one_of_whole_runs))
        has_own = (has_seeds and not (is_default and int(proposed.get("seed", -1)) != log.seed)) or self.stated.gives(
            "seed"
        )
        seed = self._first(
            "seed",
            (holes.get("seed") if log.user_seed is None else log.user_seed, YOURS),
            (log.seed if has_own else None, ITSELF),
            (self.place.stated_seed if has_seeds and log.seed is None else None, RUN_NAME),
            (None if is_overruled else proposed.get("seed"), PATH),
            (log.config_seed if has_seeds else None, CONFIG),
        )
        return None if seed is None else int(str(seed))

    def _stated_home(self) -> str | None:
        holes, log = self.stated.holes, self.log
        if "run" not in holes and not ("arm" in holes and self.stated.folder and not log.name):
            return None
        has_parts = holes.keys() & _PARTS_OF_A_RUN
        home = f"{self.project}/{self.arm}/{holes.get('run', '')}" if has_parts else self.stated.folder
        return f"{home}#{log.key}" if log.is_table_row and log.name else home

    def _home(self) -> str:
        place, log, directory = self.place, self.log, self.log.path.rpartition("/")[0]
        if log.stated_path and log.kind != "evaluation":
            return log.stated_path.rstrip("/")
        if (place.own or place.repeat_nodes) and not log.is_table_row:
            return str(place.folder)
        if log.wandb_id or log.kind in ("mlflow", "trackio"):
            return log.wandb_id or log.key
        if log.kind == "wandb_chart" or (log.kind == "table" and self.sources["arm"] == ITSELF):
            name = self.name_place.chain[-1].text if self.name_place else ""
            return f"{directory}#{name}#{log.key if log.kind == 'table' else ''}"
        if log.is_table_row:
            return f"{log.path}#{log.key}"
        is_one_of_its_files = any(node.is_file and node.name.spans for node in place.arms)
        if place.tasks or is_one_of_its_files:
            return f"{place.arms[0].path.rpartition('/')[0]}/{place.arm}"
        return re.sub(r"\.(gz|zstd?)$", "", place.folder or directory)
