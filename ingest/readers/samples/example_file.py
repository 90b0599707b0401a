"""A home-made file of scored examples, with no results beside them. Qwen2.5-Math's is one."""

import re
from collections import defaultdict

from warehouse.ingest.facts import Facts
from warehouse.ingest.log import Log
from warehouse.ingest.reader import Reader
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.samples.example_rows import all_examples, first_examples
from warehouse.ingest.readers.samples.examples import example_samples, fields_of, key_for, metric_of
from warehouse.ingest.readers.samples.fields import count_of, text_of
from warehouse.ingest.readers.samples.landing import Writer, land_file
from warehouse.ingest.readers.samples.records import Numbered
from warehouse.ingest.readers.samples.sample import Part
from warehouse.ingest.source import Source

# Datasets are often rated too, under these names.
_RATINGS = ("score", "scores", "reward", "rewards")
_DATASET = re.compile(r".*/(?:data(?:sets?)?/[^/]*|(?:train|valid|validation|val|dev|test)\.json[^/]*)")
_OF_TRAINING = re.compile(r"rollout|train|completion", re.IGNORECASE)
_LIST_WORD = re.compile(
    r"[-_.]?(?:predictions|preds|samples|generations|outputs|responses|details|examples|per_[a-z]+|results)$"
)
_RESULTS_WORD = "(?:metrics|results?|summary|scores?)"
# Qwen2.5-Math ends a name with the range of questions, and puts the prompt's name after it in that of the results.
_QUESTION_RANGE = re.compile(r"_s\d+_e-?\d+$")


def recognises(source: Source) -> bool:
    # Columns that the user has named make it a table of results.
    if source.columns or not (rows := source.shared(first_examples)):
        return False
    fields = fields_of(rows)
    if any(not any(word in plain(name) for word in _RATINGS) for name in fields.scores):
        return True
    is_answered = fields.response or (fields.question and not fields.prompt)
    return bool(fields.scores and is_answered) and not _DATASET.fullmatch(source.path)


def read(source: Source, facts: Facts) -> None:
    first = source.shared(first_examples)
    fields, arm_key = fields_of(first), key_for("arm", list(first[0]))
    part = Part(None, split="train" if fields.step and _OF_TRAINING.search(source.name) else "eval")
    rows = all_examples(source, facts)
    runs = _by_run(rows, arm_key) if arm_key else {(None, None): rows}
    n_arms = len({arm for arm, _ in runs})
    writer = Writer(metric_of, metric_of, _results_file(source) if len(runs) == 1 else (None, None))
    for (arm, seed), own_rows in runs.items():
        log = Log("evaluation")
        if len(runs) > 1:
            log = Log("evaluation", f"{arm}/{seed}", is_table_row=True, arm=arm if n_arms > 1 else None, seed=seed)
        land_file(source, facts, log, example_samples(own_rows, fields, part, facts), writer)


def _by_run(rows: Numbered, arm_key: str) -> dict[tuple[str | None, int | None], Numbered]:
    """Beside an arm, a seed is a run's. Alone it may be the sampler's, so those rows are repeats of a question."""
    runs = defaultdict(list)
    for line, row in rows:
        if isinstance(row, dict):
            runs[text_of(row.get(arm_key)), count_of(row.get("seed"))].append((line, row))
    return dict(runs)


def _results_file(source: Source) -> tuple[str, str]:
    """`grpo_predictions.jsonl` goes with `grpo.json` or `grpo_metrics.json`."""
    stem = _LIST_WORD.sub("", source.name.rpartition(".")[0])
    if not stem:
        name = f"(?:eval_)?{_RESULTS_WORD}"
    else:
        name = re.escape(stem) + ("_.*metrics" if _QUESTION_RANGE.search(stem) else f"(?:[-_.]{_RESULTS_WORD})?")
    return source.path.rpartition("/")[0], rf"{name}\.json"


READER = Reader("examples", recognises, read, order=59)
