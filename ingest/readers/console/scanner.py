"""Reads a log line by line. A line gives names, a step or numbers, and a heading holds for the lines below it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from warehouse.ingest.layouts.lines import Lines
from warehouse.ingest.parsing.numbers import from_text
from warehouse.ingest.parsing.terminal import Bar, Erasure, Text, pieces, split_logger_prefix
from warehouse.ingest.readers.console import dicts, headings, words
from warehouse.ingest.readers.console.families import Family, Pair
from warehouse.ingest.readers.console.headings import LOOSE_SEED, TRIAL, Heading
from warehouse.ingest.readers.console.rows import Count, Row, is_a_step, joined, read_row
from warehouse.ingest.readers.console.timeline import Timeline
from warehouse.ingest.source import HOLE
from warehouse.ingest.words import is_held_out

_CHECKPOINT = re.compile(r"(?:(checkpoint|ckpt)|[-= ]*+Evaluating \S*?checkpoint)[-_](\d++)(:? .*|[-=.:]*+)")
_JSON_ENTRY = re.compile(r' ++"([\w./@-]++)": "?([\w.+-]++)"?,?')
# `=== Final results ===` or `Evaluating on gsm8k...`, and a name that stands alone, as in `Task: gsm8k`.
_SECTION = re.compile(
    r"[-=#*> ]*+(?:(?:(?:running|starting) )?(?P<kind>final|eval|test|valid|results)[a-z]*+(?: \w++){0,2}?"
    r"(?: on (?:the )?(?P<task>[a-z][\w-]*+)(?: \w++){0,2})?|(?:(?P<name>\w++): |\")?(?P<word>[a-z][\w-]*+)\"?)"
    r"[-=#*.:{ ]*+",
    re.IGNORECASE,
)
_NO_TASK = re.compile("cuda|[cg]pus?|device|seed|rank|checkpoint", re.IGNORECASE)
_COLUMNS = re.compile(r"[ |]*+[A-Za-z]++(?:[\s|]++[A-Za-z][\w/@-]*+)++[ |]*+")
_MEAN = re.compile(r"±|\+/?-|\b(?:mean|average|avg|std)\b", re.IGNORECASE)
# `Fold 2/5`, but not `run 5 epochs`.
_TRIAL = re.compile(
    r"(?<![\w./])(?:trial|fold|(?P<run>run)(?! \d++ [a-z]+[^s]s\b))(?P<mark>[ :=#]++)(?P<number>\d{1,4}+)"
    r"(?![\w-]|[.:]\d)(?:(?: ?/ ?| of )\d++)?",
    re.IGNORECASE,
)
_BOX_ROW = re.compile(r"\| ( *+)([^|]++)\| (\S*+) *+\|")
_LAST_WORD = re.compile(r"(?<!\S)\S*+\Z")


@dataclass
class _Section:
    """What headings such as `Test results for seed 1` say of the scores below them, until the next step."""

    split: str = ""
    task: str = ""
    names: dict[str, str] = field(default_factory=dict)
    is_a_list: bool = False
    is_a_summary: bool = False

    def take(self, message: str) -> None:
        self.names = headings.names_of_scores(message) or self.names
        self.is_a_summary |= "summary" in message.lower()
        found = _SECTION.fullmatch(message)
        self.is_a_list = bool(found and found["kind"] and "results" in message.lower())
        if found and found["kind"]:
            kind = found["kind"].lower()
            task = found["task"] or next(filter(words.is_task, message.strip("-=#*.: ").split()), "")
            self.split = {"results": self.split, "valid": "val"}.get(kind, kind)
            self.task = "" if _NO_TASK.fullmatch(task) or words.counter_role(task) else task
        elif found and (words.names_a_task(found["name"]) if found["name"] else words.is_task(found["word"])):
            self.task = found["word"]

    def label_for(self, label: str, first_key: str) -> str:
        if not label and not words.is_task(first_key):
            return self.task or ("" if words.is_evaluation(first_key) else self.split)
        is_a_split = label.lower() in words.EVALUATION and not words.is_split_or_filler(self.task)
        return joined(self.task, label) if is_a_split else label


class Scanner:
    """`is_a_trainers` says whether it has met a well-known trainer's dicts or lines, which need no layout."""

    def __init__(self, file_name: str, described: Lines, report: Callable[..., None]) -> None:
        self.timeline, self.config, self.is_a_trainers = Timeline(), headings.PrintedConfig(report), False
        self._described, self._report = described, report
        # What headings have given: a step, an epoch, a section, and a table's columns.
        self._count: Count | None = None
        self._epoch: int | None = None
        self._section = _Section("eval" if is_held_out(file_name) else "")
        self._described_task = ""
        self._columns: list[str] = []
        self._bar: Row | None = None
        self._box: dict[str, str] = {}
        self._has_started = self._has_step_lines = self._has_training_lines = self._has_trials = False
        # What is printed before training, as `target_kl` is, may be a setting when it is printed again.
        self._early_keys: set[str] = set()

    def read(self, number: int, line: str) -> Iterator[Row | Heading]:
        """`line` has its line ending, unless it is still being written."""
        _, hole, text = line.removesuffix("\n").rpartition("\0")
        if hole:
            self._report(f"{HOLE}, and only what follows them was read", number)
        if not line.endswith(("\n", "}", "]")):
            text = self._less_last_word(number, text)
        described = list(self._read_described(number, text)) if self._described.templates else []
        yield from described
        for piece in [] if described and any(isinstance(each, Row) for each in described) else pieces(text):
            if isinstance(piece, Bar):
                yield from self._read_bar(number, piece)
            elif isinstance(piece, Erasure):
                self.timeline.is_erased = True
            elif self.config.take(number, piece):
                yield from self.config.headings()
            elif (self._has_trials or not self._has_started) and (trial := _TRIAL.search(piece.text)):
                yield from self._read_trial(number, trial)
            else:
                yield from self._read_message(number, *split_logger_prefix(self._unboxed(piece.text)))

    def _read_trial(self, number: int, trial: re.Match[str]) -> list[Row | Heading]:
        """It is read as a seed would be, unless the line has one of its own or starts with other numbers."""
        before, after = trial.string[: trial.start()], trial.string[trial.end() :]
        is_seed = "seed" not in trial.string.lower() and not re.search(r"\d", split_logger_prefix(before)[1])
        text = before + trial.expand(r"seed\g<mark>\g<number>" if is_seed else r"\g<run>") + after
        above, items = self._section.names, list(self._read_message(number, *split_logger_prefix(text)))
        below = [] if self._section.names is above else [self._section.names]
        for names in [item.names for item in items] + below:
            if not is_seed or names.pop("seed", "") or names.pop(LOOSE_SEED, ""):
                names[TRIAL], self._has_trials = str(int(trial["number"])), True
        return items

    def _unboxed(self, text: str) -> str:
        """Stable-Baselines3 draws a box for each step, with names indented below headings such as `train/`."""
        if (cell := _BOX_ROW.fullmatch(text)) and (self._box or (cell[2].rstrip().endswith("/") and not cell[3])):
            folder = next((key for key in reversed(self._box) if cell[1] and key.endswith("/")), "")
            self._box[folder + cell[2].rstrip().replace(" ", "_")] = cell[3]
            return ""
        box, self._box = self._box, {}
        if not (step := box.pop("time/total_timesteps", None)) or text.strip("-"):
            return text
        return " - ".join([f"step:{step}", *(f"{key}:{value}" for key, value in box.items() if value)])

    def _less_last_word(self, number: int, text: str) -> str:
        """A line with no line ending may stop inside a number."""
        last = [piece.text for piece in pieces(text) if isinstance(piece, Text)][-1:]
        row = read_row(number, *split_logger_prefix(last[0])) if last else None
        if (row and row.values) or any(numbers for _, numbers in self._described.rows_in(text)):
            cause = "the last line has no line ending, so its last number may be cut and was left out"
            self._report(cause, number, "Ingest again once the line is finished, or end the file with a newline.")
        return _LAST_WORD.sub("", text)

    def _read_described(self, number: int, text: str) -> Iterator[Row | Heading]:
        for given, numbers in self._described.rows_in(text):
            self._described_task = task = given.get("task", "")
            names = {f"{{{role}}}": name for role, name in given.items() if role != "task"}
            step = numbers.pop("step", None)
            if step is None and not numbers:
                self._count = self._epoch = None
                yield Heading(number, names)
            elif step is None or is_a_step(step):
                count = None if step is None else Count("step", int(step), None, numbers.get("epoch"))
                family, self._has_started = _family_with(*numbers), True
                yield Row(number, family, list(numbers.values()), names, count, task=task, is_described=True)
            else:
                self._report(f"{step:g} is not a whole step, so this line was left out", number)

    def _read_bar(self, number: int, bar: Bar) -> Iterator[Row]:
        """The last drawing at a step stands. Its numbers are rounded, so `bar/` keeps them out of logged curves."""
        self.timeline.add_bar(bar)
        if not bar.postfix or self._has_training_lines:
            return
        text = f"{bar.label} | {bar.done}/{bar.total}, {bar.postfix}"
        row = read_row(number, "", text, epoch=self._epoch)
        if not (row and row.is_training()) or row.family.split or (row.label and "train" not in bar.label.lower()):
            return
        if self._bar and self._bar.count == row.count:
            self._bar.family, self._bar.values = row.family, row.values
        else:
            self._bar = replace(row, task="bar", label="", text=f"%| {text}", is_of_a_bar=True)
            yield self._bar

    def _read_message(self, number: int, prefix: str, message: str) -> Iterator[Row | Heading]:
        if dicts.is_trainers(message):
            if not (values := dicts.numbers_in(dicts.entries_in(message))):
                self._report("the dict printed here is cut or mixed with other output", number)
            self._count, self._has_started, self.is_a_trainers = None, True, True
            yield Row(number, _family_with(), (), {}, printed=self.timeline.add_dict(number, message, values))
            return
        self.is_a_trainers |= " - critic/" in message
        message, row = self._as_pairs(message), None
        if self._section.is_a_list or words.may_hold_results(prefix + message):
            context = "step" if self._count else "list" if self._section.is_a_list else ""
            row = read_row(number, prefix, message, context, self._epoch)
        if row and row.count:
            self._take_count(row.count, is_heading=not row.values)
        if row and row.count and row.values:
            row.task = self._described_task
            self._has_training_lines |= row.is_training()
            yield row
            return
        yield from self._read_names(number, message, row)
        if row and not row.count:
            yield self._under_headings(row, message)
        elif not row and message.strip("-=#* "):
            self._section.take(message)

    def _as_pairs(self, message: str) -> str:
        """A table's row, a line of indented JSON and a checkpoint's name, as names with values."""
        if self._columns and message.strip("-=|: "):
            cells = message.replace("|", " ").split()
            is_a_row = len(cells) == len(self._columns) and ":" not in message
            if is_a_row and [from_text(cell) is None for cell in cells] == list(map(_holds_text, self._columns)):
                self._section.is_a_list = True
                return " ".join(map("{}={}".format, self._columns, cells))
            # Notes may come between steps, but they end any other table.
            self._columns = self._columns if words.counter_role(self._columns[0]) else []
        if _COLUMNS.fullmatch(message) and (names := message.replace("|", " ").split()):
            is_header = _holds_text(names[0]) or names[0].lower() == "seed" or words.counter_role(names[0])
            self._columns = names if is_header and any(map(words.is_score, names)) else self._columns
        if entry := _JSON_ENTRY.fullmatch(message):
            return f"  {entry[1]}: {entry[2]}"
        return saved.expand(r"\1 step \2\3") if (saved := _CHECKPOINT.fullmatch(message)) else message

    def _take_count(self, count: Count, is_heading: bool) -> None:
        # Among lines that have their own steps, `Step 2` is more likely a model's words than a heading.
        if is_heading and self._has_step_lines and count.counter == "step" and not count.planned:
            return
        self._count = count if is_heading else None
        self._epoch = count.step if is_heading and count.counter == "epoch" else self._epoch
        self._section = _Section()
        if not is_heading:
            self._has_started, self._has_step_lines = True, not self._columns

    def _read_names(self, number: int, message: str, row: Row | None) -> Iterator[Heading]:
        keys = set(row.keys) if row else set()
        self._early_keys |= set() if self._has_started or self._count else keys
        if keys <= self._early_keys and (
            names := {**(row.names if row else {}), **headings.names_in(message, bool(keys))}
        ):
            if ("seed" in names or LOOSE_SEED in names) and not (row and row.count):
                self._count, self._epoch, self._section.names = None, None, {}
            yield Heading(number, names)

    def _under_headings(self, row: Row, message: str) -> Row:
        """It takes the step of the heading above, unless it looks back, and a label from its section."""
        section, label, first = self._section, row.label, joined(row.label, *row.keys[:1])
        if self._count and row.values and (not label or words.is_task(label)) and not words.is_closing(first):
            row.count, row.task, row.label = self._count, self._described_task, label or section.task or section.split
            self._has_started = True
        else:
            row.task, row.label, row.text = joined(self._described_task, section.label_for(label, first)), "", message
            row.names, row.is_mean = row.names or section.names, section.is_a_summary or bool(_MEAN.search(message))
        return row


def _holds_text(column: str) -> bool:
    return words.names_an_arm(column) or words.names_a_task(column)


@lru_cache(maxsize=1024)
def _family_with(*keys: str) -> Family:
    return Family([Pair(key, place) for place, key in enumerate(keys)])
