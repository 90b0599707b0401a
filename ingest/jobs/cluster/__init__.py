"""Lands jobs on a Dask cluster. The workers write Parquet into the shared lake, and only the caller commits."""
