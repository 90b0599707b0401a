"""What pyproject.toml cannot say: `ingest/` ships as `warehouse.ingest`, and the wheel carries the dbt project."""

import shutil
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_py import build_py

DBT_PROJECT = ["dbt_project.yml", "profiles.yml", "macros", "models", "queries", "seeds", "tests/dbt"]
# Optional: without a compiler the install goes on, and token shards are parsed in Python, more slowly.
KERNEL = Extension(
    "warehouse.ingest.readers.tokens._kernel", ["ingest/readers/tokens/_kernel.c"], optional=True, py_limited_api=True
)


class BuildWithDbtProject(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        target = Path(self.build_lib, "warehouse", "project")
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        for entry in map(Path, DBT_PROJECT):
            (shutil.copytree if entry.is_dir() else shutil.copy)(entry, target / entry)


setup(
    packages=[
        *find_packages(include=["warehouse", "warehouse.*"]),
        *(f"warehouse.{name}" for name in find_packages(include=["ingest", "ingest.*"])),
    ],
    package_dir={"warehouse": "warehouse", "warehouse.ingest": "ingest"},
    package_data={"warehouse": ["py.typed"], "warehouse.outputs.report": ["assets/*"]},
    ext_modules=[KERNEL],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
    cmdclass={"build_py": BuildWithDbtProject},
)
