"""Imports run one way: the command line uses the library, and the library uses `ingest/`."""

import ast
from importlib.util import resolve_name

from helpers import ROOT


def imports(folder, package):
    """Each file under a folder, with each name that it imports from this project, inside functions too."""
    found = []
    for path in (ROOT / folder).rglob("*.py"):
        parent = ".".join([package, *path.relative_to(ROOT / folder).parts[:-1]])
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found += [(path, alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), parent)
                found += [(path, f"{module}.{alias.name}") for alias in node.names]
    return {(path.relative_to(ROOT).as_posix(), name) for path, name in found if is_in(name, "warehouse")}


def is_in(name, package):
    return f"{name}.".startswith(f"{package}.")


def test_ingest_imports_nothing_else_of_warehouse():
    found = imports("ingest", "warehouse.ingest")
    assert found
    assert {(path, name) for path, name in found if not is_in(name, "warehouse.ingest")} == set()


def test_the_library_never_imports_the_command_line():
    users = {path for path, name in imports("warehouse", "warehouse") if is_in(name, "warehouse.cli")}
    assert {path for path in users if not path.startswith("warehouse/cli/")} == {"warehouse/__main__.py"}
