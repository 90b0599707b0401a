"""Simulated rollouts, packed into rows as open-instruct packs them. They are the ground truth of `shards`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

PROMPT, RESPONSE, TOOL = 0, 1, 2
PAD_TOKEN, START_TOKEN, END_TOKEN = 0, 1, 2


@dataclass(frozen=True)
class Shape:
    """The size of one step.

    Attributes:
        sp_size: Ranks that share a packed row, each holding one slice of it.
        lines: Micro-batches, so lines in each shard.
        rows: Packed rows in a micro-batch.
        width: Tokens in a slice. Its logprob arrays have one fewer.
        mean_length: Tokens in a rollout, with its prompt.
        turn_length: Tokens that the model writes between two tool outputs.
    """

    world_size: int = 4
    sp_size: int = 2
    lines: int = 2
    rows: int = 1
    width: int = 256
    mean_length: int = 160
    turn_length: int = 50
    vocab_size: int = 1000
    samples_per_prompt: int = 4


FULL_SIZE = Shape(16, 4, lines=13, width=16_598, mean_length=13_000, turn_length=700, vocab_size=248_000)


@dataclass(frozen=True)
class Rollout:
    """A prompt and its response. The logprobs hold the writer's sentinels.

    Attributes:
        step: The trainer's step, from 1.
        place: Its data-parallel rank, micro-batch and row.
        start: Its first token's position in the packed row.
    """

    step: int
    rollout_id: int
    place: tuple[int, int, int]
    start: int
    model_step: int
    reward: float
    tokens: NDArray[np.int32]
    roles: NDArray[np.int8]
    trainer: NDArray[np.float32]
    sampler: NDArray[np.float32]


def simulate_step(shape: Shape, step: int, first_step: int, gap: float, rng: np.random.Generator) -> list[Rollout]:
    """One step's rollouts, in packing order. `gap` scales the disagreement between trainer and sampler."""
    spans = [
        ((dp_rank, line, row), start, length)
        for dp_rank in range(shape.world_size // shape.sp_size)
        for line in range(shape.lines)
        for row in range(shape.rows)
        for start, length in _pack_row(shape, rng, is_longest=line == row == 0)
    ]
    rollouts = []
    for rollout_id, (place, start, length) in zip(rng.permutation(len(spans)).tolist(), spans, strict=True):
        # The weights that a process starts with are labelled with its first step, so staleness -1 occurs.
        model_step = max(first_step, step - 1 - int(rng.integers(3)))
        roles = _roles(shape, length, rng)
        trainer, sampler = _logprobs(roles, gap * (1 + 0.5 * max(step - 1 - model_step, 0)), rng)
        tokens = _tokens(shape, length, rng)
        reward = float(rng.random() < 0.3 + 0.4 * step / (step + 50))
        rollouts.append(Rollout(step, rollout_id, place, start, model_step, reward, tokens, roles, trainer, sampler))
    return rollouts


def _pack_row(shape: Shape, rng: np.random.Generator, is_longest: bool) -> list[tuple[int, int]]:
    """The start and length of each rollout in a row. The longest row of a group sets the width of its slices."""
    capacity = shape.sp_size * shape.width
    end = capacity if is_longest else int(capacity * (1 - min(rng.exponential(0.05), 0.5)))
    shortest = max(4, shape.mean_length // 8)
    spans, start = [], 0
    while start < end:
        length = max(shortest, int(rng.gamma(3, shape.mean_length / 3)))
        length = length if start + length + shortest <= end else end - start
        spans.append((start, length))
        start += length
    return spans


def _roles(shape: Shape, length: int, rng: np.random.Generator) -> NDArray[np.int8]:
    roles = np.full(length, RESPONSE, np.int8)
    position = max(2, min(length // 2, int(shape.mean_length * rng.uniform(0.09, 0.12))))
    roles[:position] = PROMPT
    while (position := position + 1 + int(rng.exponential(shape.turn_length))) < length - 1:
        end = min(length - 1, position + 1 + int(rng.exponential(shape.turn_length / 6)))
        roles[position:end] = TOOL
        position = end
    return roles


def _tokens(shape: Shape, length: int, rng: np.random.Generator) -> NDArray[np.int32]:
    # Log-uniform ids follow Zipf's law, as text does.
    ids = np.exp(rng.random(length, np.float32) * np.float32(np.log(shape.vocab_size / 12))) * 12 - 9
    tokens = ids.astype(np.int32)
    tokens[0], tokens[-1] = START_TOKEN, END_TOKEN
    return tokens


def _logprobs(
    roles: NDArray[np.int8], gap: float, rng: np.random.Generator
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Most tokens are near certain. The two sides differ most on unlikely tokens, and late in a rollout."""
    length = len(roles)
    surprise = rng.standard_exponential(length, np.float32) * rng.random(length, np.float32) ** 3 * np.float32(1.6)
    drift = np.linspace(2 * gap, 4 * gap, length, dtype=np.float32)
    sampler = -surprise
    trainer = sampler * np.exp(drift * rng.standard_normal(length, np.float32))
    trainer[roles != RESPONSE] = 1.0
    sampler[roles == PROMPT] = np.nan
    sampler[roles == TOOL] = 0.0
    return trainer, sampler
