"""Sources in S3, on the Hugging Face Hub, and on a W&B server.

Nothing is imported here: a local ingest must not pay for fsspec or a service's client.
"""


def is_url(path: str) -> bool:
    """A local path is absolute by the time that this is asked, and a real one holds no double slash."""
    return "://" in path
