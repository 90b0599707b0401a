"""How a model was evaluated, in the same words for every harness, so that equal settings compare equal."""

from collections.abc import Mapping
from typing import Any

import xxhash

from warehouse.ingest.facts import Facts

_LONGEST_SHOWN = 24
# Another seed gives another sample of the same measurement.
_NOT_SETTINGS = ("seed", "random_seed")


def prompt_settings(*, shots: Any, uses_chat_template: Any, system_prompt: Any) -> dict[str, Any]:
    """Each model has a chat template of its own, so only whether one was used is a setting."""
    return {
        "num_fewshot": shots if type(shots) is int and shots > 0 else None,
        "chat_template": "yes" if uses_chat_template else None,
        "system_prompt": _short(system_prompt) if system_prompt else None,
    }


def generation_settings(stated: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _short(value) for name, value in stated.items() if name not in _NOT_SETTINGS and value is not None}


def subset(n_scored: Any, n_items: Any) -> str | None:
    is_partial = type(n_scored) is int and type(n_items) is int and n_scored < n_items
    return f"{n_scored} of {n_items}" if is_partial else None


def warn_of_subset(facts: Facts, cause: str) -> None:
    facts.issue(cause, remedy="Compare them only with scores from the same part, or evaluate again in full.")


def _short(value: Any) -> str:
    """One spelling of a value, whether it came from JSON or from a command line. A long text becomes a hash."""
    text = str(value)
    try:
        return f"{float(text):.12g}"
    except ValueError:
        text = text.lower() if text in ("True", "False") else text
    is_plain = len(text) <= _LONGEST_SHOWN and text.isprintable()
    return text if is_plain else f"#{xxhash.xxh32_hexdigest(text.encode(errors='replace'))}"
