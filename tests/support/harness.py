"""Real processes, and a view of the lake that needs no build."""

import json
import os
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pyarrow.parquet as pq

import warehouse
from handmade import command
from helpers import write_jsonl
from warehouse.ingest.lake.manifest import Manifest, files_of
from warehouse.ingest.lake.reading import Reading
from warehouse.outputs.shell import shell_program

# Root ignores permissions unless it gives up the right to.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


def run(store, *arguments, status=0, prefix=(), **options):
    options = {"stdin": subprocess.DEVNULL, **options}
    done = subprocess.run([*prefix, *command(store, *arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def limit_file_size():
    """For `preexec_fn`. Python would leave its own bytecode files cut short too, and break every later process."""
    os.putenv("PYTHONDONTWRITEBYTECODE", "1")
    resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))


def land(store, *paths, **options):
    """In this process, since a fork of one so large costs more than most tests."""
    return warehouse.open(store).ingest(*paths, build=False, **{"workers": 1} | options)


@contextmanager
def started(arguments, **options):
    """A process in a group of its own, as a terminal would start it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, text=True, start_new_session=True, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def faulty(fault, store, *arguments):
    """The command line, with one of the faults in faults.py."""
    return [sys.executable, str(Path(__file__).with_name("faults.py")), fault, *command(store, *arguments)[3:]]


@contextmanager
def open_shell(arguments):
    """Gives a function that runs SQL in a DuckDB shell which stays open, and returns what it printed."""
    with started([*arguments, "-csv", "-noheader"]) as shell:

        def ask(sql):
            shell.stdin.write(f"{sql};\nselect 'end of answer';\n")
            shell.stdin.flush()
            lines = []
            while "end of answer" not in (line := shell.stdout.readline()):
                assert line, shell.stderr.read()
                lines.append(line)
            return "".join(lines).strip()

        ask("select 1")
        yield ask
        assert "rror" not in (errors := shell.communicate(timeout=60)[1]), errors


def plain_shell(store, *flags):
    return open_shell([str(shell_program()), *flags, str(store / "warehouse.duckdb")])


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def write_log(path, values, first_step=1):
    return write_jsonl(path, ({"step": step, "reward": value} for step, value in enumerate(values, first_step)))


def write_seeds(folder, n_seeds, n_steps=3):
    """Returns what `landed_points` should give."""
    points = {}
    for seed in range(n_seeds):
        values = [seed + step / 1024 for step in range(1, n_steps + 1)]
        write_log(folder / "math" / f"grpo_seed{seed}.jsonl", values)
        points[f"grpo_seed{seed}.jsonl", 0] = values
    return points


def loads(store, status="landed"):
    return [load for load in Manifest(store / "lake").loads.values() if load["status"] == status]


def landed_points(store):
    """The values in the lake, by file name and generation."""
    found = {}
    for load in loads(store):
        values = found.setdefault((os.path.basename(load["path"]), load["generation"]), [])
        values += [point["value"] for point in Reading(store / "lake", load).rows("points", "value")]
    return found


def lake_files(store):
    return {str(path.relative_to(store / "lake")) for path in (store / "lake").rglob("*.parquet")}


def listed_files(store):
    return set(files_of(loads(store)))


def n_listed_rows(store, table):
    """All that a build would find in a table's files, whichever loads they belong to."""
    paths = (store / "lake" / path for path in listed_files(store) if path.startswith(f"{table}/"))
    return sum(pq.read_metadata(path).num_rows for path in paths)


def lake_text(store):
    """All that is in the lake, decoded, whether the manifest lists it or not."""
    rows = [pq.ParquetFile(store / "lake" / path).read().to_pylist() for path in lake_files(store)]
    return json.dumps(rows) + (store / "lake" / "manifest.jsonl").read_text()


def builds(store):
    return sorted(path for path in (store / "builds").iterdir() if path.name.isdigit())


def copy_of(store, destination):
    return Path(shutil.copytree(store.path, destination, symlinks=True))


def rows(store, sql):
    with warehouse.open(store).connect() as database:
        return database.sql(sql).fetchall()


def marts(store):
    """Every public table as sorted text, less what tells of earlier ingests. Sums may differ in their last digits."""
    with warehouse.open(store).connect() as database:
        names = database.sql(
            "select name from (show all tables) where database = 'warehouse' and schema = 'main'"
            " and name != 'run_aliases'"
        ).fetchall()
        columns = "columns(lambda name: name not in ('load_id', 'ingested_at'))"
        tables = {name: database.sql(f"select {columns} from {name}").fetchall() for (name,) in names}
    return {
        name: sorted(repr([f"{cell:.9g}" if isinstance(cell, float) else cell for cell in row]) for row in table)
        for name, table in tables.items()
    }
