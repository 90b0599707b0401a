"""Commits landings in batches, bundling the small tables and points of many sources into one file a table."""

import time
from collections import defaultdict
from itertools import chain
from operator import itemgetter

from warehouse.ingest.jobs.job import Landing
from warehouse.ingest.lake.disk import flush_to_disk
from warehouse.ingest.lake.manifest import POINTS_PER_FILE, LakeFile, Load, Manifest, files_of

# The most work that a killed ingest has to do again.
COMMIT_SECONDS = 3.0


class Committer:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._pending: list[Landing] = []
        self._n_rows = 0
        self._due = time.monotonic() + COMMIT_SECONDS
        self._unread = {load["path"]: load for load in manifest.loads.values() if load["status"] != "landed"}

    def add(self, landing: Landing) -> None:
        load = landing.load
        if (unread := self._unread.get(load["path"])) and unread["load_id"] != load["load_id"]:
            if _outcome(unread) == _outcome(load) and not load["replaces"]:
                return
            load["replaces"] = [*load["replaces"], unread["load_id"]]
        # In this order, a crash between the manifest's lines leaves a log there twice, and never loses it.
        self._pending += [landing, *(self._without(*part) for part in landing.replaces_logs.items())]
        self._n_rows += sum(each.values.size for each in landing.points) + sum(map(len, landing.tables.values()))
        if time.monotonic() >= self._due or self._n_rows >= POINTS_PER_FILE:
            self.commit()

    def _without(self, load_id: int, log_numbers: list[int]) -> Landing:
        from warehouse.ingest.lake.reading import Reading

        rest = Reading(self._manifest.lake, self._manifest.loads[load_id]).without(log_numbers, self._manifest.new_id())
        return Landing({**rest.load, "replaces": [load_id]})

    def commit(self) -> None:
        pending, self._pending, self._n_rows = self._pending, [], 0
        if pending:
            known, bundles = self._manifest.loads, self._write_bundles(pending)
            loads = [landing.load for landing in pending]
            stale: dict[str, LakeFile] = {}
            for landing, load in zip(pending, loads, strict=True):
                names = [*landing.tables, *landing.columns, *(["points"] if landing.points else [])]
                # A load that keeps its id may have been given other files since its job began.
                files = known.get(load["load_id"], load)["files"]
                if load["load_id"] in known and "series" in names:
                    stale |= {file["path"]: file for file in files if file["table"] == "series"}
                    files = [file for file in files if file["table"] != "series"]
                load["files"] = [*files, *(bundles[name] for name in names)]
                landing.points.clear()
            # Users delete a log once it is ingested, so its rows must outlive a power cut before the manifest says so.
            flush_to_disk(self._manifest.lake, files_of(loads))
            if stale:
                self._continue(loads, stale)
            else:
                self._manifest.commit(loads)
        self._due = time.monotonic() + COMMIT_SECONDS

    def _continue(self, loads: list[Load], stale: dict[str, LakeFile]) -> None:
        """Commits loads of which some have grown under their old ids, whose old series must leave the `stale` files.

        It takes one step, since their new points would count as soon as any load listed the file that they share.
        """
        from warehouse.ingest.lake.reading import with_copies

        self._manifest.rewrite(with_copies(self._manifest.lake, self._manifest.after(loads), stale.values()))

    def _write_bundles(self, landings: list[Landing]) -> dict[str, LakeFile]:
        tables, columns = defaultdict(list), defaultdict(list)
        for landing in landings:
            for name, table in landing.tables.items():
                tables[name].append(table)
            for name, some in landing.columns.items():
                columns[name].append(some)
        if not tables and not columns:
            return {}
        import pyarrow as pa

        from warehouse.ingest.lake.files import LakeFiles
        from warehouse.ingest.lake.points import write_points
        from warehouse.ingest.lake.schema import from_columns

        files = LakeFiles(self._manifest.lake)
        for name, each in columns.items():
            joined = {column: list(chain.from_iterable(map(itemgetter(column), each))) for column in each[0]}
            tables[name].append(from_columns(name, joined))
        for name, parts in tables.items():
            files.write(name, pa.concat_tables(parts).combine_chunks())
        write_points(files, (series for landing in landings for each in landing.points for series in each))
        return {file["table"]: file for file in files.close()}


def _outcome(load: Load) -> tuple[object, ...]:
    awaited = [tuple(each) for each in load.get("awaits", ())]
    return load["status"], load["size"], load["stamp"], load.get("cause"), load.get("readers_version"), awaited
