"""A run inventory: a row for each run, with its folder, status, checkpoints and W&B ids."""

import re
from collections import Counter

from warehouse.ingest import columns
from warehouse.ingest.layouts import words
from warehouse.ingest.layouts.runs import whole_seed
from warehouse.ingest.layouts.words import find
from warehouse.ingest.reader import Facts, Log, Reader, Source
from warehouse.ingest.readers.home_made.opening import read_table, table_file
from warehouse.ingest.readers.run_lists.records import Record, listed, records, status_of
from warehouse.ingest.spellings import CHECKPOINT_FOLDER, WANDB_FOLDER

# The columns that mark a table as an inventory.
MARKS = {
    "folder": ("run_dir", "output_dir", "run_directory", "run_folder", "run_path", "save_dir", "checkpoint_dir"),
    "wandb_ids": ("wandb_run_ids", "wandb_ids", "wandb_run_id", "wandb_id", "wandb_url", "wandb_project_runs"),
    "wandb_folders": ("wandb_offline_dirs", "wandb_dirs", "wandb_dir"),
    "saved_steps": ("saved_steps", "checkpoint_steps", "ckpt_steps", "checkpoints"),
    "checkpoint_folders": ("all_hf_actor_ckpt_dirs", "checkpoint_dirs", "ckpt_dirs", "checkpoint_paths"),
    "final_folder": ("final_ckpt_dir", "final_checkpoint_dir", "final_checkpoint"),
    "final_hf_folder": ("final_hf_actor_dir", "final_hf_dir"),
    "size": ("run_size_bytes", "size_bytes", "run_size_human", "run_size"),
}
COLUMNS = {
    **MARKS,
    **{role: words.listed(role) for role in ("project", "arm", "algorithm", "run", "seed", "model")},
    "status": ("status", "state", "run_status"),
    "last_step": ("max_saved_step", "last_step", "final_step", "max_step"),
}
# A table with all three says what each numbered run was.
_LOOKUP = (COLUMNS["run"], COLUMNS["seed"], (*COLUMNS["arm"], *COLUMNS["algorithm"]))
_SIZE = re.compile(r"(\d{1,15}(?:[.,]\d{1,6})?) ?([KMGT]?)(i?)B", re.IGNORECASE)
_STEP_FOLDER = re.compile(rf"(.*/|)(?:{CHECKPOINT_FOLDER.pattern})(?=/|$)")


def recognises(source: Source) -> bool:
    file = table_file(source)
    if file is None or file.syntax == "object" or source.layout.keys() & {"step", "metric", "value", "task"}:
        return False
    names = list(file.names)
    if columns.training_step_keys(names) or find(names, [columns.WANDB_STEP, "metric", *words.listed("task")]):
        return False
    if not (
        find(names, (*words.listed("run"), *words.listed("arm"), *MARKS["folder"]))
        or source.layout.keys() & {"run", "arm"}
    ):
        return False
    has_scores = any(map(words.is_score, file.numbers))
    if has_scores and (columns.step_key(names) or find(names, words.listed("task_if_varied"))):
        return False
    if any(find(names, spellings) for spellings in MARKS.values()):
        return True
    is_about_runs = find(names, (*words.listed("seed"), "experiment", "run", "run_name"))
    has_results = not all(words.is_known(name) or words.is_setting(name) or _is_column(name) for name in file.numbers)
    describes_runs = find(names, COLUMNS["status"]) or any(map(words.is_setting, names))
    describes_runs = describes_runs or all(find(names, spellings) for spellings in _LOOKUP)
    return bool(is_about_runs and describes_runs and not has_results and not columns.step_key(names))


def _is_column(name: str) -> bool:
    return any(find([name], spellings) for spellings in COLUMNS.values())


def read(source: Source, facts: Facts) -> None:
    table = read_table(source, lambda _: True)
    rows = records(table, source, COLUMNS, keywords=("project", "arm", "algorithm"))
    seen: Counter[tuple[object, ...]] = Counter()
    # Beside scores, other numbers are results too; alone, they are counts that the other columns repeat.
    has_scores = any(
        words.is_score(name) or not all(map(words.is_round, table.numbers(name).values.tolist()))
        for name in filter(table.holds_numbers, table.names)
    )

    def is_score(name: str) -> bool:
        return has_scores and not (words.is_setting(name) or columns.is_bookkeeping(name) or columns.clock_of(name))

    for row in rows:
        folder = row.text("folder")
        name = row.text("run") or (None if row.text("arm") or not folder else folder.rstrip("/").rpartition("/")[2])
        if not (name or row.text("arm")) or row.is_total():
            row.report("this row was left out: it names no run")
            continue
        log = facts.add_log(_log(row, name))
        seen[names := (log.project, log.arm, log.name, row.text("seed"))] += 1
        log.key = "|".join(str(part or "") for part in (*names, seen[names]))
        _add_checkpoints(log, row)
        log.add_config(row.settings(), row.line)
        log.add_row(row.line, None, row.scores(is_score))
    if not rows:
        table.report("it has no rows")
    table.pass_on_problems(facts)


def _log(row: Record, name: str | None) -> Log:
    seed = row.text("seed")
    log = Log(
        "inventory",
        line=row.line,
        is_table_row=True,
        project=row.text("project"),
        name=name,
        arm=row.text("arm"),
        seed=whole_seed(seed) if seed else None,
        algorithm=row.text("algorithm"),
        base_model=row.text("model"),
        wandb_ids=_wandb_ids(row),
        output_dir=row.text("folder"),
        status=status_of(row),
        last_step=row.whole("last_step"),
        size_bytes=_size(row),
    )
    if seed and log.seed is None:
        row.report(f"the seed {seed!r} is not a whole number, so the run has none")
    return log


def _wandb_ids(row: Record) -> list[str]:
    """From ids, `project/id`, links or folders. An id that is given twice was two attempts."""
    entries = listed(row.text("wandb_ids")) or listed(row.text("wandb_folders"))
    ends = [entry.partition("?")[0].removesuffix("/overview").rstrip("/").rpartition("/")[2] for entry in entries]
    return [folder[1] if (folder := WANDB_FOLDER.fullmatch(end)) else end for end in ends if end]


def _size(row: Record) -> int | None:
    if not (size := _SIZE.fullmatch(row.text("size") or "")):
        return row.whole("size")
    unit = (1024 if size[3] else 1000) ** " KMGT".index(size[2].upper() or " ")
    return round(float(size[1].replace(",", ".")) * unit)


def _add_checkpoints(log: Log, row: Record) -> None:
    """A listed folder has Hugging Face weights if the list goes on into `huggingface`."""
    paths: dict[int, str | None] = {}
    with_hf_weights = set()
    entries = [entry for role in ("saved_steps", "checkpoint_folders") for entry in listed(row.text(role))]
    for entry in filter(None, [*entries, row.text("final_folder"), row.text("final_hf_folder")]):
        if folder := _STEP_FOLDER.match(entry):
            paths[int(folder[2])] = folder[0]
            if "huggingface" in entry[folder.end() :] or entry == row.text("final_hf_folder"):
                with_hf_weights.add(int(folder[2]))
        elif (step := whole_seed(entry)) is not None:
            paths.setdefault(step, None)
        elif entry in entries:
            row.report(f"{entry[:60]!r} is neither a step nor a checkpoint's folder")
    says_which = row.says("checkpoint_folders", "hf")
    for step, path in sorted(paths.items()):
        is_hf = True if step in with_hf_weights else False if says_which else None
        weights = {"has_hf_weights": is_hf, "has_weights": is_hf or None}
        log.checkpoints.append({"line": row.line, "step": step, "path": path, **weights})
    if log.last_step is None and paths:
        log.last_step = max(paths)


READER = Reader("inventory", recognises, read, order=44)
