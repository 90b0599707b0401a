"""W&B logs made from the client's own record classes, which is far quicker than starting the client."""

import json
import struct
import zlib

from wandb.proto.wandb_internal_pb2 import Record

_HEADER = b":W&B\xe1\xbe\x00"
_BLOCK_BYTES = 32_768
_WHOLE = b"\x01"


def write_run(folder, run_id, rows, *, started=0, config=None, axes=None, is_shared=False, **run):
    """Rows a second apart, numbered from 0 unless they give `_step`. `run` sets fields of the run's record."""
    start = 1_700_000_000 + started
    first = Record(run={"run_id": run_id, "start_time": {"seconds": start}, **run})
    for key, value in (config or {}).items():
        first.run.config.update.add(key=key, value_json=json.dumps(value))
    records = [first]
    for name, axis in (axes or {}).items():
        records.append(Record(metric={"glob_name" if "*" in name else "name": name, "step_metric": axis}))
    for place, row in enumerate(rows):
        values = {"_timestamp": start + place + 1, **({} if is_shared else {"_step": place}), **row}
        items = [{"nested_key": [key], "value_json": json.dumps(value)} for key, value in values.items()]
        records.append(Record(history={"item": items, **({} if is_shared else {"step": {"num": values["_step"]}})}))
    data = _HEADER + b"".join(_framed(record.SerializeToString()) for record in records)
    assert len(data) <= _BLOCK_BYTES, "records are not split across blocks here"
    path = folder / "wandb" / f"offline-run-20260101_{started:06}-{run_id}" / f"run-{run_id}.wandb"
    path.parent.mkdir(parents=True)
    path.write_bytes(data)
    return path


def _framed(data):
    return struct.pack("<IH", zlib.crc32(_WHOLE + data), len(data)) + _WHOLE + data
