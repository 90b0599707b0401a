"""What a trainer printed: verl's and plain step lines, Hugging Face's dicts, settings before them and scores after."""

import re
from itertools import chain, pairwise

from warehouse.ingest.facts import Facts
from warehouse.ingest.log import Log
from warehouse.ingest.parsing.terminal import Bar, Erasure, Text, pieces, split_logger_prefix
from warehouse.ingest.reader import Reader
from warehouse.ingest.readers.console import lines
from warehouse.ingest.readers.console.recognition import recognises
from warehouse.ingest.readers.console.run import Run
from warehouse.ingest.readers.console.settings import Settings
from warehouse.ingest.readers.console.timeline import Timeline
from warehouse.ingest.readers.wandb.folder import has_binary_log, wandb_ids
from warehouse.ingest.source import HOLE, Source

_LAST_WORD = re.compile(r"(?<!\S)\S*+\Z")


def read(source: Source, facts: Facts) -> None:
    console = _Console(source, facts)
    for number, line in source.lines(facts.issue):
        _, hole, text = line.rpartition("\0")
        if hole:
            facts.issue(f"{HOLE}, and only what follows them was read", number)
        for piece, following in pairwise(chain(pieces(text), [None])):
            if piece is not None:
                console.take(number, piece, is_unfinished=source.ends_mid_line and following is None)
    console.finish()


class _Console:
    def __init__(self, source: Source, facts: Facts) -> None:
        self._source, self._facts = source, facts
        self._settings = Settings(facts)
        self._run = self._new_run(Timeline())
        self._has_started = False

    def take(self, line: int, piece: Bar | Erasure | Text, is_unfinished: bool) -> None:
        if isinstance(piece, Bar):
            self._run.timeline.add_bar(piece)
        elif isinstance(piece, Erasure):
            self._run.timeline.add_erasure()
        elif not self._settings.take_config(line, piece):
            prefix, message = split_logger_prefix(piece.text)
            if lines.is_trainer_dict(message):
                self._take_dict(line, message)
            else:
                self._take_message(line, prefix, self._whole_part(line, prefix, message) if is_unfinished else message)

    def finish(self) -> None:
        if not self._has_started:
            self._start_step()
            self._facts.issue("it holds no training step yet")
        self._end_run()

    def _take_dict(self, line: int, message: str) -> None:
        with_step, values = lines.trainer_dict(message)
        self._start_step()
        if with_step:
            self._run.add_step_line(line, with_step)
            return
        if not values:
            self._facts.issue("the dict printed here is cut or mixed with other output", line)
        self._run.timeline.add_dict(line, message, values)
        self._run.forget_closing_lines()

    def _take_message(self, line: int, prefix: str, message: str) -> None:
        if found := lines.step_line(prefix, message):
            self._start_step()
            self._run.add_step_line(line, found)
        elif self._has_started and (scores := lines.labelled_scores(message)):
            self._run.add_closing_line(line, scores)
        else:
            self._settings.take(line, message)

    def _whole_part(self, line: int, prefix: str, message: str) -> str:
        """A line with no line ending may stop inside a number."""
        if message.endswith("}"):
            return message
        if lines.step_line(prefix, message) or lines.labelled_scores(message):
            self._facts.issue(
                "the last line has no line ending, so its last number may be cut and was left out",
                line,
                "Ingest again once the line is finished, or end the file with a newline.",
            )
        return _LAST_WORD.sub("", message).rstrip()

    def _start_step(self) -> None:
        """Settle which run the settings printed since the last step belong to."""
        if self._has_started and self._settings.is_another_run(self._run.log):
            timeline = self._run.timeline.split()
            self._end_run()
            self._run, self._has_started = self._new_run(timeline), False
        if not self._has_started:
            self._settings.add_to(self._run.log)
        self._run.log.planned_steps = self._settings.planned_steps or self._run.log.planned_steps
        self._run.logging_steps = self._run.logging_steps or self._settings.logging_steps
        self._settings, self._has_started = Settings(self._facts), True

    def _new_run(self, timeline: Timeline) -> Run:
        key = str(len(self._facts.logs) + 1) if self._facts.logs else ""
        log = Log("console", key=key, is_append_order=True, wandb_ids=wandb_ids(self._source.path))
        return Run(self._facts.add_log(log), self._facts, timeline)

    def _end_run(self) -> None:
        self._run.finish(may_guess_steps=not has_binary_log(self._source))


READER = Reader("console", recognises, read, order=70, is_append_only=True)
