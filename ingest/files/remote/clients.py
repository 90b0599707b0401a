"""Each process's client of each remote service."""

import os

from warehouse.ingest.files.remote.hub import Hub
from warehouse.ingest.files.remote.s3 import S3
from warehouse.ingest.files.remote.service import Service

# An asynchronous client's event loop does not survive a fork, so each process makes its own. The parent's stays
# here in the child, whose garbage collector would otherwise close connections that the two share.
_services: dict[tuple[int, str], Service] = {}


def service_for(url: str) -> Service:
    key = os.getpid(), url.partition("://")[0]
    if key not in _services:
        _services[key] = Hub() if key[1] == "hf" else S3()
    return _services[key]


def forget_services() -> None:
    """Make the next clients read their credentials and settings anew, which a long Python session may have changed."""
    for key in [key for key in _services if key[0] == os.getpid()]:
        del _services[key]
