"""Small logs, made by the libraries that write the real ones. None of them may reach the network."""

import os
from contextlib import redirect_stderr, redirect_stdout

os.environ.update(
    WANDB_MODE="offline",
    WANDB_ERROR_REPORTING="false",
    WANDB_SILENT="true",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_ALLOW_FILE_STORE="true",
    DO_NOT_TRACK="1",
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
