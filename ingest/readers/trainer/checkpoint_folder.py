"""A saved step's folder, judged by the names and sizes of its files. Nothing in it is opened."""

import re
from collections import Counter

from warehouse.ingest.reader import Facts, Log, Reader, Source
from warehouse.ingest.spellings import CHECKPOINT_FOLDER

_HF_WEIGHTS = re.compile(r"((?:.*/)?(?:pytorch_)?model)(?:-\d+-of-(\d{1,9}))?\.(safetensors|bin)")
_OTHER_WEIGHTS = re.compile(
    r"model.*\.(?:pt|pth|bin)"  # verl's and Megatron's shards
    r"|.*model_states\.pt"  # DeepSpeed
    r"|pytorch_model.*\.bin|.*\.(?:safetensors|distcp|ckpt|gguf)"
    r"|(?:adapter_model|weights|consolidated|checkpoint|ckpt|state_dict).*\.(?:pt|pth|bin)"
)
# These folders hold tensors too, but not the policy's.
_NOT_THE_POLICY = re.compile(r"(?:^|/)(?:critic|ref|ref_model|reference|reward_model|value_model|optimizer[^/]*)/")
_NOT_WEIGHTS = re.compile(r"optim(?!_rng)|scheduler|rng_state|random_states")
_TRAINER_FILE = re.compile(r"(?:.*/)?(?:(?:trainer_state|config|adapter_config)\.json|[^/]*\.(?:pt|pth))")
_OUTPUT = re.compile(
    r"(?:.*/)?(?:[^/]*(?:result|metric|score|eval)[^/]*|[^/]*\.(?:jsonl|parquet|csv|log|png))(?:\.gz)?"
)


def recognises(source: Source) -> bool:
    """Evaluations and rollouts are filed under the same folder names, and are not checkpoints."""
    if not CHECKPOINT_FOLDER.fullmatch(source.name):
        return False
    members = source.members
    if not members or any(_TRAINER_FILE.fullmatch(name) or _is_weights(name) for name in members):
        return True
    return not source.name.startswith("step") and not all(map(_OUTPUT.fullmatch, members))


def read(source: Source, facts: Facts) -> None:
    folder = CHECKPOINT_FOLDER.fullmatch(source.name)
    assert folder
    names = [name for name, size in source.members.items() if size and not _NOT_THE_POLICY.search(name)]
    hf_files = [match for name in names if (match := _HF_WEIGHTS.fullmatch(name))]
    shards = Counter(match.groups() for match in hf_files)
    has_hf_weights = any(found >= int(wanted or 1) for (_, wanted, _), found in shards.items())
    if shards and not has_hf_weights:
        (_, wanted, _), found = shards.most_common(1)[0]
        facts.issue(f"only {found} of its {int(wanted)} weight shards are there, so they are not counted as weights")
    has_weights = has_hf_weights or any(_is_weights(name) and not _HF_WEIGHTS.fullmatch(name) for name in names)
    saved = {"step": int(folder[1]), "path": source.path, "size_bytes": sum(source.members.values())}
    facts.add_log(Log("checkpoint")).checkpoints = [
        saved | {"has_hf_weights": has_hf_weights, "has_weights": has_weights}
    ]


def _is_weights(member: str) -> bool:
    name = member.rpartition("/")[2]
    return bool(_OTHER_WEIGHTS.fullmatch(name)) and not _NOT_WEIGHTS.search(name)


READER = Reader("checkpoint", recognises, read, order=20, reads_folders=True)
