"""Runs dbt on a draft, in a process of its own, and says in plain words what failed."""

import json
import os
import subprocess
import sys
from pathlib import Path

from warehouse.errors import WarehouseError
from warehouse.layout import PROJECT, Layout

_LINKED = ("dbt_project.yml", "profiles.yml", "macros", "models", "seeds", "tests")
_LONGEST_MESSAGE = 1500


def run_dbt(layout: Layout, draft: Path, arguments: list[str]) -> None:
    project = _assemble_project(layout)
    results = project / "target" / "run_results.json"
    results.unlink(missing_ok=True)
    command = [
        *(sys.executable, "-P", "-m", "warehouse.build.dbt_main", "build"),
        *("--exclude-resource-type", "unit_test", "--quiet", "--no-use-colors", "--fail-fast"),
        *arguments,
    ]
    # The user's own dbt settings are for their other projects.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")} | {
        "WAREHOUSE_STORE": str(layout.root),
        # Relative, because dbt discards its parse of the project whenever this path changes.
        "WAREHOUSE_DATABASE": os.path.relpath(draft / layout.database.name, project),
    }
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise WarehouseError(
            f"The build failed, so nothing was published, and the store answers as it did.\n{_explain(done, results)}"
        )


def _assemble_project(layout: Layout) -> Path:
    """A dbt project of links to ours and to the user's models, since the installed one may be read-only."""
    project = layout.builds / "dbt"
    project.mkdir(exist_ok=True)
    for name, target in ({name: PROJECT / name for name in _LINKED} | {"user_models": layout.models}).items():
        (project / name).unlink(missing_ok=True)
        if target.exists():
            (project / name).symlink_to(target)
    return project


def _explain(done: "subprocess.CompletedProcess[str]", results: Path) -> str:
    nodes = json.loads(results.read_bytes())["results"] if results.exists() else []
    lines = []
    for node in nodes:
        kind, _, name = node["unique_id"].split(".")[:3]
        if node["status"] == "fail":
            lines.append(f"The check {name} found {node['failures']} rows that break it.")
        elif node["status"] == "error":
            lines.append(f"The {kind} {name} could not be built: {node['message'][:_LONGEST_MESSAGE]}")
    return "\n".join(lines) or (done.stdout + done.stderr).strip()[-_LONGEST_MESSAGE:]
