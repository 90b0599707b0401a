"""A DuckDB and dbt warehouse for LLM post-training runs."""

__version__ = "1.0.0"
