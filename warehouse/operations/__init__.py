"""What changes or inspects a whole store: ingest, build, remove and status."""
