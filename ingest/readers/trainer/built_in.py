"""The files that a built-in layout calls a config, generations, or nothing to read."""

from typing import Any

from warehouse.ingest.reader import Facts, Log, Reader, Source
from warehouse.ingest.readers.samples.fields import text_of
from warehouse.ingest.readers.samples.landing import Writer, land_file, no_key
from warehouse.ingest.readers.samples.records import Record, converted, json_lines
from warehouse.ingest.readers.samples.sample import Part, Sample
from warehouse.ingest.readers.trainer import config


def recognises(source: Source) -> bool:
    return "trainer" in source.layout and source.layout.get("kind") in ("skip", "config", "generations")


def read(source: Source, facts: Facts) -> None:
    if source.layout["kind"] == "generations":
        _land_generations(source, facts)
    elif source.layout["kind"] == "config":
        facts.load["format"] = config.READER.format
        config.read(source, facts)
    else:
        facts.load["format"] = f"{source.layout['trainer']}_side_file"


def _land_generations(source: Source, facts: Facts) -> None:
    """A line is a generation. A file may hold only part of a step, so its mean is no point of a curve."""
    layout, holes = source.layout, source.layout["holes"]
    step = int(holes["step"])

    def convert(line: int, row: Record) -> list[Sample]:
        prompt, response, question, group, task = (
            text_of(row[layout[role][0]]) if role in layout else None
            for role in ("prompt", "response", "question", "group", "task")
        )
        part = Part("train", step, "train") if group else Part(task or holes.get("task"), step)
        question = question or (None if prompt else f"{step}/{group}")
        scores = {name: _total(row[name]) for name in layout["value"]}
        return [Sample(line, part, scores, prompt, response, None, question, group)]

    samples = converted(json_lines(source, facts), convert, facts)
    land_file(facts, Log("samples", first_step=step, last_step=step), samples, Writer(no_key, no_key))


def _total(score: Any) -> Any:
    """A reward may be given token by token."""
    return sum(score) if isinstance(score, list) else score


READER = Reader("generations", recognises, read, order=0)
