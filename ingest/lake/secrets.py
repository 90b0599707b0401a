"""Nested configs as flat text pairs, with secrets taken out before they can reach the lake."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.lake import printed
from warehouse.ingest.words import seed_rows

REDACTED = "[redacted]"

# `token` alone names a credential, but `eos_token` and `max_tokens` are hyperparameters.
_SECRET_NAME = (
    r"(?:api[_-]?key|access[_-]?key(?:[_-]?id)?|private[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?s?|"
    r"passw(?:or)?d|passphrase|pwd|credentials?|authorization|cookie|(?:wandb|openai|account|license)[_-]?key|"
    r"(?:access|auth|api|hf|hub|huggingface|wandb|github|gh|gitlab|slack|bot|bearer|session|refresh|security|"
    r"tracking|databricks|secret|private)[_-]?token|"
    # An environment variable's name, such as NEPTUNE_TOKEN or ANTHROPIC_KEY.
    r"(?-i:(?<=[A-Z0-9])(?<!EOS|BOS|PAD|UNK|SEP|CLS|EOT|END|PER)(?<!MASK|STOP)_(?:TOKEN|KEY)))"
)
_SECRET_KEY = re.compile(
    rf"(?:{_SECRET_NAME}|(?:^|[./])token|(?:wandb|api)\.key|^--token)$|(?:^|\.)(?:secrets?|credentials?)\.",
    re.IGNORECASE,
)
# The models look for these too, since older stores hold them. They are tried on `key=value` as well as on text.
LABELLED_SECRETS = [re.compile(row["pattern"]) for row in seed_rows("secret_texts")]
_SECRET_TEXTS = [
    *LABELLED_SECRETS,
    re.compile(
        rf"({_SECRET_NAME}[\"']?\s{{0,3}}[=:]\s{{0,3}}[\"']?(?:Bearer |Basic )?)[^\s\"',;&}}\]]+", re.IGNORECASE
    ),
    re.compile(rf"(--[\w.-]{{0,40}}?{_SECRET_NAME}[\"']?,?\s{{1,3}}[\"']?)[^\s\"',\]]+", re.IGNORECASE),
    re.compile(r"((?:--|[?&,\s]|^)token[= ])[^\s\"',&]{8,}"),
    re.compile(r"(://[^/\s:@]{0,200}:)[^/\s@]{1,500}(?=@)"),
    re.compile(r"(://)[^/\s:@]{20,500}(?=@)"),
    re.compile(r"(Bearer )[\w.~+/=-]{16,}"),
    re.compile(
        r"()\b(?:hf_[A-Za-z0-9]{30,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|"
        r"sk-[\w-]{0,100}?[A-Za-z0-9]{16}[\w-]*|"
        r"(?:AKIA|ASIA)[A-Z0-9]{16}|xox[abprs]-[\w-]{10,}|wandb_v1_\w{30,})"
    ),
]
_SHORTEST_SECRET_TEXT = 8
_SHORTEST_LABELLED = 16
# Environment variables hold secrets under names that nobody can list, so none is kept.
_ENVIRONMENTS = ("env_vars", "environ", "environment_variables", "env_variables")


def redact(text: str) -> str:
    """The text less any credential that its shape or its label gives away."""
    if len(text) >= _SHORTEST_SECRET_TEXT:
        for pattern in _SECRET_TEXTS:
            text = pattern.sub(rf"\g<1>{REDACTED}", text)
    return text


def without_labelled_secrets(key: str, value: str) -> str:
    """A config value as the models show it."""
    pair = f"{key}={value}"
    for pattern in LABELLED_SECRETS:
        pair = pattern.sub(rf"\g<1>{REDACTED}", pair)
    return pair[len(key) + 1 :]


def flatten(config: Mapping[Any, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, str | None]]:
    """Dotted keys with their values as text: strings as they are, None as None, and the rest as JSON."""
    if depth > limits.NESTING_DEPTH:
        raise UnreadableError(f"its config is nested over {limits.NESTING_DEPTH} levels deep")
    has_environment = "PATH" in config and not {"HOME", "PWD", "SHELL"}.isdisjoint(config)
    for name, value in config.items():
        key = f"{prefix}{name}"
        if (name in _ENVIRONMENTS and isinstance(value, Mapping)) or (has_environment and str(name).isupper()):
            continue
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{key}.", depth + 1)
        elif value is None:
            yield key, None
        elif _is_secret(key, value):
            yield key, REDACTED
        else:
            yield key, redact(value if isinstance(value, str) else _as_json(value, depth))


def with_fields(key: str, text: str | None) -> tuple[str | None, dict[str, str | None]]:
    """A value, and its fields under dotted keys if it is a printed object. A secret field is taken out of both."""
    if text is None or (fields := printed.fields(text)) is None:
        return text, {}
    kept = dict(flatten(fields, f"{key}."))
    for field, value in _leaves(fields, f"{key}."):
        if value and len(value) >= _SHORTEST_SECRET_TEXT and kept.get(field, REDACTED) == REDACTED:
            text = text.replace(value, REDACTED)
    return text, kept


def _leaves(fields: dict[str, Any], prefix: str) -> Iterator[tuple[str, str | None]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _as_json(value: Any, depth: int) -> str:
    return json.dumps(_without_secrets(value, depth), default=str, skipkeys=True)


def _without_secrets(value: Any, depth: int) -> Any:
    """A list is kept as one value, but may hold tables of its own, or a command's arguments."""
    if depth > limits.NESTING_DEPTH:
        raise UnreadableError(f"its config is nested over {limits.NESTING_DEPTH} levels deep")
    if isinstance(value, Mapping):
        return {name: _under(str(name), item, depth) for name, item in value.items()}
    if isinstance(value, list | tuple):
        flags = (item if isinstance(item, str) and item.startswith("--") else "" for item in ("", *value))
        return [_under(flag, item, depth) for flag, item in zip(flags, value, strict=False)]
    return value


def _under(name: str, value: Any, depth: int) -> Any:
    return REDACTED if name and _is_secret(name, value) else _without_secrets(value, depth + 1)


def _is_secret(key: str, value: Any) -> bool:
    is_long = isinstance(value, str) and len(value) >= _SHORTEST_LABELLED
    # OpenRLHF takes the key as the value of `--use_wandb`, where other trainers take true or false.
    if is_long and (key.endswith("use_wandb") or without_labelled_secrets(key, value[:200]).startswith(REDACTED)):
        return True
    return bool(_SECRET_KEY.search(key)) and not isinstance(value, bool | None)
