"""Rows that are converted with other sources' must be sure to fit, or one source's fault would fail them all."""

import numpy as np
import pytest

from warehouse.ingest.lake.schema import are_sure_to_fit, columns_of, from_rows

WHOLE = [sign * (2**bits + more) for bits in (7, 24, 31, 53, 63) for more in (-1, 0, 1) for sign in (1, -1)]
ODD = [*WHOLE, 10**400, 0.5, 1.0, 1e300, np.nan, True, "1", "\ud800", b"\xff", {"a": 1}, np.int64(1), np.float64(1)]


@pytest.mark.parametrize(
    ("table", "column", "usual"),
    [
        ("logs", "log_number", 1),
        ("logs", "seed", 2**63 - 1),
        ("logs", "started_at", np.nan),
        ("logs", "name", "grpo"),
        ("logs", "is_table_row", False),
        ("logs", "wandb_ids", ["a"]),
        ("logs", "row_digests", [1]),
        ("bundled_tokens", "role", 2),
        ("bundled_tokens", "trainer_logprob", -0.5),
    ],
)
def test_what_is_sure_to_fit_converts(table, column, usual):
    def fits(cell):
        return are_sure_to_fit(table, columns_of(table, [{column: cell}]))

    assert fits(usual) and fits(None)
    for cell in filter(fits, [*ODD, *([each] for each in ODD)]):
        assert from_rows(table, [{column: cell}])[column].null_count == 0
