"""OpenAI-style responses with logprobs: a batch's output, or a line for each bare response."""

import json
import re
from functools import partial

import msgspec

from warehouse.ingest.reader import Facts, Log, Reader, Source
from warehouse.ingest.readers.samples.fields import count_of, turn_text
from warehouse.ingest.readers.samples.landing import Writer
from warehouse.ingest.readers.samples.sample import Part, Sample
from warehouse.ingest.readers.tokens.choices import Choice
from warehouse.ingest.readers.tokens.spans import Span
from warehouse.ingest.readers.tokens.whole import Rollout, land_lines

# The first line's own keys, ahead of anything nested. A table that only holds responses may have scores beside them.
_START = re.compile(r'\{[^{\n]*"(?:custom_id"|choices": ?\[\{)')
_LOGPROBS = re.compile(rb'"logprobs": ?\{')


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None


class _Response(msgspec.Struct):
    """A batch's line holds a `response`, which holds a `body`, which is what a bare response is."""

    id: str | None = None
    custom_id: str | int | None = None
    response: "_Response | None" = None
    body: "_Response | None" = None
    model: str | None = None
    # SGLang's batches have one choice, in no list.
    choices: list[Choice] | Choice | None = None
    prompt_token_ids: list[int] | None = None
    usage: _Usage | None = None


_DECODER = msgspec.json.Decoder(_Response)


def recognises(source: Source) -> bool:
    return b"[" in source.head and bool(_LOGPROBS.search(source.head) and _START.match(source.head_text))


def read(source: Source, facts: Facts) -> None:
    log = Log("evaluation")
    land_lines(source, facts, log, _parse, partial(_convert, log), Writer())


def _parse(text: bytes) -> _Response:
    """Most of a line is each token's bytes and runners-up. A typed parser skips those, but takes no `-Infinity`."""
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return msgspec.convert(json.loads(text), _Response)


def _convert(log: Log, line: int, response: _Response) -> list[Rollout]:
    question = str(response.id or line if response.custom_id is None else response.custom_id)
    response = response.response or response
    response = response.body or response
    if not response.choices:
        raise ValueError("its request failed, or it has no choices")
    log.evaluated_model = log.evaluated_model or response.model
    if response.model not in (None, log.evaluated_model):
        raise ValueError("it is of another model than the first line; give each model a file")
    n_prompt = count_of(response.usage and response.usage.prompt_tokens) or 0
    return [
        Rollout(
            Sample(line, Part(None), {}, None, choice.text or turn_text(choice.message or {}), None, question),
            [Span(response.prompt_token_ids, False), choice.span()],
            first_position=0 if response.prompt_token_ids else min(n_prompt, 1 << 30),
            recorded={"finish_reason": choice.finish_reason},
        )
        for choice in (response.choices if isinstance(response.choices, list) else [response.choices])
    ]


READER = Reader("openai_responses", recognises, read, order=9)
