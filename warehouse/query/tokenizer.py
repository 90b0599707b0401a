"""Token ids as text, through a tokenizer.json on disk or on the Hugging Face Hub."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from warehouse.errors import WarehouseError
from warehouse.ingest.errors import import_extra

_FILE = "tokenizer.json"
_HUB_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?")


def token_texts(tokenizer: str, ids: list[int]) -> list[str]:
    """The text that each token adds to the text before it.

    Args:
        tokenizer: A tokenizer.json, a folder that holds one, or a model's name on the Hub.
    """
    loaded = _load(tokenizer)
    return [_text(loaded, token_id) for token_id in ids]


def _text(tokenizer: Any, token_id: int) -> str:
    piece = tokenizer.id_to_token(token_id) if token_id >= 0 else None
    if piece is None:
        return f"<unknown id {token_id}>"
    # SentencePiece drops the space before the first word of a text, so a token is read as it follows itself.
    alone, twice = (tokenizer.decode([token_id] * n, skip_special_tokens=False) for n in (1, 2))
    text = twice[len(alone) :] if twice.startswith(alone) else alone
    # Part of a character has no text of its own, but its entry in the vocabulary tells it from other parts.
    return piece if "\ufffd" in text or not text else text


@cache
def _load(name: str) -> Any:
    tokenizers = import_extra("tokenizers", "tokenizer")
    path = _locate(name)
    try:
        loaded = tokenizers.Tokenizer.from_file(str(path))
        # From version 1, only a compiled tokenizer decodes.
        return loaded.compile() if hasattr(loaded, "compile") else loaded
    except Exception as error:  # The library raises nothing narrower.
        raise WarehouseError(f"{path} is not a tokenizer.json that can be read: {error}") from None


def _locate(name: str) -> Path:
    given = Path(name).expanduser()
    path = given / _FILE if given.is_dir() else given
    if path.is_file():
        return path
    # A mistyped path must not become a request to the Hub.
    is_path = given.is_dir() or name.endswith(".json") or ("/" in name and given.parent.is_dir())
    if is_path or not _HUB_NAME.fullmatch(name):
        raise WarehouseError(f"There is no {path}. --tokenizer takes a {_FILE}, its folder or a model's Hub name.")
    hub = import_extra("huggingface_hub", "tokenizer")
    try:
        return Path(hub.hf_hub_download(name, _FILE))
    except Exception as error:  # Its errors differ by version and by HTTP library.
        cause = str(error).strip().partition("\n")[0]
        raise WarehouseError(
            f"{name} is no local path, and its {_FILE} could not be fetched from the Hugging Face Hub: {cause}\n"
            "Check the name, log in with `hf auth login` if the model is gated, or give a local file."
        ) from None
