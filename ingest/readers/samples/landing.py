"""The one path by which generations land: text goes to the lake as it is read, and scores follow at the end."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.facts import Facts
from warehouse.ingest.lake.schema import from_columns
from warehouse.ingest.log import Log
from warehouse.ingest.readers.samples.fields import is_advantage, says_right
from warehouse.ingest.readers.samples.sample import Part, Sample
from warehouse.ingest.readers.samples.sets import Batch, SampleSet, SampleSets

# A batch becomes a row group, which is the least that a query can read. Small ones let it pass over other questions.
BATCH_ROWS, _BATCH_CHARACTERS = 1024, 8 * limits.MIB
_TEXTS = ("prompt", "response", "target")

KeyOf = Callable[[Part, str], str | None]


def task_and_score(part: Part, score: str) -> str:
    return f"{part.task}/{score}" if part.task else score


def no_key(part: Part, score: str) -> None:
    return None


@dataclass(frozen=True)
class Writer:
    """What is known of the program that wrote a file.

    Attributes:
        metric: The key under which a score's mean lands as a point, if it does.
        aggregate_key: The key under which the writer logs that same mean, if it does.
        aggregate: The folder of its results file, and a regular expression for that file's name.
        not_scores: Keys of `Sample.scores` to pass over.
        evaluation_id: What a retry of this evaluation would share with it.
        is_filtered: Whether it may have left out the groups whose rewards were all equal.
        says_right: Whether a score of 1 means right, and 0 wrong.
        number_in: The value of a score that is written as text, from its name and that text.
    """

    metric: KeyOf = task_and_score
    aggregate_key: KeyOf = task_and_score
    aggregate: tuple[str, str] | tuple[None, None] = (None, None)
    not_scores: Collection[str] = ()
    evaluation_id: str | None = None
    is_filtered: bool = False
    says_right: Callable[[str], bool] = says_right
    number_in: Callable[[str, str], float | None] | None = None


def land_file(facts: Facts, log: Log, samples: Iterable[Sample] | Iterable[Batch], writer: Writer) -> None:
    """Land a file that holds one log of generations and nothing else."""
    if not land_samples(facts, facts.add_log(log), samples, writer):
        raise UnreadableError("it holds no whole generation")


def land_samples(facts: Facts, log: Log, samples: Iterable[Sample] | Iterable[Batch], writer: Writer) -> bool:
    """Land all the samples of a log that `facts` already has. Returns whether there were any.

    They come one by one, or in batches, which is quicker. A batch may leave out the fields that are optional.
    """
    keys = {"load_id": facts.load_id, "log_number": next(n for n, each in enumerate(facts.logs) if each is log)}
    sets, has_text = SampleSets(), False
    for given in _batches(samples):
        batch: Batch = dict.fromkeys(Sample._fields, [None] * len(given["line"])) | dict(given)
        has_text = has_text or any(batch["prompt"]) or any(batch["response"])
        questions, places = sets.add(batch, dict(_score_columns(batch["scores"], writer)))
        if facts.is_preview:
            break
        columns: dict[str, Any] = {
            name: batch[name] if facts.keeps_text else [None] * len(questions) for name in _TEXTS
        }
        columns |= {"line": batch["line"], "rollout_id": batch["rollout_id"], "question_id": questions}
        columns |= {"step": [part.step for part in batch["part"]], "set_number": places.sets}
        texts = _table("sample_texts", keys, columns | {"group_number": places.groups, "sample_index": places.indexes})
        if places.is_new.any():
            texts = texts if places.is_new.all() else texts.filter(places.is_new == 1)
            facts.files.write("sample_texts", texts)
    if not sets.by_part:
        return False
    for columns in sets.group_scores(writer.says_right):
        facts.add_table("group_scores", _table("group_scores", keys, columns))
    for part, each in sets.by_part.items():
        for score, mean in each.means.items():
            if not is_advantage(score) and (metric := writer.metric(part, score)):
                log.add_row(each.line, part.step, {metric: mean})
        facts.add_row("sample_sets", **keys, **_described(part, each, writer), has_text=has_text and facts.keeps_text)
    if has_text:
        facts.has_text = facts.keeps_text
    return True


def _batches(samples: Iterable[Sample] | Iterable[Batch]) -> Iterator[Batch]:
    batch: list[Sample] = []
    size = 0
    for sample in samples:
        if not isinstance(sample, Sample):
            yield sample
            continue
        batch.append(sample)
        size += len(sample.prompt or "") + len(sample.response or "")
        if len(batch) == BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield dict(zip(Sample._fields, zip(*batch, strict=True), strict=True))
            batch, size = [], 0
    if batch:
        yield dict(zip(Sample._fields, zip(*batch, strict=True), strict=True))


def _score_columns(rows: Sequence[Mapping[str, Any]], writer: Writer) -> Iterator[tuple[str, list[Any]]]:
    for name in dict.fromkeys(chain.from_iterable(rows)):
        if name not in writer.not_scores:
            cells = [row.get(name) for row in rows]
            if writer.number_in and str in set(map(type, cells)):
                cells = [writer.number_in(name, cell) if type(cell) is str else cell for cell in cells]
            yield name, cells


def _described(part: Part, sample_set: SampleSet, writer: Writer) -> dict[str, Any]:
    return {
        "set_number": sample_set.number,
        "line": sample_set.line,
        "step": part.step,
        "task": part.task,
        "split": part.split,
        "n_questions": len(sample_set.keys),
        "n_samples": sample_set.n_samples,
        "n_indexes": max(sample_set.n_indexes.values()),
        "scores": list(sample_set.means),
        "means": list(sample_set.means.values()),
        "aggregate_keys": [writer.aggregate_key(part, score) for score in sample_set.means],
        "aggregate_folder": writer.aggregate[0],
        "aggregate_name": writer.aggregate[1],
        "evaluation_id": writer.evaluation_id,
        "is_filtered": writer.is_filtered,
        "has_keys": all(sample_set.keys.values()),
        "n_unscored": sample_set.n_unscored,
    }


def _table(name: str, constants: dict[str, int], columns: dict[str, Any]) -> pa.Table:
    return from_columns(name, {key: [value] * len(columns["step"]) for key, value in constants.items()} | columns)
