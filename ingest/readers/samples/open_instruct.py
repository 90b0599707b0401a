"""open-instruct's rollout records as generations. They hold token ids and no text, so each points to its tokens."""

from collections.abc import Iterable, Iterator

from warehouse.ingest.facts import Facts
from warehouse.ingest.log import Log
from warehouse.ingest.readers.samples.fields import count_of, hashed, text_of
from warehouse.ingest.readers.samples.landing import Writer, land_samples, no_key
from warehouse.ingest.readers.samples.records import Record
from warehouse.ingest.readers.samples.sample import Part, Sample
from warehouse.ingest.source import Source

# The groups whose rewards were all equal are usually dropped before saving, so the mean is not the run's reward.
_WRITER = Writer(no_key, no_key, is_filtered=True)


def land_rollouts(
    source: Source, facts: Facts, log: Log, records: Iterable[tuple[int, Record]], were_trained_on: bool
) -> None:
    """Each record has a whole `step` and `sample_idx`."""
    land_samples(source, facts, log, _samples(records, were_trained_on), _WRITER)


def _samples(records: Iterable[tuple[int, Record]], were_trained_on: bool) -> Iterator[Sample]:
    last_step = restart = 0
    questions: dict[int | None, str] = {}  # by group of this step
    for line, record in records:
        # The data loader counts steps from 0, and the trainer from 1.
        step, group, prompt = record["step"] + 1, count_of(record.get("prompt_idx")), record.get("prompt_tokens")
        if step != last_step or group is None:
            questions = {}
        if group not in questions:
            questions[group] = hashed(str(prompt) if prompt else f"{step}/{group}")
        restart, last_step = restart + (step < last_step), step
        yield Sample(
            line,
            Part("train", step, "train", restart),
            {name: record.get(name) for name in ("reward", "advantage")},
            prompt=None,
            response=None,
            target=text_of(record.get("ground_truth")),
            question=questions[group],
            group=group,
            rollout_id=record["sample_idx"] if were_trained_on else None,
        )
