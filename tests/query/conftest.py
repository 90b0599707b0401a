import pytest

from handmade import publish


@pytest.fixture
def store(tmp_path):
    return publish(tmp_path / "it's a [store]")


@pytest.fixture(scope="session")
def shared_store(tmp_path_factory):
    """For tests that change nothing in it."""
    return publish(tmp_path_factory.mktemp("handmade"))
