"""The work on one source: recognise it, read it, write its bulk data. It runs in any process, and commits nothing."""

import tempfile

from warehouse.ingest.errors import NO_ROOM, StoreError, UnreadableError, write_failure
from warehouse.ingest.facts import Facts
from warehouse.ingest.jobs.job import Job, Landing
from warehouse.ingest.lake.files import LakeFiles
from warehouse.ingest.lake.secrets import redact
from warehouse.ingest.reader import Reader
from warehouse.ingest.readers.registry import recognise
from warehouse.ingest.source import Source


def land(job: Job) -> Landing:
    files = LakeFiles(job.lake)
    reader = None
    prefix_size = job.earlier["size"] if job.earlier else 0
    try:
        with Source(job.entry, columns=job.columns, is_preview=job.is_preview, prefix_size=prefix_size) as source:
            if _is_only_touched(job, source):
                assert job.earlier is not None
                return Landing({**job.earlier, "stamp": job.stamp})
            reader = recognise(source)
            return _read(job, source, reader, files) if reader else _unrecognised(job, source)
    except BaseException as error:
        files.discard()
        if not isinstance(error, Exception) or isinstance(error, StoreError):
            raise
        if isinstance(error, OSError) and error.strerror in NO_ROOM:
            raise write_failure(error, tempfile.gettempdir()) from None
        if isinstance(error, FileNotFoundError) and error.filename == job.entry.path and not job.entry.is_named:
            # A trainer deleted it after it was listed, as they do old checkpoints.
            return Landing(job.load(status="skipped", cause=None))
        cause = redact(_cause(error)).encode(errors="replace").decode()
        return Landing(job.load(status="failed", format=reader and reader.format, cause=cause))


def _is_only_touched(job: Job, source: Source) -> bool:
    earlier = job.earlier
    if earlier is None or source.is_folder or job.entry.has_journal or earlier["size"] != source.size:
        return False
    is_read_alike = earlier["stamp"].partition("#")[2] == job.stamp.partition("#")[2]
    return is_read_alike and not job.wants_missing_text and source.digest()[0] == earlier["hash"]


def _read(job: Job, source: Source, reader: Reader, files: LakeFiles) -> Landing:
    facts = Facts(job.load_id, files, job.keeps_text)
    reader.read(source, facts)
    if source.damage:
        facts.issue(f"the archive is cut or damaged, and only its start was read ({source.damage})")
    tables = facts.finish()
    digest, prefix_digest, size = (None, None, source.size) if job.is_preview else source.digest()
    load = job.load(format=reader.format, hash=digest, size=size, is_append_only=reader.is_append_only)
    load["rows"] = files.n_rows or sum(rows.num_rows for name, rows in tables.items() if name not in ("logs", "issues"))
    load["files"], load["n_issues"] = files.close(), facts.n_issues
    if facts.has_text is not None:
        load["has_text"] = facts.has_text
    if source.content_hash:
        load["content_hash"] = source.content_hash
    if earlier := job.earlier:
        is_overwritten = bool(earlier.get("is_append_only")) and not job.is_preview and prefix_digest != earlier["hash"]
        load["generation"] = earlier["generation"] + is_overwritten
        load["replaces"] = [] if is_overwritten else [earlier["load_id"]]
    return Landing(load, tables)


def _unrecognised(job: Job, source: Source) -> Landing:
    if source.damage:
        raise UnreadableError(f"the archive is damaged ({source.damage})")
    if source.is_folder or not (source.head_text.strip() if source.encoding else source.head):
        return Landing(
            job.load(status="skipped", cause=None if job.entry.is_quiet or source.is_folder else "it is empty")
        )
    if job.entry.is_named or job.earlier:
        raise UnreadableError(source.obstacle or "it is in no format that warehouse reads; docs/formats.md lists them")
    cause = redact(source.obstacle or "it is not a recognised log")
    return Landing(job.load(status="skipped", cause=None if job.entry.is_quiet else cause))


def _cause(error: Exception) -> str:
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, MemoryError):
        return "there is not enough memory to read it"
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return f"it is not laid out as its format should be ({type(error).__name__}: {str(error)[:200]})"
