"""Chooses how a source is reached."""

from warehouse.ingest.files.access import Access, FetchedAccess
from warehouse.ingest.files.entry import Entry
from warehouse.ingest.files.remote import is_url


def access_to(entry: Entry) -> Access:
    if entry.fetched_to:
        return FetchedAccess(entry)
    if not is_url(entry.path):
        return Access(entry)
    # Imported here, so that local files never load the clients of remote services.
    from warehouse.ingest.files.remote.access import RemoteAccess

    return RemoteAccess(entry)
