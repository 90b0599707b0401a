"""Trackio: a project's SQLite database, and its export to Parquet."""
