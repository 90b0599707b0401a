"""Lines that say what is being run: its settings, and banners such as `=== ppo, seed 1 ===`."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from warehouse.ingest.layouts.words import means
from warehouse.ingest.parsing import python_literal
from warehouse.ingest.parsing.numbers import from_text
from warehouse.ingest.parsing.terminal import Text
from warehouse.ingest.readers.console import dicts, words
from warehouse.ingest.readers.console.families import LOOKALIKE

RUN_KEYS = ("run_name", "exp_name", "experiment_name", "trainer.experiment_name")
# A banner's words are kept under one of these and its spelling, which tells one kind of banner from another.
BANNER, SEEDS_BANNER = "banner ", "banner with seed "
# The seed of a line such as `Using seed 1`, which may be a library's. It counts only if no other is printed.
LOOSE_SEED = f"{BANNER}seed"
# The number in `Trial 2`, `Fold 2` or `Run 2`.
TRIAL = "{trial}"

_RULE = "-=#*~>─━═"
_OPENING = re.compile(
    rf"\s*+(?:[{_RULE}]{{2,}}+ *+|[+$]++ |\[?\d++/\d++\]?:? |(?:{'|'.join(words.OPENING)})(?::? |:$))*+", re.IGNORECASE
)
_SETTING = re.compile(r"([A-Za-z][\w.]{0,80}+)(?:=| ++= |: *+)(?![{\[(<])([^\s,:=|]{1,500}+(?:(?: [a-z]++){1,3}$)?)")
_SETTINGS = re.compile(rf"(?:{_SETTING.pattern}[ ,|]*+)++")
_OBJECT = re.compile(r"\w*(?:Namespace|Config|Args|Arguments)\(")
_ARGUMENT = re.compile(r" (?:--|\+*+(?=[\w.]++=))([a-z][\w.-]{0,80}+)[ =](?!--)(\S{1,500}+)")
_FILE = re.compile(r"/|\.(?:json|ya?ml|py|toml)$")
_STEPS = re.compile(r"(?:Total (?:training|optimization) steps ?[:=]|(logging_steps)['\"]?[ =:]) ?(\d[\d,.]{0,15})\b")
_SEED = re.compile(r"((?i:\bseed(?: set)?(?: to)?[ _:=#]*+|[-_/]seed[_=]?)|[-_]s)(\d{1,10})(?![\d.,]*\d|[A-Za-z])")
_NUMBERED = re.compile(r"([-_])(\d{1,4})$")
_OF_SCORES = re.compile(r"[-=#*> ]*+(evaluating|(?:\w++ )?results? (?:for|of))\b(.*)", re.IGNORECASE)
_NO_RUN = re.compile(
    r"(?<![\w-])(?:eval|test|result|summar|done|finish|complet|skip|sampl|split|sav|load|resum)[a-z]*+(?![\w-])"
    r"|(?:data|dataset|eval|env|shuffle).seed|\{|\.py\b",
    re.IGNORECASE,
)
_COUNT_OR_CLOCK = re.compile(r"\d++ ?/ ?\d++|[\d-]*+[ T]?\d++:\d\d[\d:.]*+|\d\d:\d\d[\d:.]*+")
_WORD = re.compile(r"\+?\w(?:[\w.+=/-]*\w)?\+*")
_OF_A_JOB = ("measured", "remark")
_LONGEST_BANNER, _MOST_LOOSE_WORDS = 160, 2
_VERL_CONFIG = re.compile(r"\{'(?:actor_rollout_ref|actor|algorithm|checkpoint|data)': \{'[^}]*+$")
_CONTINUATION = re.compile(r" ++['\"{\[(\d-]| {2,}+(?:None|True|False)")


class Heading(NamedTuple):
    """`config` is a whole config, all of which is kept."""

    line: int
    names: dict[str, str]
    config: Mapping[str, Any] = {}


def is_setting(key: str) -> bool:
    """A value that differs between seeds would split their arm, so a name must be known to be a setting."""
    is_worded = means(key, "printed_setting") and not means(key, "measured") and not key.startswith((BANNER, "{"))
    return is_worded or key in ("output_dir", "model_name_or_path", "base_model", *RUN_KEYS) or words.names_an_arm(key)


def names_in(message: str, has_results: bool) -> dict[str, str]:
    opening = _OPENING.match(message)
    assert opening is not None
    is_opened, names = bool(opening[0].strip()), {}
    for key, text in _settings(message[opening.end() :].rstrip(f"{_RULE}. "), is_opened).items():
        # `dim: int` and `lr = 0.1` may be printed code. A file, such as `config=runs/7.yaml`, is no arm.
        is_code = " = " in message or (message[0].isspace() and (LOOKALIKE.match(message) or from_text(text) is None))
        if not (_FILE.search(text) if words.names_an_arm(key) else is_code or " " in text):
            names[key] = text
    may_be_a_banner = (is_opened or "eed" in message.lower() or "_s" in message or "-s" in message) and not has_results
    if may_be_a_banner and len(message) < _LONGEST_BANNER and not _NO_RUN.search(message):
        names |= _banner(opening[0].strip(), message[opening.end() :], names)
    if "steps" in message and (steps := _STEPS.search(message)):
        names[steps[1] or "planned_steps"] = steps[2].replace(",", "")
    return names


def _settings(text: str, is_opened: bool) -> dict[str, str]:
    if _OBJECT.match(text):
        with suppress(ValueError, AttributeError):
            return {key: str(value) for key, value in python_literal.loads(_OBJECT.sub("Namespace(", text)).items()}
    if is_opened and dicts.START.match(text):
        return dicts.entries_in(text)
    if _SETTINGS.fullmatch(text):
        return {key.lower(): value for key, value in _SETTING.findall(text)}
    is_command = is_opened and (".py " in text or " --" in text)
    return {key.replace("-", "_"): value for key, value in _ARGUMENT.findall(text)} if is_command else {}


def _banner(opening: str, text: str, settings: dict[str, str]) -> dict[str, str]:
    """Its seed and its words, less its clock, its job's id and what the settings already have as the arm."""
    is_markdown = opening.startswith("#") and " " not in text
    seed = _SEED.search(text) or (_NUMBERED.search(text) if is_markdown else None)
    if not (seed or opening):
        return {}
    found = _WORD.findall(_COUNT_OR_CLOCK.sub(" ", f"{text[: seed.start()]} {text[seed.end() :]}" if seed else text))
    stated = {word for key in filter(words.names_an_arm, settings) for word in (key, *settings[key].lower().split())}
    keys = ((word, word.lower().partition("=")) for word in found)
    own = " ".join(word for word, (key, mark, _) in keys if not (key in stated or (mark and means(key, *_OF_A_JOB))))
    own, drawn = own.removesuffix(" with"), re.sub(r"\d", "", opening[:2])
    if not seed:
        return {BANNER + drawn: own} if own and own.lower() not in words.OPENING else {}
    if opening or not text[: seed.start()].strip():
        return {"seed": str(int(seed[2])), SEEDS_BANNER + drawn + seed[1]: own}
    return {LOOSE_SEED: str(int(seed[2])), BANNER + seed[1]: own} if len(found) <= _MOST_LOOSE_WORDS else {}


def names_of_scores(message: str) -> dict[str, str]:
    """Of the run whose scores follow a line such as `Results for ppo, seed 1`."""
    names = _banner(found[1], found[2], {}) if (found := _OF_SCORES.match(message)) else {}
    return {"arm" if key.startswith(BANNER) else key: text for key, text in names.items() if text and "seed" in names}


class PrintedConfig:
    """verl's config, which `pprint` spreads over hundreds of lines."""

    def __init__(self, report: Callable[..., None]) -> None:
        self._report = report
        self._lines: list[str] = []
        self._line, self._process, self._depth, self._length = 0, "", 0, 0

    def take(self, line: int, piece: Text) -> bool:
        if _VERL_CONFIG.match(piece.text):
            self._lines, self._line, self._process, self._depth, self._length = [], line, piece.process, 0, 0
        elif not (self._lines and piece.process == self._process and _CONTINUATION.match(piece.text)):
            return False
        self._lines.append(piece.text.strip())
        self._depth += python_literal.open_brackets(piece.text)
        self._length += len(self._lines[-1])
        return True

    def headings(self, is_at_the_end: bool = False) -> Iterator[Heading]:
        """The config, once its last line has been taken."""
        if not self._lines or not (is_at_the_end or self._depth <= 0 or self._length > python_literal.LONGEST):
            return
        text, self._lines = "\n".join(self._lines), []
        try:
            config = python_literal.loads(text)
        except ValueError:
            cause = "the config printed here is cut or mixed with other output, and was left out"
            self._report(cause, self._line, "Ingest the run's .hydra or wandb folder too.")
            return
        if isinstance(config, dict) and isinstance(trainer := config.get("trainer"), dict):
            yield Heading(self._line, {RUN_KEYS[-1]: str(trainer.get("experiment_name"))}, config)
