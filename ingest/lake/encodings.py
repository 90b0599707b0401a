"""How each table is packed in Parquet, whoever writes it."""

from typing import Any

import pyarrow as pa

from warehouse.ingest.lake.schema import TABLES

TOKENS_PER_GROUP = 1 << 19
_LOGPROBS = ("trainer_logprob", "sampler_logprob")
_SAMPLE_KEYS = ["load_id", "log_number", "set_number", "step", "question_id", "group_number", "sample_index"]

# Without a dictionary, compression packs the columns that repeat or count up much sooner, and nearly as well.
_TOKENS: dict[str, Any] = {
    "use_dictionary": ["token_origin"],
    # zstd finds nothing more in packed token ids. On logprobs this level is thrice as fast, and a fifth larger.
    "compression": dict.fromkeys(TABLES["bundled_tokens"].names, "zstd") | {"token_id": "none"},
    "compression_level": dict.fromkeys(_LOGPROBS, -30),
    # DuckDB 1.5 reads BYTE_STREAM_SPLIT only for floats.
    "column_encoding": dict.fromkeys(_LOGPROBS, "BYTE_STREAM_SPLIT") | {"token_id": "DELTA_BINARY_PACKED"},
    "write_statistics": ["load_id", "token_origin", "token_step"],
    "write_batch_size": 1 << 14,
    # In a long page zstd sees each byte plane of the floats on its own, which saves a tenth.
    "max_rows_per_page": TOKENS_PER_GROUP,
    "data_page_size": 4 * TOKENS_PER_GROUP,
}
_BY_TABLE: dict[str, dict[str, Any]] = {
    "points": {
        "use_dictionary": False,
        # Questions read points in place, and zstd would double their time to save a tenth.
        "compression": "lz4",
        "column_encoding": {"line": "DELTA_BINARY_PACKED", "step": "DELTA_BINARY_PACKED"},
        "write_statistics": ["load_id", "key_code"],
        "write_batch_size": 1 << 16,
        "max_rows_per_page": 1 << 17,
    },
    "tokens": _TOKENS,
    "bundled_tokens": _TOKENS,
    "token_texts": {
        "use_dictionary": False,
        "column_encoding": {"texts.list.element": "DELTA_LENGTH_BYTE_ARRAY"},
        "write_statistics": ["load_id", "fragment_number"],
    },
    "sample_texts": {"use_dictionary": [*_SAMPLE_KEYS, "prompt", "target"], "write_statistics": _SAMPLE_KEYS},
    "cells": {"use_dictionary": ["load_id", "key", "value", "place.list.element"], "write_statistics": False},
}


def options_for(table: str, schema: pa.Schema) -> dict[str, Any]:
    """For `ParquetWriter`."""
    # The least and greatest of floats leave out NaN, and DuckDB would take it to lie between them.
    exact = [field.name for field in schema if not pa.types.is_floating(field.type)]
    return {"compression": "zstd", "store_schema": False, "write_statistics": exact} | _BY_TABLE.get(table, {})
