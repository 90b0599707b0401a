"""What a trainer printed: lines with a step, Hugging Face's dicts, the settings before them and the scores after."""

import re
from itertools import chain, pairwise

from warehouse.ingest import limits
from warehouse.ingest.facts import Facts
from warehouse.ingest.log import Log
from warehouse.ingest.parsing.terminal import Bar, Erasure, Text, pieces, split_logger_prefix
from warehouse.ingest.reader import Reader
from warehouse.ingest.readers.console import dicts, lines, words
from warehouse.ingest.readers.console.banners import Banner, banner
from warehouse.ingest.readers.console.lines import Pair, StepLine
from warehouse.ingest.readers.console.patterns import Patterns
from warehouse.ingest.readers.console.recognition import recognises
from warehouse.ingest.readers.console.run import Run
from warehouse.ingest.readers.console.settings import Settings
from warehouse.ingest.readers.console.timeline import Timeline
from warehouse.ingest.readers.wandb.folder import has_binary_log, wandb_ids
from warehouse.ingest.source import HOLE, Source
from warehouse.ingest.spellings import SEED

_LAST_WORD = re.compile(r"(?<!\S)\S*+\Z")


def read(source: Source, facts: Facts) -> None:
    console = _Console(source, facts)
    for number, line in source.lines(facts.issue):
        if not line:
            continue
        _, hole, text = line.rpartition("\0")
        if hole:
            facts.issue(f"{HOLE}, and only what follows them was read", number)
        if source.line_patterns and console.take_described(number, text):
            continue
        for piece, following in pairwise(chain(pieces(text), [None])):
            if piece is not None:
                console.take(number, piece, is_unfinished=source.ends_mid_line and following is None)
    console.finish()


def _states_results(prefix: str, message: str) -> bool:
    return lines.step_line(prefix, message) is not None or bool(lines.closing_scores(message))


class _Console:
    def __init__(self, source: Source, facts: Facts) -> None:
        self._source, self._facts = source, facts
        self._settings = Settings(facts)
        self._run = self._new_run(Timeline())
        self._has_started = False
        self._patterns = Patterns(source.line_patterns)
        # A line such as `Epoch 3/10` gives its step to the results below it, and its epoch to the steps below it.
        self._heading: StepLine | None = None
        self._epoch: int | None = None
        self._may_hold_several_runs = not any(map(SEED.search, source.path.split("/")[-3:]))
        self._banner: Banner | None = None
        self._named: list[tuple[Log, str]] = []
        # Scores before the first step are final ones only if no step ever follows.
        self._early_scores: list[tuple[int, dict[str, float]]] = []

    def take_described(self, line: int, text: str) -> bool:
        """Read a line by the user's patterns, and say whether any matched it."""
        if self._source.ends_mid_line and self._patterns.values_in(text):
            self._report_unfinished(line)
            text = _LAST_WORD.sub("", text)
        found = self._patterns.values_in(text)
        for values in found:
            step, seed = values.pop("step", None), values.pop("seed", None)
            if step is not None and not (step % 1 == 0 and abs(step) < limits.STEP):
                self._facts.issue(f"{step:g} is not a whole step, so this line was left out", line)
                continue
            self._start_step(line, None if seed is None or seed % 1 else int(seed))
            if step is None:
                self._run.add_at_last_step(line, values)
            else:
                pairs = [Pair(*item) for item in values.items()]
                self._run.add_step_line(line, StepLine(int(step), None, pairs, outer=values.get("epoch")))
        return bool(found)

    def take(self, line: int, piece: Bar | Erasure | Text, is_unfinished: bool) -> None:
        if isinstance(piece, Bar):
            self._run.timeline.add_bar(piece)
        elif isinstance(piece, Erasure):
            self._run.timeline.add_erasure()
        elif not self._settings.take_config(line, piece):
            prefix, message = split_logger_prefix(piece.text)
            if dicts.is_trainer_dict(message):
                self._take_dict(line, message)
            else:
                self._take_message(line, prefix, self._whole_part(line, prefix, message) if is_unfinished else message)

    def finish(self) -> None:
        self._start_if_only_scored()
        if not self._has_started:
            self._start_step()
            self._facts.issue("it holds no training step yet")
        # One name for all the runs says less than the file's own.
        if len({name for _, name in self._named}) > 1:
            for log, name in self._named:
                log.arm = name or None
        for pattern in self._patterns.unmatched():
            self._facts.issue(
                f"no line matches the [[lines]] pattern {pattern!r}",
                remedy="Correct the pattern, or narrow its path to the logs that have such lines.",
            )
        self._end_run()

    def _take_dict(self, line: int, message: str) -> None:
        with_step, values = dicts.trainer_dict(message)
        self._start_step()
        self._heading = None
        if with_step:
            self._run.add_step_line(line, with_step)
            return
        if not values:
            self._facts.issue("the dict printed here is cut or mixed with other output", line)
        self._run.timeline.add_dict(line, message, values)
        self._run.forget_closing_lines()

    def _take_message(self, line: int, prefix: str, message: str) -> None:
        if self._may_hold_several_runs and (start := banner(message)) and not _states_results(prefix, message):
            self._take_banner(line, start)
        elif not words.may_hold_results(prefix + message):
            self._settings.take(line, message)
        elif found := dicts.dict_after_step(prefix, message) or lines.step_line(prefix, message):
            self._take_step_line(line, found)
        elif self._heading and (pairs := lines.scores_under_heading(prefix, message)):
            self._start_step()
            self._run.add_step_line(line, self._heading._replace(pairs=pairs))
        elif (scores := lines.closing_scores(message)) and self._has_started:
            self._run.add_closing_line(line, scores)
        else:
            self._settings.take(line, message)
            if lines.are_evaluation_scores(scores):
                self._early_scores.append((line, scores))

    def _take_banner(self, line: int, start: Banner) -> None:
        """What was printed under another banner was another run."""
        if self._banner not in (None, start):
            self._start_if_only_scored()
            if self._has_started:
                self._next_run()
            self._settings, self._heading, self._epoch = Settings(self._facts), None, None
        self._banner = start
        self._settings.take(line, f"seed:{start.seed}")

    def _start_if_only_scored(self) -> None:
        if not self._has_started and self._early_scores:
            self._start_step()
            for line, scores in self._early_scores:
                self._run.add_closing_line(line, scores)
        self._early_scores = []

    def _take_step_line(self, line: int, found: StepLine) -> None:
        if not found.pairs:
            if found.seed is not None:
                self._settings.take(line, f"seed:{found.seed}")
            self._heading = found
            self._epoch = found.step if found.counter == "epoch" else self._epoch
        elif self._run.takes(found):
            self._start_step(line, found.seed)
            self._heading = None
            self._run.add_step_line(line, found._replace(outer=self._epoch) if found.outer is None else found)

    def _whole_part(self, line: int, prefix: str, message: str) -> str:
        """A line with no line ending may stop inside a number."""
        if message.endswith("}"):
            return message
        if (
            lines.step_line(prefix, message)
            or lines.closing_scores(message)
            or lines.scores_under_heading(prefix, message)
        ):
            self._report_unfinished(line)
        return _LAST_WORD.sub("", message).rstrip()

    def _report_unfinished(self, line: int) -> None:
        self._facts.issue(
            "the last line has no line ending, so its last number may be cut and was left out",
            line,
            "Ingest again once the line is finished, or end the file with a newline.",
        )

    def _start_step(self, line: int = 0, seed: int | None = None) -> None:
        """Settle which run the settings printed since the last step belong to. A line may name its own seed."""
        if seed is not None:
            self._settings.take(line, f"seed:{seed}")
        if self._has_started and self._settings.is_another_run(self._run.log):
            self._next_run()
        if not self._has_started:
            if self._banner:
                self._named.append((self._run.log, self._banner.name))
            self._settings.add_to(self._run.log)
        self._run.log.planned_steps = self._settings.planned_steps or self._run.log.planned_steps
        self._run.logging_steps = self._run.logging_steps or self._settings.logging_steps
        self._settings, self._has_started = Settings(self._facts), True

    def _next_run(self) -> None:
        timeline = self._run.timeline.split()
        self._end_run()
        self._run, self._has_started = self._new_run(timeline), False

    def _new_run(self, timeline: Timeline) -> Run:
        key = str(len(self._facts.logs) + 1) if self._facts.logs else ""
        log = Log("console", key=key, is_append_order=True, wandb_ids=wandb_ids(self._source.path))
        return Run(self._facts.add_log(log), self._facts, timeline)

    def _end_run(self) -> None:
        self._run.finish(may_guess_steps=not has_binary_log(self._source))


READER = Reader("console", recognises, read, order=70, is_append_only=True)
