"""Under `--watch`, adds a large log's new lines to its load, and parses and writes little else.

The ordinary reader is given an excerpt: the head, the last line that had landed, and the new lines. Those only continue
the load if the excerpt is read just as the file was. In any doubt the whole file is read, as it is once it has doubled
or gone quiet.
"""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import xxhash

from warehouse.ingest.files.remote import is_url
from warehouse.ingest.jobs.history import growing_keys, growth_marks
from warehouse.ingest.jobs.job import Job, Landing
from warehouse.ingest.lake.manifest import Load
from warehouse.ingest.lake.points import LoadPoints
from warehouse.ingest.lake.reading import Reading, is_sound
from warehouse.ingest.lake.schema import TABLES, Row, from_rows
from warehouse.ingest.lake.series import Block
from warehouse.ingest.source import HEAD_BYTES, Source

# A smaller file is read whole as quickly. New lines are held in memory.
_LEAST_BYTES, _MOST_NEW_BYTES = 4 * HEAD_BYTES, 64 * HEAD_BYTES


def land_new_lines(job: Job, source: Source, land: Callable[[Job], Landing]) -> Landing | None:
    """The earlier load, continued. None if the whole file must be read."""
    earlier = job.earlier
    if not earlier or not _may_continue(job, earlier, source) or not (parts := _excerpt(source, earlier["size"])):
        return None
    digest, prefix_digest, size = source.digest()
    if (prefix_digest, size) != (earlier["hash"], source.size):
        return None
    with tempfile.TemporaryDirectory() as scratch, open(f"{scratch}/excerpt", "wb") as file:
        entry = replace(job.entry, size=file.write(b"".join(parts)), fetched_to=file.name)
        file.flush()
        excerpt = land(replace(job, entry=entry, lake=Path(scratch), history=(), read_like=earlier))
    old, new = Reading(job.lake, earlier), Reading(job.lake, {**excerpt.load, "files": []}, excerpt.tables)
    series, seam = old.rows("series", *TABLES["series"].names), parts[0].count(b"\n") + 1
    if not _is_read_alike(old, new) or not (added := _continue(series, _rows(new, "series"), excerpt.points, seam)):
        return None
    tables = {"series": from_rows("series", series)}
    load: Load = {**earlier, "size": size, "stamp": job.stamp, "hash": digest, "replaces": []}
    load["rows"] += sum(each.values.size for each in added)
    load["files"] = [file for file in earlier["files"] if file["table"] != "series"]
    load["growing"] = growth_marks(earlier, source, growing_keys(old, Reading(job.lake, load, tables)))
    load.setdefault("size_read_whole", earlier["size"])
    return Landing(load, tables, ("grew",), points=added)


def _may_continue(job: Job, earlier: Load, source: Source) -> bool:
    is_log = earlier["format"] in ("jsonl", "table") and "reading" in earlier and "is_partial" not in earlier
    return (
        is_log
        and _LEAST_BYTES <= earlier["size"] < source.size < 2 * earlier.get("size_read_whole", earlier["size"])
        and all(is_sound(job.lake, file) for file in earlier["files"] if file["table"] == "series")
        and earlier["stamp"].partition("#")[2] == job.stamp.partition("#")[2]
        and not (job.is_read_differently or is_url(source.path) or source.compression)
    )


def _excerpt(source: Source, old_size: int) -> tuple[bytes, bytes, bytes] | None:
    """The head, the last old line and the new lines, if all are whole."""
    with source.access.open() as file:
        head = file.read(2 * HEAD_BYTES)
        head = head[: head.find(b"\n", HEAD_BYTES) + 1]
        file.seek(old_size - HEAD_BYTES)
        old_lines = file.read(HEAD_BYTES)
        last = old_lines[old_lines.rfind(b"\n", 0, -1) + 1 :]
        parts = head, last, file.read(min(source.size - old_size, _MOST_NEW_BYTES))
    is_whole = all(part.endswith(b"\n") for part in parts) and old_size + len(parts[2]) == source.size
    return parts if is_whole else None


def _rows(reading: Reading, table: str) -> list[Row]:
    return reading.rows(table, *TABLES[table].names[1:])


def _is_read_alike(old: Reading, new: Reading) -> bool:
    """The same layout gave the same runs and settings, no new problem, and nothing but points."""
    old_issues = _rows(old, "issues")
    return (
        new.load["format"] == old.load["format"]
        and new.load.get("reading", {}).get("layout") == old.load["reading"]["layout"]
        and new.tables.keys() <= {"logs", "config", "issues", "series", "cells"}
        and all(_rows(new, table) == _rows(old, table) for table in ("logs", "config"))
        and all(issue in old_issues for issue in _rows(new, "issues"))
    )


def _continue(old: list[Row], new: list[Row], points: list[LoadPoints], seam: int) -> list[LoadPoints] | None:
    """Extends the `old` series by the excerpt's points after the line `seam`, and returns those points.

    None unless the seam has the points that had landed last, and every later one carries a series on to a later step.
    """
    if not old or any(row["clock"] for row in (*old, *new)):
        return None
    latest = {_name(row): row for row in sorted(old, key=lambda row: row["last_line"])}
    last_line = max(row["last_line"] for row in old)
    landed = {
        name: (row["last_step"], row["last_value"]) for name, row in latest.items() if row["last_line"] == last_line
    }
    added, names = [], {row["series_number"]: _name(row) for row in new}
    for each in chain(*points):
        name, is_new = names[each.number], each.lines > seam
        for point in zip(*(column[each.lines == seam].tolist() for column in (each.steps, each.values)), strict=True):
            # As text, one NaN equals another.
            if repr(point) != repr(landed.pop(name, None)):
                return None
        if is_new.any():
            block = Block([name[1]], each.lines + last_line - seam, each.steps, [each.values]).at(is_new)
            row = latest.pop(name, None)
            if row is None or row["last_step"] is None or block.steps[0] <= row["last_step"]:
                return None
            added.append(LoadPoints(row["load_id"], [(row["key_code"], row["series_number"])], [block]))
            row |= _extended(row, added[-1])
    return None if landed else added


def _name(series: Row) -> tuple[int, str, str | None]:
    return series["log_number"], series["key"], series["field"]


def _extended(series: Row, points: LoadPoints) -> Row:
    more = {name: cell for name, (cell,) in points.described().items()}
    maxima = series["max_value"], more["max_value"]
    return {
        **{name: series[name] + more[name] for name in ("n_points", "n_steps", "n_repeated_steps")},
        **{name: more[name] for name in ("last_line", "last_step", "last_value")},
        "max_value": None if None in maxima else max(maxima),
        "steps_digest": xxhash.xxh3_64_intdigest(b"%d %d" % (series["steps_digest"], more["steps_digest"])) >> 1,
    }
