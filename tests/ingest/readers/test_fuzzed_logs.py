"""Whatever the bytes, a reader soon lands something or refuses in its own words.

An unforeseen exception fails, and so does a hang. Sound files are read the same way, so that a reader cannot pass by
refusing everything.
"""

import json
import os
import re
import signal
import struct
import tempfile
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from tensorboard.compat.proto.event_pb2 import Event
from wandb.proto.wandb_internal_pb2 import Record

from helpers import Landed
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.facts import Facts
from warehouse.ingest.files.entry import Entry
from warehouse.ingest.lake.files import LakeFiles
from warehouse.ingest.readers.registry import all_readers
from warehouse.ingest.source import Source
from writers import write_events

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 60)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


@contextmanager
def time_limit(cpu_seconds=20):
    """Counts this process's own time, so a busy machine does not fail it. Regular expressions are interrupted too."""

    def stop(*_):
        pytest.fail(f"the reader was still at work after {cpu_seconds} s")

    earlier = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)


def test_the_time_limit_stops_a_hang():
    with pytest.raises(pytest.fail.Exception, match="still at work"), time_limit(0.05):
        re.fullmatch(r"(a+)+b", "a" * 40)


def read(format, name, data):
    """How many points and config values landed, or 0 if the reader refused."""
    reader = next(reader for reader in all_readers() if reader.format == format)
    with tempfile.TemporaryDirectory() as folder, time_limit():
        path = Path(folder, name)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
        facts = Facts(1, LakeFiles(Path(folder)))
        with Source(Entry(str(path), len(data), "")) as source, suppress(UnreadableError):
            reader.recognises(source)
            reader.read(source, facts)
            tables = facts.finish()
            facts.files.close()
            n_points = sum(tables["series"]["n_points"].to_pylist()) if "series" in tables else 0
            assert n_points <= len(data)
            return n_points + (len(tables["config"]) if "config" in tables else 0)
    return 0


@st.composite
def mutated(draw, data):
    for _ in range(draw(st.integers(0, 3))):
        place = draw(st.integers(0, len(data)))
        data = data[:place] + draw(st.binary(max_size=3)) + data[place + draw(st.integers(0, 3)) :]
    return data


SUMMARY = [
    {"tag": "training_step", "simple_value": 1},
    {"tag": "b", "tensor": {"dtype": 2, "double_val": [1]}, "metadata": {"plugin_data": {"plugin_name": "scalars"}}},
    {"tag": "args", "tensor": {"dtype": 7, "string_val": [b'{"a": 1}']}},
]
EVENT = Event(wall_time=1, step=300, summary={"value": SUMMARY}).SerializeToString()


@fuzz
@given(st.lists(mutated(EVENT) | st.binary(max_size=30), max_size=5), st.data())
def test_tensorboard(events, data):
    with tempfile.TemporaryDirectory() as folder:
        whole = write_events(Path(folder), events).read_bytes()
    read("tensorboard", "events.out.tfevents.1", data.draw(mutated(whole)))


NUMBERS = ["0", "1", "5", "-3", "0.5", "1e308", "1e999", "9" * 30, "1e-320", "NaN", "null", '"x"', '{"a": 1}']
ITEMS = st.lists(
    st.fixed_dictionaries(
        {
            "nested_key": st.lists(st.sampled_from(["_step", "global_step", "_timestamp", "a", "_type"]), max_size=2),
            "value_json": st.sampled_from(NUMBERS),
        }
    ),
    max_size=4,
)
RECORDS = st.one_of(
    ITEMS.map(lambda items: Record(history={"item": items})),
    ITEMS.map(lambda items: Record(summary={"update": items[1:], "remove": items[:1]})),
    ITEMS.map(lambda items: Record(run={"run_id": "a", "config": {"update": items}, "start_time": {"seconds": 1}})),
).flatmap(lambda record: mutated(record.SerializeToString()))

WANDB_HEADER = b":W&B\xe1\xbe\0"


def framed(records):
    chunks = [bytes([kind]) + record for kind, record in records]
    return b"".join(struct.pack("<IH", zlib.crc32(chunk), len(chunk) - 1) + chunk for chunk in chunks)


@fuzz
@given(st.lists(st.tuples(st.sampled_from([1, 1, 1, 1, 2, 3, 4]), RECORDS), max_size=6), st.data())
def test_wandb(records, data):
    body = framed(records)
    read("wandb", "run-a.wandb", WANDB_HEADER + data.draw(st.just(body) | mutated(body)))


LINES = [
    "\r 5%|# | @/@ [00:01<00:02]",
    "\r 5%|# | @/100 [00:01<00:02]",
    "\r   \r",
    "{'loss': @, 'epoch': @}\n",
    "{'loss': 1, 'epoch': 0.@}\n",
    "{'eval_loss': @, 'epoch': @}\n",
    "{'train_runtime': @, 'train_steps_per_second': @, 'epoch': @}\n",
    "step:@/@ loss:@ms\n",
    "step:@ - a:@ - b:np.float64(@)\n",
    "epoch=@ step=@ epoch=@ global_step=@\n",
    "step=@ epoch=@\n",
    "final loss:@\n",
    "Epoch @/@\n",
    "val loss @, acc @%\n",
    "[a] @/@ | loss=@\n",
    "seed @ | Episode @, step @k: reward @\n",
    "Test: [@/@] Loss @\n",
    "== a seed @ ==\n",
    "method=b seed=@ test_acc=@\n",
    "\r 5%|# | @/@ [00:01<00:02, 1it/s, loss=@]",
    "method seed acc\na @ @\n",
    "rollout @: {'rollout/a': @, 'train/step': @}\n",
    "seed:@\nlogging_steps=@\n",
    "{'actor_rollout_ref': {'a': @,\n",
    " 'trainer': {'b': @}}}\n",
    "\x1b[A",
]


@st.composite
def filled(draw, templates):
    first, *rest = "".join(draw(st.lists(st.sampled_from(templates), max_size=12))).split("@")
    numbers = st.sampled_from(NUMBERS) | st.integers(0, 120).map(str) | st.just("9" * 12)
    return (first + "".join(draw(numbers) + part for part in rest)).encode()


@fuzz
@given(filled(LINES).flatmap(mutated))
def test_console(data):
    read("console", "train.log", data)


@fuzz
@given(filled(LINES))
def test_console_noise_does_not_cost_a_sound_line(data):
    assert read("console", "train.log", b"step:1 sound:0.5\n" + data) >= 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "start", ["", "step:1 ", "Epoch 1 ", "step:1 - ", "{'loss': ", "final ", "{'data': {'", "a=1 "]
)
def test_long_console_lines_take_no_quadratic_time(start):
    pieces = ["1", " ", "a", "a ", "a:", "1,111", "[", "(", "'", "-", "%|", "\x1b[", "loss", "step ", "1/", "a 1 "]
    text = "step:0 a:1\n" + "".join(f"{start}{piece * (60_000 // len(piece))}}}\n" for piece in pieces)
    assert read("console", "train.log", text.encode()) >= 1


YAML = ["a: @\n", "b: ${a}\n", "a: ${b.0}\n", "c: &c [@, *c]\n", "<<: @\n", "  d: !!int @\n", "? [@]\n", "- a=@\n"]


@fuzz
@given(filled([*YAML, "e: ${..a}${oc.select:z,@}\n"]).flatmap(mutated), st.sampled_from(["config", "overrides"]))
def test_hydra(data, name):
    read("hydra", f".hydra/{name}.yaml", data)


KEYS = "results config model_args group_subtasks n-shot config_general config_tasks metric all a|b|1 a,none args _step"
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["", "peft=a", "all"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5),
    max_leaves=15,
)


@fuzz
@given(st.dictionaries(st.sampled_from(KEYS.split()), DOCUMENTS, max_size=6))
def test_json_documents(document):
    data = json.dumps(document).encode()
    read("lm_eval", "results.json", data)
    read("lighteval", "results.json", data)
    read("wandb_side_file", "wandb-summary.json", data)
    read("wandb_side_file", "wandb-metadata.json", data)


MLFLOW_RUN = {
    "meta.yaml": b"run_id: abc\nrun_name: a\nstatus: 3\nstart_time: 1700000000000\nlifecycle_stage: active\n",
    "metrics/loss": b"1700000000000 0.5 1\n1700000001000 nan 2\n",
    "params/lr": b"1e-06",
}


@fuzz
@example(MLFLOW_RUN)
@given(st.fixed_dictionaries({name: mutated(data) for name, data in MLFLOW_RUN.items()}))
def test_mlflow_folder(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, "run", name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, "run", name).write_bytes(data)
        with time_limit():
            landed = Landed(Path(folder, "run"))
    if files == MLFLOW_RUN:
        assert len(landed.points("loss")) == 2
    assert "not laid out as its format should be" not in (landed.cause or "")
    assert len(landed.points("loss")) <= len(files["metrics/loss"].splitlines())


HISTORY = Record(history={"item": [{"key": "_step", "value_json": "1"}, {"key": "a", "value_json": "0.5"}]})
SOUND_FILES = [
    ("wandb", "run-a.wandb", WANDB_HEADER + framed([(1, HISTORY.SerializeToString())])),
    ("hydra", ".hydra/config.yaml", b"a: 1\n"),
    ("hydra", ".hydra/overrides.yaml", b"- a=1\n"),
    ("lm_eval", "results.json", b'{"results": {"a": {"acc,none": 0.5}}, "config": {"model_args": "pretrained=m"}}'),
    ("lighteval", "results.json", b'{"results": {"a|b|1": {"acc": 0.5}}, "config_general": {"model_name": "m"}}'),
    ("wandb_side_file", "wandb-summary.json", b'{"_step": 1, "a": 0.5}'),
    ("wandb_side_file", "wandb-metadata.json", b'{"args": ["--lr", "1"]}'),
]


@pytest.mark.parametrize(("format", "name", "data"), SOUND_FILES, ids=[f"{f}-{name}" for f, name, _ in SOUND_FILES])
def test_a_sound_file_lands(format, name, data):
    assert read(format, name, data) >= 1


def test_sound_events_land(tmp_path):
    assert read("tensorboard", "events.out.tfevents.1", write_events(tmp_path, [EVENT]).read_bytes()) >= 1
