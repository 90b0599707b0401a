"""The kernel and the plain parser agree on every line that the kernel accepts."""

import io
import json
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warehouse.demo.shards import write_step
from warehouse.ingest import limits
from warehouse.ingest.readers.tokens import records
from warehouse.ingest.readers.tokens.records import ARRAYS, line_spans, parse_fast, parse_plain
from warehouse.ingest.readers.tokens.scanner import HAS_KERNEL

pytestmark = pytest.mark.skipif(not HAS_KERNEL, reason="this install has no kernel")
quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def comparable(record):
    return {k: (v.dtype, v.tobytes()) if isinstance(v, np.ndarray) else repr(v) for k, v in record.items()}


def agrees(line):
    """Whether the fast parser took the line. If it did, it must have given the plain parser's every bit."""
    # Neighbouring lines share the buffer, and must never be read.
    fast = parse_fast(bytearray(b'[1, "' + line + b"1, 1]}"), 5, 5 + len(line))
    if fast is not None:
        assert comparable(fast) == comparable(parse_plain(line))
    return fast is not None


def in_runs(items):
    runs = st.lists(st.tuples(items, st.sampled_from([1, 1, 2, 7, 40])), min_size=1, max_size=6)
    return runs.map(lambda runs: [item for item, count in runs for _ in range(count)])


ITEMS = {
    "f": st.floats(width=32) | st.floats(-50, 1) | st.none() | st.integers(-3, 3) | st.just(1.0),
    "i": st.integers(-2, 300_000) | st.integers(-(2**33), 2**33),
    "b": st.booleans(),
}
FIELDS = {key: in_runs(ITEMS[dtype.kind]) for key, dtype in ARRAYS.items()} | {
    "step": st.integers(0, 999),
    "note": st.sampled_from(['"token_ids": [1]', "]", {"token_ids": [5]}, None]),
}


@st.composite
def lines(draw):
    keys = draw(st.lists(st.sampled_from(sorted(FIELDS)), min_size=1, max_size=4, unique=True))
    separators = draw(st.sampled_from([(", ", ": "), (",", ":"), (" , ", " : ")]))
    return json.dumps({key: draw(FIELDS[key]) for key in keys}, separators=separators).encode()


@quick
@given(line=lines())
def test_parsers_agree(line):
    agrees(line)


@quick
@given(line=lines(), seed=st.integers(0, 2**32))
def test_parsers_agree_on_damaged_lines(line, seed):
    rng = np.random.default_rng(seed)
    pieces = [b"", b"NaN", b"null", b"true", b"[1]", b"9e99", *(bytes([byte]) for byte in b'0159-+.eE, []"tf\xff')]
    for _ in range(30):
        at = rng.integers(len(line))
        agrees(line[:at] + pieces[rng.integers(len(pieces))] + line[at + rng.integers(3) :])
        agrees(line[:at])


@pytest.mark.parametrize("key", ["trainer_logprobs", "token_ids", "response_mask"])
def test_parsers_agree_on_odd_items(key):
    items = "-0 -0.0 0e0 01 1. .5 1e 1e+ 1E5 +1 - -NaN NaN1 1NaN -null 1e999 1e-999 1e-40 3.5e38 9e99 [1] [] true 1 tru"
    midpoints = "16777217 1.00000005960464477539 1.0000000596046447 1.0000000596046449 123456789012 0." + "0" * 50 + "1"
    for item in [*items.split(), *midpoints.split(), "", '"1"']:
        for array in (item, f"{item}, {item}", f"0, {item}", f"{item},"):
            agrees(f'{{"{key}": [{array}]}}'.encode())


def test_logprobs_keep_their_float32_bits():
    bits = np.random.default_rng(0).integers(0x8A000000, 0xC8000000, 100_000, dtype=np.uint32)
    line = json.dumps({"trainer_logprobs": bits.view(np.float32).tolist()}).encode()
    assert parse_fast(line, 0, len(line))["trainer_logprobs"].tobytes() == bits.tobytes()
    assert parse_plain(b'{"vllm_logprobs": [-0.10000000149011612]}')["vllm_logprobs"].tobytes() == struct.pack(
        "f", -0.1
    )


@pytest.mark.parametrize("options", [{}, {"separators": (",", ":")}, {"sort_keys": True}])
@pytest.mark.parametrize("missing", ["NaN", "null"])
def test_what_writers_write_takes_the_fast_path(tmp_path, options, missing):
    write_step(tmp_path, "a__1__1700000000", 1)
    for path in tmp_path.iterdir():
        for line in path.read_text().splitlines():
            assert agrees(json.dumps(json.loads(line), **options).replace("NaN", missing).encode())


@quick
@given(lengths=st.lists(st.integers(0, 90), max_size=8), ending=st.sampled_from([b"", b"\n"]))
def test_lines_are_split_wherever_the_buffer_ends(lengths, ending):
    wanted = [bytes([65 + number]) * length for number, length in enumerate([*lengths, 1])]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "_BUFFER_BYTES", 16)
        patch.setattr(limits, "LINE_BYTES", 64)
        spans = line_spans(io.BytesIO(b"\n".join(wanted) + ending))
        found = [(number, text and bytes(text[start:end])) for number, text, start, end in spans]
    assert found == [(number, line if len(line) < 64 else None) for number, line in enumerate(wanted, 1)]
