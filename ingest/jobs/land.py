"""The work on one source: recognise it, read it, write its bulk data. It runs in any process, and commits nothing."""

import tempfile
from dataclasses import replace

import numpy as np

from warehouse.ingest import limits
from warehouse.ingest.errors import NO_ROOM, StoreError, UnreadableError, write_failure
from warehouse.ingest.facts import Facts
from warehouse.ingest.jobs.appends import land_new_lines
from warehouse.ingest.jobs.history import growing_keys, growth_marks, with_history
from warehouse.ingest.jobs.job import READERS_VERSION, ChangeKind, Job, Landing
from warehouse.ingest.jobs.moves import start_of
from warehouse.ingest.lake.files import LakeFiles
from warehouse.ingest.lake.manifest import Load
from warehouse.ingest.lake.reading import NOT_COUNTED, Reading
from warehouse.ingest.lake.secrets import redact
from warehouse.ingest.layouts import built_in
from warehouse.ingest.layouts.layout import Layout, digest_of
from warehouse.ingest.parsing.garbled import report_garbled_names
from warehouse.ingest.reader import Reader
from warehouse.ingest.readers.registry import recognise
from warehouse.ingest.source import Source

_NO_FORMAT = "it is in no format that warehouse reads; `warehouse guide` lists them"
# glibc gives large blocks back to the system, and pays to have them again, until it has seen a larger one freed.
bytes(30 * limits.MIB)


@np.errstate(all="ignore")  # NaN and infinity are data here.
def land(job: Job) -> Landing:
    files = LakeFiles(job.lake)
    reader = None
    prefix_size = job.earlier["size"] if job.earlier else 0
    try:
        with Source(job.entry, layout=job.layout, is_preview=job.is_preview, prefix_size=prefix_size) as source:
            if quick := _if_only_touched(job, source) or (job.is_watched and land_new_lines(job, source, land)):
                return quick
            try:
                source.layout = built_in.under(job.layout, source.shared(built_in.layout_for))
                reader = recognise(source)
                landing = _read(job, source, reader, files) if reader else _unrecognised(job, source)
                if source.access.missed:
                    landing.load["awaits"] = sorted(source.access.missed)
                return landing
            except (UnreadableError, ValueError) as error:
                if source.size >= prefix_size:
                    raise
                return _cut(job, files, f"it has become shorter, and now {_cause(error)}")
    except BaseException as error:
        files.discard()
        if not isinstance(error, Exception) or isinstance(error, StoreError):
            raise
        if isinstance(error, OSError) and error.strerror in NO_ROOM:
            raise write_failure(error, tempfile.gettempdir()) from None
        if isinstance(error, FileNotFoundError) and error.filename == job.entry.path and not job.entry.is_named:
            # A trainer deleted it after it was listed, as they do old checkpoints.
            return Landing(job.load(status="skipped", cause=None))
        return Landing(job.load(status="failed", format=reader and reader.format, cause=_cause(error)))


def _if_only_touched(job: Job, source: Source) -> Landing | None:
    """The earlier load with a new stamp, if reading the source again would add nothing."""
    earlier = job.earlier or job.removed
    if earlier is None or source.is_folder or job.entry.has_journal or earlier["size"] != source.size:
        return None
    if earlier["stamp"].partition("#")[2] != job.stamp.partition("#")[2] or job.wants_missing_text:
        return None
    if job.is_read_differently or "size_read_whole" in earlier:
        # Reading it again would bring back the runs that were removed from it.
        if not Reading(job.lake, earlier).is_partial():
            return None
        earlier = {**earlier, "is_partial": True, "readers_version": READERS_VERSION}
        earlier.pop("size_read_whole", None)
    return _as_before(job, earlier) if source.digest()[0] == earlier["hash"] else None


def _as_before(job: Job, earlier: Load) -> Landing:
    load: Load = {**earlier, "stamp": job.stamp}
    load.pop("is_moved", None)
    if job.has_new_sibling:
        load.pop("awaits", None)
    return Landing(load)


def _read(job: Job, source: Source, reader: Reader, files: LakeFiles) -> Landing:
    facts = Facts(job.load_id, files, job.keeps_text, job.is_preview)
    source.earlier_layout = _earlier_layout(job, source.layout)
    reader.read(source, facts)
    report_garbled_names(source, facts)
    if source.damage:
        facts.issue(f"the archive is cut or damaged, and only its start was read ({source.damage})")
    # Points that are to be compared with earlier ones are read back from the lake, as those are.
    is_plain = not (job.earlier or job.read_like or facts.n_issues or files.n_rows)
    tables = facts.finish(writes_points=job.earlier is not None, leaves_columns=is_plain)
    digest, _, size = (None, None, source.size) if job.is_preview else source.digest()
    load = job.load(format=reader.format, hash=digest, size=size, is_append_only=reader.is_append_only)
    load.update(facts.load)  # type: ignore[typeddict-item]
    if "depth" in source.layout:
        load["depth"] = source.layout["depth"]
    if "reading" in load and (trainers := source.shared(built_in.layout_for)):
        load["built_in"] = trainers
    small = (rows["load_id"] for name, rows in (tables | facts.columns).items() if name not in NOT_COUNTED)
    load["rows"] = facts.n_bulk_rows or sum(map(len, small))
    load["files"], load["n_issues"] = files.close(), facts.n_issues
    if facts.has_text is not None:
        load["has_text"] = facts.has_text
    if not source.is_folder:
        load["start"] = start_of(source.head)
    if source.content_hash:
        load["content_hash"] = source.content_hash
    if not job.earlier:
        return Landing(load, tables, ("new",), points=facts.points, columns=facts.columns)
    reading, known = Reading(job.lake, load, tables), _change_in_bytes(job, source)
    if job.is_watched:
        keys = set() if known == "read_again" else growing_keys(Reading(job.lake, job.earlier), reading)
        load["growing"] = growth_marks(job.earlier, source, keys)
    landing = with_history(job, source, reading, known)
    if landing is None:
        return _cut(job, files, "it has lost rows that had landed, and has no new ones")
    return replace(landing, changes=("moved",)) if job.is_moved else landing


def _earlier_layout(job: Job, stated: Layout) -> Layout | None:
    reading = like.get("reading", {}) if (like := job.earlier or job.read_like) else {}
    is_alike = "family" in reading and reading["stated"] == digest_of(stated) and not job.is_for_newer_readers
    return reading["layout"] | {"family": reading["family"]} if is_alike else None


def _change_in_bytes(job: Job, source: Source) -> ChangeKind | None:
    """What has happened to a source that still starts with all that was last read from it. None for any other."""
    earlier = job.earlier
    assert earlier is not None
    if source.is_folder or job.entry.has_journal or not earlier["size"]:
        # Their bytes are not all of their content.
        return "read_again" if earlier["stamp"].partition("#")[0] == job.entry.stamp else None
    if source.size < earlier["size"] or source.digest()[1] != earlier["hash"]:
        return None
    return "grew" if source.size > earlier["size"] else "read_again"


def _cut(job: Job, files: LakeFiles, cause: str) -> Landing:
    """A warning in place of the source's rows. It stands until the source changes again."""
    files.discard()
    facts = Facts(job.load_id, files)
    facts.issue(
        f"{cause}, so the store keeps what it had",
        remedy="If the file is right as it is, run `warehouse remove` on its path, and ingest it again.",
    )
    return Landing(job.load(status="skipped", n_issues=1), facts.finish(), ("cut",))


def _unrecognised(job: Job, source: Source) -> Landing:
    if source.damage:
        raise UnreadableError(f"the archive is damaged ({source.damage})")
    is_empty = not source.is_folder and not (source.head_text.strip() if source.encoding else source.head)
    if job.earlier and _change_in_bytes(job, source) == "read_again":
        if job.is_moved:
            return _as_before(job, job.earlier)
        # The file is as it was, so the readers or the settings have changed their mind about it.
        landing = _unrecognised(replace(job, history=(), entry=replace(job.entry, is_named=False)), source)
        return Landing({**landing.load, "replaces": [job.earlier["load_id"]]}, changes=("no_longer_read",))
    if source.is_folder:
        return Landing(job.load(status="skipped", cause=None))
    cause = "it is empty" if is_empty else redact(source.obstacle or "it is not a recognised log")
    remedy = source.remedy and redact(source.remedy)
    if job.earlier or (job.entry.is_named and not is_empty):
        cause = cause if is_empty or source.obstacle else _NO_FORMAT
        if remedy and not job.earlier:
            return Landing(job.load(status="failed", cause=cause, remedy=remedy))
        raise UnreadableError(cause)
    load = job.load(status="skipped", cause=None if job.entry.is_quiet else cause)
    if source.obstacle:
        load["has_obstacle"], load["remedy"] = True, remedy
    return Landing(load)


def _cause(error: Exception) -> str:
    if isinstance(error, UnreadableError):
        cause = str(error)
    elif isinstance(error, OSError) and error.strerror:
        cause = error.strerror
    elif isinstance(error, MemoryError):
        cause = "there is not enough memory to read it"
    elif isinstance(error, RecursionError):
        cause = "it is nested too deeply"
    else:
        cause = f"it is not laid out as its format should be ({type(error).__name__}: {str(error)[:200]})"
    return redact(cause).encode(errors="replace").decode()
