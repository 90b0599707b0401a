"""Small logs, made by the libraries that write the real ones. None of them may reach the network."""

import os
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

os.environ.update(
    WANDB_MODE="offline",
    WANDB_ERROR_REPORTING="false",
    WANDB_SILENT="true",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_ALLOW_FILE_STORE="true",
    DO_NOT_TRACK="1",
    HF_HUB_DISABLE_TELEMETRY="1",
)


def write_trainer_console(
    path,
    *,
    total=100,
    every=5,
    resume_from=0,
    stop_at=None,
    eval_every=None,
    log_first_step=False,
    buffered=False,
    bars=True,
    fast=False,
    steps_per_epoch=50,
):
    """Append what a simulated Hugging Face trainer prints through tqdm. Each loss is its step, so steps can be checked.

    `buffered` holds stdout back as `python train.py > log 2>&1` does; `fast` skips redrawings as a quick loop does.
    """
    from tqdm import tqdm

    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        open(path, "a", buffering=-1 if buffered else 1) as out,
        open(path if bars else os.devnull, "a", buffering=1) as err,
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        drawing = {"mininterval": 1000 if fast else 0, "miniters": 1, "ncols": 80}
        for _ in tqdm(range(4), desc="Loading checkpoint shards", **drawing):
            pass
        for _ in tqdm(range(7), **drawing):
            pass
        bar = tqdm(total=total, **drawing)
        for step in range(resume_from + 1, (stop_at or total) + 1):
            bar.update(step - bar.n)
            epoch = round(step / steps_per_epoch, 2)
            if step % every == 0 or (log_first_step and step == 1):
                bar.write(str({"loss": float(step), "grad_norm": 1 / step, "learning_rate": 1e-6, "epoch": epoch}))
            if eval_every and step % eval_every == 0:
                with tqdm(total=3, leave=False, **drawing) as evaluation:
                    for _ in range(3):
                        evaluation.update()
                    bar.write(str({"eval_loss": float(step), "eval_runtime": 1.5, "epoch": epoch}))
        if not stop_at:
            closing = {"train_runtime": total / 2, "train_steps_per_second": 2.0, "train_loss": 0.25, "epoch": epoch}
            bar.write(str(closing))
        bar.close()
    return path


@contextmanager
def wandb_run(folder, *, exit_code=0, settings=None, **init):
    """An offline W&B run under `folder/wandb`, to log to. `init` goes to `wandb.init`: project, name, id, config."""
    import wandb

    folder.mkdir(parents=True, exist_ok=True)
    quiet = {"console": "off", "x_disable_stats": True, "x_disable_meta": True, "x_save_requirements": False}
    own_folders = {f"WANDB_{name}_DIR": str(folder / ".cache") for name in ("CONFIG", "CACHE", "DATA")}
    with mock.patch.dict(os.environ, own_folders):
        options = wandb.Settings(**quiet | {"disable_git": True, "symlink": False} | (settings or {}))
        run = wandb.init(dir=folder, mode="offline", settings=options, **init)
        try:
            yield run
        finally:
            run.finish(exit_code=exit_code)
            # Only stopping W&B's helper process makes sure that the log is whole on disk.
            wandb.teardown()


def wandb_file(run):
    return Path(run.settings.sync_file)


def write_wandb(folder, rows, **init):
    """Log each row, at its `_step` if it has one, and return the `.wandb` file."""
    with wandb_run(folder, **init) as run:
        for row in rows:
            run.log({key: value for key, value in row.items() if key != "_step"}, step=row.get("_step"))
        return wandb_file(run)


@contextmanager
def trackio_in(folder):
    """The `trackio` module, keeping its projects in `folder`."""
    with mock.patch.dict(os.environ, TRACKIO_DIR=str(folder)):
        import trackio

    with (
        mock.patch("trackio.sqlite_storage.TRACKIO_DIR", folder),
        mock.patch("trackio.utils.TRACKIO_DIR", folder),
        # It would ask the Hub for the user's name.
        mock.patch("trackio.run._get_default_namespace", return_value="lab"),
        mock.patch("trackio._install_sigterm_handler"),
        # It exports only once it has looked on the Hub for an earlier export.
        mock.patch("trackio.sqlite_storage.SQLiteStorage._dataset_import_attempted", True),
    ):
        yield trackio


def write_trackio(folder, rows, **init):
    """Log each row, at its `_step` if it has one. `init` goes to `trackio.init`: project, name, config, resume."""
    with trackio_in(folder) as trackio:
        trackio.init(auto_log_cpu=False, auto_log_gpu=False, capture_console=False, embed=False, **init)
        for row in rows:
            trackio.log({key: value for key, value in row.items() if key != "_step"}, step=row.get("_step"))
        trackio.log_system({"gpu/utilization": 90})
        trackio.finish()


def export_trackio(folder):
    """Write each project's Parquet files beside its database, as Trackio does to sync them to the Hub."""
    with trackio_in(folder) as trackio:
        trackio.sqlite_storage.SQLiteStorage.export_to_parquet()


def write_swanlab(folder, rows, *, axes=None, state="success", **init):
    """An offline SwanLab run under `folder/swanlog`. Returns its log. `axes` go to `define_metric`."""
    with mock.patch.dict(os.environ, SWANLAB_MODE="offline", SWANLAB_ROOT=str(folder / ".cache")):
        import swanlab

        before = set(folder.glob("swanlog/*/*.swanlab"))
        probes = dict.fromkeys(("hardware", "runtime", "requirements", "git", "monitor"), False)
        settings = swanlab.Settings(probe=probes, terminal={"proxy_type": "none"})
        swanlab.init(mode="offline", log_dir=str(folder / "swanlog"), settings=settings, **init)
        for key, axis in (axes or {}).items():
            swanlab.define_metric(key, x_axis=axis)
        for row in rows:
            swanlab.log({key: value for key, value in row.items() if key != "_step"}, step=row.get("_step"))
        swanlab.finish(state=state, error=None if state == "success" else "out of memory")
    (log,) = set(folder.glob("swanlog/*/*.swanlab")) - before
    return log


def write_tensorboard(folder, rows, *, started_at=1_700_000_000, texts=None):
    """Write {step: {tag: value}} or (step, values) pairs a second apart, as PyTorch does, and return the event file."""
    from tensorboardX.proto.event_pb2 import Event
    from tensorboardX.summary import scalar, text

    events = [Event(wall_time=started_at, summary=text(tag, body)) for tag, body in (texts or {}).items()]
    for second, (step, values) in enumerate(rows.items() if isinstance(rows, dict) else rows, 1):
        events += [Event(wall_time=started_at + second, step=step, summary=scalar(*item)) for item in values.items()]
    return write_events(folder, [event.SerializeToString() for event in events], started_at=started_at)


def write_events(folder, events, *, started_at=1_700_000_000):
    """Frame serialised events with TensorBoard's own record writer."""
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"events.out.tfevents.{int(started_at)}.host.1.0"
    with path.open("wb") as file:
        writer = RecordWriter(file)
        for event in [Event(wall_time=started_at, file_version="brain.Event:2").SerializeToString(), *events]:
            writer.write(event)
    return path


def mlflow_client(store):
    """A client of a SQLite store if the path ends in `.db`, and else of a file store."""
    from mlflow import MlflowClient

    store.parent.mkdir(parents=True, exist_ok=True)
    return MlflowClient(f"sqlite:///{store}" if store.suffix == ".db" else store.as_uri())


def write_mlflow(client, rows, *, experiment="Default", name=None, params=None, status="FINISHED"):
    """Log {step: {key: value}} or (step, values) pairs a second apart from 1,700,000,000, and return the run's id."""
    from mlflow.entities import Metric, Param

    found = client.get_experiment_by_name(experiment)
    experiment_id = found.experiment_id if found else client.create_experiment(experiment)
    start_ms = 1_700_000_000_000
    run_id = client.create_run(experiment_id, start_time=start_ms, run_name=name).info.run_id
    metrics = [
        Metric(key, value, start_ms + 1000 * second, step)
        for second, (step, values) in enumerate(rows.items() if isinstance(rows, dict) else rows, 1)
        for key, value in values.items()
    ]
    client.log_batch(run_id, metrics, [Param(key, str(value)) for key, value in (params or {}).items()])
    if status != "RUNNING":
        client.set_terminated(run_id, status)
    return run_id
