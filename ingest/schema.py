"""The lake's tables. `models/staging/_lake.yml` describes each column, and a test keeps the two equal.

Released stores hold these files for ever: add columns or tables freely, but never change or reuse one.
"""

import pyarrow as pa

_TEXT, _INT, _BIGINT, _DOUBLE, _BOOL = pa.string(), pa.int32(), pa.int64(), pa.float64(), pa.bool_()


def _table(**columns: pa.DataType) -> pa.Schema:
    return pa.schema({"load_id": _BIGINT, **columns})


TABLES: dict[str, pa.Schema] = {
    "logs": _table(
        log_number=_INT,
        kind=_TEXT,
        key=_TEXT,
        line=_BIGINT,
        is_append_order=_BOOL,
        is_table_row=_BOOL,
        step_basis=_TEXT,
        project=_TEXT,
        name=_TEXT,
        arm=_TEXT,
        seed=_BIGINT,
        algorithm=_TEXT,
        base_model=_TEXT,
        wandb_ids=pa.list_(_TEXT),
        output_dir=_TEXT,
        evaluated_model=_TEXT,
        status=_TEXT,
        started_at=_DOUBLE,
        first_step=_BIGINT,
        last_step=_BIGINT,
        planned_steps=_BIGINT,
        size_bytes=_BIGINT,
        row_digests=pa.list_(_BIGINT),
    ),
    "series": _table(
        series_number=_INT,
        log_number=_INT,
        key=_TEXT,
        stretch=_INT,
        first_line=_BIGINT,
        last_line=_BIGINT,
        first_step=_BIGINT,
        last_step=_BIGINT,
        n_points=_BIGINT,
        n_steps=_BIGINT,
        first_value=_DOUBLE,
        higher_is_better=_BOOL,
    ),
    "points": _table(series_number=_INT, line=_BIGINT, step=_BIGINT, value=_DOUBLE),
    "config": _table(log_number=_INT, line=_BIGINT, key=_TEXT, value=_TEXT),
    "checkpoints": _table(
        log_number=_INT,
        line=_BIGINT,
        step=_BIGINT,
        path=_TEXT,
        has_hf_weights=_BOOL,
        has_weights=_BOOL,
        size_bytes=_BIGINT,
    ),
    "stages": _table(
        log_number=_INT,
        line=_BIGINT,
        stage_name=_TEXT,
        stage_number=_BIGINT,
        stage_type=_TEXT,
        base_model=_TEXT,
        output_model=_TEXT,
        logged_at=_DOUBLE,
    ),
    "issues": _table(line=_BIGINT, cause=_TEXT, remedy=_TEXT),
    "tokens": _table(
        fragment_number=_INT,
        column_index=_INT,
        role=pa.int8(),
        token_id=_INT,
        trainer_logprob=pa.float32(),
        sampler_logprob=pa.float32(),
    ),
    "token_fragments": _table(
        line=_BIGINT,
        origin=_TEXT,
        is_converted=_BOOL,
        step=_BIGINT,
        rank=_INT,
        sample_idx=_INT,
        world_size=_INT,
        sp_size=_INT,
        n_columns=_INT,
        digest=_BIGINT,
        fragment_number=_INT,
        packed_row=_INT,
        first_column=_INT,
        n_tokens=_INT,
        n_prompt_tokens=_INT,
        n_response_tokens=_INT,
        sequence_number=_INT,
        rollout_id=_BIGINT,
        model_step=_BIGINT,
        leading_token_id=_INT,
    ),
    "rollout_records": _table(
        line=_BIGINT,
        is_filtered=_BOOL,
        step=_BIGINT,
        sample_idx=_BIGINT,
        prompt_idx=_BIGINT,
        reward=_DOUBLE,
        advantage=_DOUBLE,
        finish_reason=_TEXT,
        dataset=_TEXT,
        n_prompt_tokens=_BIGINT,
        n_response_tokens=_BIGINT,
    ),
    "token_listings": _table(
        line=_BIGINT, file_name=_TEXT, size_bytes=_BIGINT, run_name=_TEXT, step=_BIGINT, rank=_INT
    ),
}
