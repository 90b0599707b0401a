"""Find files, recognise each by content, and land what it states as Parquet.

Nothing is imported here: an ingest with nothing new must not pay for pyarrow or the readers.
"""
