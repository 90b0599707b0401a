"""A real Apache Superset on loopback. Its environment is made once, in $WAREHOUSE_SUPERSET_ENV or the user's cache."""

import os
import secrets
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import requests

import warehouse
from handmade import cli, free_port
from helpers import install, write, write_jsonl

pytestmark = pytest.mark.slow
# Superset leaves its own dependencies open, and not every later release of them works with it.
REQUIREMENTS = ["apache-superset[duckdb]==6.1.0", "cachetools", "flask-caching==2.3.1", "rich"]
ENVIRONMENT = Path(os.environ.get("WAREHOUSE_SUPERSET_ENV") or Path.home() / ".cache" / "warehouse" / "superset")
# Each argument is a `superset` command. Starting the program for each would take most of a minute more.
IN_ONE_START = """
import sys
from flask.cli import ScriptInfo
from superset.cli.main import create_app, superset

app = ScriptInfo(create_app=create_app)
for step in sys.argv[1:]:
    superset.main(step.split(), obj=app, standalone_mode=False)
"""


class Superset:
    def __init__(self, url, password):
        self.url, self.password, self.session = url, password, requests.Session()
        self.session.trust_env = False
        token = self.call("post", "security/login", json={"username": "admin", "password": password, "provider": "db"})
        self.session.headers["Authorization"] = f"Bearer {token['access_token']}"
        self.session.headers["X-CSRFToken"] = self.call("get", "security/csrf_token/")["result"]

    def call(self, method, path, **arguments):
        response = self.session.request(method, f"{self.url}/api/v1/{path}", timeout=120, **arguments)
        assert response.ok, response.text
        return response.json()

    def chart_data(self, params, **filters):
        """The rows that a saved chart's settings ask for."""
        columns = params.get("all_columns") or [params["x_axis"], *params["groupby"]]
        query = {
            "columns": columns,
            "metrics": params.get("metrics"),
            "filters": [{"col": column, "op": "==", "val": value} for column, value in filters.items()],
            "row_limit": params["row_limit"],
        }
        source = {"id": int(params["datasource"].partition("__")[0]), "type": "table"}
        return self.call("post", "chart/data", json={"datasource": source, "queries": [query]})["result"][0]["data"]


@pytest.fixture(scope="module")
def superset(tmp_path_factory):
    install(ENVIRONMENT, *REQUIREMENTS)
    home, port, password = tmp_path_factory.mktemp("superset"), free_port(), secrets.token_hex()
    environment = os.environ | {
        "SUPERSET_HOME": str(home),
        "SUPERSET_CONFIG_PATH": str(write(home / "config.py", f"SECRET_KEY = {secrets.token_hex()!r}\n")),
        "SCARF_ANALYTICS": "false",
    }
    admin = f"--username admin --firstname A --lastname A --email admin@example.com --password {password}"
    steps = ["db upgrade", f"fab create-admin {admin}", "init", f"run --host 127.0.0.1 --port {port} --with-threads"]
    serve = [ENVIRONMENT / "bin" / "python", "-c", IN_ONE_START, *steps]
    with subprocess.Popen(serve, env=environment, cwd=home) as server:
        try:
            yield _once_up(server, f"http://127.0.0.1:{port}", password)
        finally:
            server.terminate()


def _once_up(server, url, password):
    deadline = time.monotonic() + 300
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return Superset(url, password)
        except requests.ConnectionError:
            time.sleep(0.5)
    pytest.fail("Superset did not start")


@pytest.fixture(scope="module")
def store(demo_store, tmp_path_factory):
    copy = warehouse.open(shutil.copytree(demo_store.path, tmp_path_factory.mktemp("bi") / "my lab", symlinks=True))
    copy.build()
    return copy


@pytest.fixture(scope="module")
def charts(superset, store, tmp_path_factory):
    """The settings of each chart, by title, once the starter dashboard is imported."""
    bundle = tmp_path_factory.mktemp("bundle") / "starter.zip"
    assert cli(store.path, "connect", "--dashboard", bundle).returncode == 0
    for _ in range(2):
        upload = {"formData": (bundle.name, bundle.read_bytes())}
        superset.call("post", "dashboard/import/", files=upload, data={"overwrite": "true"})
    [dashboard] = superset.call("get", "dashboard/")["result"]
    found = superset.call("get", f"dashboard/{dashboard['id']}/charts")["result"]
    return {chart["slice_name"]: chart["form_data"] for chart in found}


def test_the_printed_address_lists_and_reads_every_table(superset, store):
    settings = {"database_name": "typed in", "sqlalchemy_uri": cli(store.path, "connect", "sqlalchemy").stdout.strip()}
    database = superset.call("post", "database/", json=settings)["id"]
    [schema] = [
        name
        for name in superset.call("get", f"database/{database}/schemas/")["result"]
        if name in ("main", "warehouse.main")
    ]
    listed = superset.call("get", f"database/{database}/tables/", params={"q": f"(schema_name:'{schema}')"})
    tables = {table["value"] for table in listed["result"]}
    assert tables >= {"runs", "metrics", "seed_avg", "steps", "checkpoints", "logprob_tokens"}
    for table in tables:
        described = superset.call(
            "get", f"database/{database}/table_metadata/", params={"name": table, "schema": schema}
        )
        assert [column["name"] for column in described["columns"]] == store.sql(f"from {table} limit 0").column_names
        request = {"database_id": database, "sql": f"select count(*) as n from {table}"}
        assert superset.call("post", "sqllab/execute/", json=request)["data"] == store.sql(request["sql"]).to_pylist()
    # The macros were stored by a newer DuckDB than Superset's.
    request = {"database_id": database, "sql": store.show_sql("seed_avg", metric="reward")}
    means = [row["mean"] for row in superset.call("post", "sqllab/execute/", json=request)["data"]]
    assert means == pytest.approx(store.query("seed_avg", metric="reward")["mean"].to_pylist())


def test_the_dashboard_draws_the_numbers_of_the_command_line(superset, store, charts):
    assert len(charts) == 4
    assert all(superset.chart_data(params) for params in charts.values())
    drawn = superset.chart_data(charts["Mean over seeds"], metric="reward")
    printed = store.query("seed_avg", metric="reward", step="all", where="mean is not null").to_pylist()
    means = [
        {(r["project"], r["arm"], r["step"]): r["mean"] for r in rows if r["mean"] is not None}
        for rows in (drawn, printed)
    ]
    assert means[0] == pytest.approx(means[1])


def test_an_ingest_is_not_blocked_and_its_runs_appear(superset, store, charts, tmp_path):
    assert not superset.chart_data(charts["Mean over seeds"], project="later")
    for seed, reward in enumerate([0.4, 0.5, 0.6]):
        write_jsonl(tmp_path / "later" / f"new_seed{seed}" / "metrics.jsonl", [{"step": 1, "reward": reward}])
    # Superset closes its connection after each chart, so hold one open with its own driver for the whole ingest.
    hold = "import sys, sqlalchemy; held = sqlalchemy.create_engine(sys.argv[1]).connect(); print(flush=True); input()"
    address = cli(store.path, "connect", "sqlalchemy").stdout.strip()
    holder = [ENVIRONMENT / "bin" / "python", "-c", hold, address]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as held:
        assert held.stdout.readline() == b"\n"
        store.ingest(tmp_path / "later")
        held.communicate(b"\n")
    [row] = superset.chart_data(charts["Means with 95% t intervals, latest steps first"], project="later")
    assert [row[name] for name in ("n_seeds", "mean", "ci_low", "ci_high")] == pytest.approx(
        [3, 0.5, 0.2516, 0.7484], abs=1e-4
    )
