"""One name, of a folder, a file, a run or a key, with the spans in it that are a seed, a step or mere noise."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from warehouse.ingest.groups import grouped
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.built_in import is_default_name
from warehouse.ingest.layouts.template import SEPARATORS, literal
from warehouse.ingest.spellings import REPEAT, SEED

# What `int_logs` puts for a slash in a run's name, so that the name is one part of a path.
SLASH_IN_NAME = "\N{DIVISION SLASH}"
_MONTH_NAMES = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
DATE = rf"20[0-9]{{2}}[-_.]?(?:[01][0-9]|{_MONTH_NAMES})[-_.]?[0-3][0-9]"
_WITHOUT_YEAR = r"[01][0-9][0-3][0-9][-_][0-2][0-9][0-5][0-9](?:[0-5][0-9]|(?<=0.{8}))"
_CLOCK = r"[0-2][0-9][-_:.]?[0-5][0-9](?:[-_:.]?[0-5][0-9])?(?:\.[0-9]{3,9}|__[0-9]{3})?Z?"
# `mar11` is a date. `aug10`, `sep20` and `dec12` may as well be settings.
_FIELDS = re.compile(
    r"(?<![A-Za-z0-9.])(?<![0-9]e-)"
    rf"(?:(?P<time>{DATE}[-_T ]{{0,2}}{_CLOCK}|[A-Z][a-z]{{2}}[0-9]{{2}}_{_CLOCK}.*|{_WITHOUT_YEAR}"
    rf"|1[0-9]{{9}}(?:\.[0-9]+)?)"
    rf"|(?P<date>{DATE}|[0-2][0-9]-[0-5][0-9]-[0-5][0-9]|(?i:(?!aug|sep|dec)(?:{_MONTH_NAMES}))[0-3][0-9])"
    r"|(?P<hash>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{7,})"
    r"|(?P<number>[0-9]{1,4}|[0-9]{2,4}000)"
    r"|(?P<id>(?:job|slurm|run|version|id)[-_=]?[0-9]+|[0-9]{5,})"
    r"|(?P<code>(?=[a-z]*[0-9]+[a-z]+[0-9]|[a-z]*[0-9][a-z]{2})[0-9a-z]{6,22}))"
    r"(?![A-Za-z0-9]|\.[0-9]|e-[0-9])"
)
ATTEMPT = re.compile(
    rf"(?<![a-z])(?:{'|'.join(words.listed('attempt'))}|rank)(?:[-_]?[0-9]+|[-_][a-z])?(?![a-z0-9])|\([0-9]\)$",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![0-9])[0-9]{1,18}(?![0-9A-Za-z])")
_MARKER = re.compile(r"(?:random_seed__|random_state[-_=]?)$|(?:(?![a-z]+seed)[A-Z]?[a-z]+|[A-Z]+)[-_=#: ]{0,2}$")
_STEP = re.compile(
    r"(?<![a-z])(?:(?:checkpoint|ckpt|global_step|step)[-_=]?|(?P<loose>(?:epoch|iter(?:ation)?)[-_=]?|model[-_](?=0)))"
    r"(?P<number>[0-9]{1,15})(?![0-9a-z])",
    re.IGNORECASE,
)
_MOST_ODD_SEEDS = 10

Kind = Literal["seed", "step", "noise", "plain", "time", "date", "hash", "id", "code", "number"]


class Span(NamedTuple):
    """`text` is what stands for it in a template."""

    start: int
    end: int
    kind: Kind
    text: str = "*"


class Number(NamedTuple):
    """A whole number in a name, with the word in front of it, such as `seed=`."""

    value: int
    start: int
    end: int
    marker: str
    says: Literal["seed", "run", "letter", "size", "nothing", "other"]

    @property
    def seed_word(self) -> str:
        """Its marker, if that is a word for a seed and so no part of the arm's name."""
        return self.marker if self.says in ("seed", "run", "letter") else ""


class Name:
    def __init__(self, text: str, spans: Iterable[Span] = ()) -> None:
        self.text, self.spans = text, tuple(sorted(spans))

    def mark(self, span: Span) -> None:
        self.spans = tuple(sorted([*self.spans, span]))

    def mark_seed(self, number: Number) -> None:
        start, end = number.start - len(number.seed_word), number.end
        if self.text[start - 1 : start] + self.text[end : end + 1] in ("()", "[]"):
            start, end = start - 1, end + 1
        hole = f"{literal(self.text[start : number.start])}{{seed}}{literal(self.text[number.end : end])}"
        self.mark(Span(start, end, "seed", hole))

    def mark_word(self, word: str) -> None:
        """Marks it as plain, where it stands between separators and is not all that the name says."""
        found = re.search(rf"(?<![^-_. ]){re.escape(word)}(?![^-_. ])", self.text)
        if found and word and word != self.rest and self.is_free(*found.span()):
            self.mark(Span(*found.span(), "plain", literal(word)))

    def text_of(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def is_free(self, start: int, end: int) -> bool:
        return all(end <= span.start or span.end <= start for span in self.spans)

    def fields(self) -> list[Span]:
        """The times, ids and numbers that nothing has marked. One after a word such as `rank` is a setting."""
        return [span for span in _fields(self.text) if self.is_free(span.start, span.end)]

    def pieces(self) -> list[tuple[int, int]]:
        """Where the unmarked text lies. A piece after the first keeps the separator before it, which joins the two."""
        return _pieces(self.text, self.spans)

    @property
    def rest(self) -> str:
        """What it says beside its seed, its step and its noise."""
        return _rest(self.text, self.spans) if self.spans else self.text

    def template(self, hole: str | None = None, has_step: bool = True) -> str:
        """With a hole or a star for its rest, or else with its rest as it stands."""
        return _template(self.text, self.spans, hole, has_step)


@lru_cache(maxsize=1 << 16)
def _rest(text: str, spans: tuple[Span, ...]) -> str:
    return "".join(text[start:end] for start, end in _pieces(text, spans))


@lru_cache(maxsize=1 << 16)
def _pieces(text: str, spans: tuple[Span, ...]) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if core := text[start:end].strip(f"{SEPARATORS}/{SLASH_IN_NAME}"):
            before = text[start:end].index(core)
            found.append((start + before - bool(found and before), start + before + len(core)))
    return found


@lru_cache(maxsize=1 << 16)
def _template(text: str, spans: tuple[Span, ...], hole: str | None, has_step: bool) -> str:
    pieces = _pieces(text, spans)

    def stars(span: Span) -> str:
        """Stars that no hole beside them can eat into: one for each field, or a fixed width against a hole."""
        if not pieces or any(other.kind == "seed" and pieces[-1][1] <= other.start < span.start for other in spans):
            return "*"
        is_between = pieces[0][0] < span.start <= pieces[-1][1]
        return re.sub(r"[^-_]" if is_between else r"[^-_]+", "?" if is_between else "*", text[span.start : span.end])

    stand_ins = [(start, end, hole) for start, end in pieces if hole]
    for span in spans:
        is_noise = span.text in ("*", "{run}") or (span.kind == "step" and not has_step)
        stand_in = stars(span) if is_noise else span.text
        if span.text == "{run}":
            stand_in = stand_in.replace("*", "{run}") if "*" in stand_in else "{run}"
        stand_ins.append((span.start, span.end, stand_in))
    result, place = "", 0
    for start, end, stand_in in sorted(stand_ins):
        result, place = f"{result}{literal(text[place:start])}{stand_in}", end
    return re.sub(r"(?<!\[)\*\*+", "*", result + literal(text[place:]))


def read_alone(text: str) -> Name:
    """With the seed that its own words show."""
    name = Name(text)
    if marked := [number for number in numbers_in(text) if number.says in ("seed", "run", "letter")]:
        name.mark_seed(max(marked, key=lambda number: (number.says == "seed", number.start)))
    return name


def read_together(texts: Iterable[str]) -> dict[str, Name]:
    """With the seeds that only their siblings show too, as in `ppo_42` and `ppo_43`."""
    names = {text: read_alone(text) for text in texts}
    unmarked = (text for text, name in names.items() if not name.spans and not text.isdecimal())
    bare = [(text, number) for text in unmarked for number in numbers_in(text)[-1:] if number.says == "nothing"]
    for slot in grouped(bare, lambda each: (each[0][: each[1].start], each[0][each[1].end :])).values():
        for text, number in slot if look_like_seeds(sorted(number.value for _, number in slot)) else ():
            names[text].mark_seed(number)
    return names


def look_like_seeds(values: Sequence[int], n_arms: int = 1) -> bool:
    """Sorted numbers that are no even sweep, and include one such as 42, or are the same odd ones in several arms."""
    strides = {b - a for a, b in pairwise(values)}
    is_sweep = len(values) > 2 and len(strides) == 1 and strides != {1}
    if not strides or (is_sweep and any(str(value) != str(value)[::-1] for value in values)):
        return False
    # Depths and widths, such as 18 and 34, are small and even.
    n_odd = sum(value > 10 and value % 5 > 0 and value % (2 if value < 1000 else 4) > 0 for value in values)
    are_odd = n_arms > 1 and 2 < len(values) <= _MOST_ODD_SEEDS and 2 * n_odd > len(values)
    return are_odd or any(words.means(str(value), "customary_seed") for value in values)


def count_from_one(values: Sequence[float]) -> bool:
    """Whether sorted numbers are 1, 2, 3 and so on, or 0, 1, 2."""
    return values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1


@lru_cache(maxsize=1 << 16)
def numbers_in(text: str) -> list[Number]:
    """Those that are no part of a word, a decimal or a time."""
    # A date in one piece may well be a seed.
    dated = (span for span in _fields(text) if span.kind in ("time", "date"))
    found, times = [], Name(text, (span for span in dated if not text[span.start : span.end].isdecimal()))
    for number in _NUMBER.finditer(text):
        before, after = text[: number.start()], text[number.end() :]
        marker = match[0] if (match := _MARKER.search(before)) else ""
        says = _what_it_says(marker, before, after)
        is_in_decimal = re.search(r"[0-9](\.|e-)#|#\.[0-9]", f"{before[-3:]}#{after[:2]}")
        if says == "seed" or (times.is_free(*number.span()) and not is_in_decimal):
            is_marked = says != "seed" or SEED.fullmatch(f"{marker}1")
            found.append(Number(int(number[0]), *number.span(), marker if is_marked else "", says))
    return found


@lru_cache(maxsize=1 << 16)
def without_ids(text: str) -> str:
    """With `#` for each time and id."""
    for span in reversed(_fields(text)):
        text = text if span.kind in ("number", "code") else f"{text[: span.start]}#{text[span.end :]}"
    return text


def steps_in(text: str) -> Iterator[tuple[Span, bool]]:
    """Each step, and whether its word is a loose one such as `epoch`, which may as well name a setting."""
    for step in _STEP.finditer(text):
        hole = f"{literal(text[step.start() : step.start('number')])}{{step}}"
        yield Span(step.start(), step.end(), "step", hole), bool(step["loose"])


def _what_it_says(marker: str, before: str, after: str) -> Literal["seed", "run", "letter", "size", "nothing", "other"]:
    # open-instruct and CleanRL name a run NAME__SEED__TIME.
    if SEED.fullmatch(f"{marker}1") or (before[1:].endswith("__") and re.fullmatch(r"__[0-9]{9,11}", after)):
        return "seed"
    if REPEAT.fullmatch(f"{marker}1"):
        return "run" if len(marker.rstrip("-_=# ")) > 2 else "letter"
    if words.means(marker, "size"):
        return "size"
    return "nothing" if before[-1:] in ("", *SEPARATORS) else "other"


@lru_cache(maxsize=1 << 16)
def _fields(text: str) -> list[Span]:
    if is_default_name(text):
        return [Span(0, len(text), "time")]
    found = [Span(*field.span(), field.lastgroup) for field in _FIELDS.finditer(text)]  # type: ignore[arg-type]
    is_sized = (
        words.means(re.split(r"[-_ =]", text[: span.start - 1])[-1] if span.start else "", "size") for span in found
    )
    return [span for span, sized in zip(found, is_sized, strict=True) if not sized or span.end - span.start > 6]
