"""Token shards for tests, and their statistics as NumPy computes them from the simulator's ground truth."""

import json
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from helpers import write
from warehouse.demo.rollouts import RESPONSE

PROBABILITY_EDGES = np.array([0, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99])
POSITION_EDGES = np.array([0, *(2**power for power in range(6, 20))])


def shard_path(folder, run_name, step, rank):
    return folder / f"{run_name}_trainer_logprobs_step{step:06d}_rank{rank:05d}.jsonl"


def records_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_conversion(path, records, without=()):
    """Parquet as the Hub serves it: doubles, 64-bit integers, and null for NaN."""
    rows = [
        {key: value for key, value in {"model_step": None, **record}.items() if key not in without}
        | {"vllm_logprobs": [None if np.isnan(value) else value for value in record["vllm_logprobs"]]}
        for record in records
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path)
    return path


def write_tokenizer(folder, pieces, decoder=None):
    model = {"type": "BPE", "vocab": {piece: number for number, piece in enumerate(pieces)}, "merges": []}
    document = {"version": "1.0", "added_tokens": [], "model": model, "decoder": decoder}
    return str(write(folder / "tokenizer.json", json.dumps(document)))


def true_tokens(rollouts, shape):
    """Columns with an entry for each token that the shards hold a logprob for: all but each slice's first."""
    columns = defaultdict(list)
    for rollout in sorted(rollouts, key=lambda rollout: (rollout.step, rollout.rollout_id)):
        position = np.arange(len(rollout.tokens))
        sp_rank, offset = np.divmod(rollout.start + position, shape.width)
        for name, values in {
            "step": rollout.step,
            "rollout_id": rollout.rollout_id,
            "position": position,
            "token_id": rollout.tokens,
            "role": rollout.roles,
            "trainer": rollout.trainer,
            "sampler": rollout.sampler,
            "staleness": rollout.step - 1 - rollout.model_step,
            "rank": rollout.place[0] * shape.sp_size + sp_rank,
        }.items():
            columns[name].append(np.broadcast_to(values, position.shape)[offset > 0])
    return {name: np.concatenate(parts) for name, parts in columns.items()}


def where(tokens, mask):
    return {name: values[mask] for name, values in tokens.items()}


def buckets(tokens, by):
    if by == "position":
        return POSITION_EDGES[np.digitize(tokens["position"], POSITION_EDGES) - 1]
    if by == "probability":
        return PROBABILITY_EDGES[np.digitize(np.exp(tokens["sampler"].astype(float)), PROBABILITY_EDGES) - 1]
    return tokens[by]


def statistics(tokens, clip=(0.8, 1.2)):
    """verl's formulas, token by token."""
    tokens = where(tokens, tokens["role"] == RESPONSE)
    d = tokens["trainer"].astype(float) - tokens["sampler"].astype(float)
    clamped = np.exp(np.clip(d, -20, 20))
    weight = np.minimum(clamped, 2)
    sequences = tokens["step"] * 10**6 + tokens["rollout_id"]
    return {
        "n_tokens": len(d),
        "n_rollouts": len(set(sequences)),
        "mean_abs_diff": np.abs(d).mean(),
        "max_abs_diff": np.abs(d).max(),
        "k1": (-d).mean(),
        "k3": (np.expm1(d) - d).mean(),
        "chi2": (clamped**2).mean() - 1,
        "ess": weight.mean() ** 2 / (weight**2).mean(),
        "ppl_ratio": np.mean([np.exp(-d[sequences == sequence].mean()) for sequence in set(sequences)]),
        "clip_fraction": ((np.exp(d) < clip[0]) | (np.exp(d) > clip[1])).mean(),
    }


def statistics_by(tokens, by, **options):
    tokens = where(tokens, tokens["role"] == RESPONSE)
    bucket = buckets(tokens, by)
    return {edge: statistics(where(tokens, bucket == edge), **options) for edge in np.unique(bucket).tolist()}
