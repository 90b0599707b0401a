"""The steps of an ingest: plan which sources to read, land each in a worker, commit, and report."""
