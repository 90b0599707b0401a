"""The records of a SwanLab log: JSON up to version 1 of the format, and protobuf in version 2."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from warehouse.ingest.log import Log, Status
from warehouse.ingest.parsing import json_text
from warehouse.ingest.parsing.protobuf_messages import Schema
from warehouse.ingest.parsing.times import timestamp

_SCHEMA = Schema(
    {
        "Record": {10: "Start start", 11: "Finish finish", 12: "Column column", 13: "Scalar scalar"},
        "Start": {1: "string project", 4: "string name", 7: "string group", 10: "string id", 12: "Time time"},
        "Finish": {1: "int32 state"},
        "Column": {3: "string key", 13: "string axis"},
        "Scalar": {1: "string key", 2: "int64 step", 4: "Time time", 5: "Value value"},
        "Value": {1: "double number"},
        "Time": {1: "int64 seconds", 2: "int32 nanos"},
    }
)
_STATUSES: dict[int, Status] = {1: "finished", 2: "failed", 3: "failed"}
_HARDWARE = "__swanlab__"  # the prefix of what the hardware monitor logs


class Scalar(NamedTuple):
    line: int
    key: str
    step: int
    time: float
    value: float


@dataclass
class Records:
    """Puts what a record says of the run in `log`, and yields its scalar, if it has one.

    Attributes:
        axes: The key that `define_metric` gave each key as its x axis.
    """

    log: Log
    axes: dict[str, str] = field(default_factory=dict)

    def from_protobuf(self, line: int, data: bytes) -> Iterator[Scalar]:
        if (record := _SCHEMA.parse(data)) is None:
            raise ValueError("not a record")
        if record.HasField("scalar") and not (scalar := record.scalar).key.startswith(_HARDWARE):
            yield Scalar(line, scalar.key, scalar.step, _seconds(scalar.time), scalar.value.number)
        elif record.column.axis:
            self.axes[record.column.key] = record.column.axis
        elif record.HasField("start"):
            start, log = record.start, self.log
            log.project, log.name, log.started_at = start.project or None, start.name or None, _seconds(start.time)
            log.wandb_ids = [start.id] if start.id else []
            if start.group:
                log.add_config({"swanlab_group": start.group})
        elif record.HasField("finish"):
            self.log.status = _STATUSES.get(record.finish.state)

    def from_json(self, line: int, data: bytes) -> Iterator[Scalar]:
        record = json_text.loads(data)
        kind, fields = record["model_type"], record["data"]
        if kind == "Scalar" and not fields["key"].startswith(_HARDWARE):
            point = fields["metric"]
            time = timestamp(point["create_time"], day_first=False) or math.nan
            yield Scalar(line, fields["key"], int(fields["step"]), time, float(point["data"]))
        elif kind == "Header":
            self.log.started_at = timestamp(fields["create_time"], day_first=False)
        elif kind == "Project":
            self.log.project = fields["name"] or None
        elif kind == "Experiment":
            self.log.name = fields["name"] or None
            self.log.wandb_ids = [fields["id"]] if fields.get("id") else []
        elif kind == "Footer":
            self.log.status = "finished" if fields["success"] else "failed"


def _seconds(time: Any) -> float:
    return time.seconds + time.nanos / 1e9
