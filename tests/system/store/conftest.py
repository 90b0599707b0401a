import pytest

from harness import copy_of


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def demo(demo_store, store):
    """A copy of the built demo store, to change."""
    return copy_of(demo_store, store)
