"""Small tools that tests share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from warehouse.ingest.files.walk import walk
from warehouse.ingest.jobs.job import Job
from warehouse.ingest.jobs.land import land
from warehouse.ingest.lake.points import as_table
from warehouse.ingest.lake.schema import from_columns
from warehouse.ingest.lake.secrets import without_secrets

ROOT = Path(__file__).resolve().parents[2]
DATA = (ROOT.parent / "shared" / "data").resolve()
needs_data = pytest.mark.needs_data


def lacking(what):
    """Skip a test that this machine cannot run. Under CI, which must run every test, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def require_data():
    if not DATA.is_dir():
        lacking("the real logs in ../shared/data")


def install(folder, *requirements):
    """Install into the virtual environment at `folder`, which is made if need be. Returns its programs' folder."""
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, *requirements], check=True)
    return folder / "bin"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_jsonl(path, rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Landed:
    """What one source lands, with no store and no build: the quick way to test a reader."""

    def __init__(self, path, **job):
        entry = next(entry for entry in walk([str(path)]).entries if entry.path == str(Path(path).resolve()))
        with tempfile.TemporaryDirectory() as lake:
            landing = land(Job(entry, Path(lake), 1, entry.stamp, **job))
            tables = landing.tables | {name: from_columns(name, each) for name, each in landing.columns.items()}
            self.tables = {name: without_secrets(rows) for name, rows in tables.items()}
            self.tables |= {"points": as_table(chain(*landing.points))} if landing.points else {}
            for file in landing.load["files"]:
                rows = pq.ParquetFile(Path(lake, file["path"])).read()
                self.tables[file["table"]] = pa.concat_tables(filter(None, [self.tables.get(file["table"]), rows]))
        self.load = landing.load
        self.format, self.status, self.cause = self.load["format"], self.load["status"], self.load.get("cause")
        self.logs, self.issues = self.rows("logs"), self.rows("issues")

    def rows(self, table):
        return self.tables[table].to_pylist() if table in self.tables else []

    def keys(self, log=0):
        return {series["key"] for series in self.rows("series") if series["log_number"] == log}

    def points(self, key, log=0):
        """A key's (step, value) pairs."""
        numbers = {s["series_number"] for s in self.rows("series") if (s["key"], s["log_number"]) == (key, log)}
        return [(point["step"], point["value"]) for point in self.rows("points") if point["series_number"] in numbers]

    def config(self, log=0):
        return {row["key"]: row["value"] for row in self.rows("config") if row["log_number"] == log}
