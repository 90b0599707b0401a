"""The config that Hydra composed for a job, and the overrides that it was given."""

import re
from typing import Any

from warehouse.ingest import limits
from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.parsing.documents import command_line_settings, document, mapping
from warehouse.ingest.parsing.interpolation import resolved
from warehouse.ingest.reader import Facts, Log, Reader, Source

_PATH = re.compile(r".*/\.hydra/(?:config|overrides|hydra)\.yaml(?:\.\w+)?")


def recognises(source: Source) -> bool:
    return bool(_PATH.fullmatch(source.path))


def read(source: Source, facts: Facts) -> None:
    if source.name == "hydra.yaml":
        return  # Hydra's own settings, which say nothing of the run
    config = resolved(mapping(source)) if source.name == "config.yaml" else _overrides(source)
    if config:
        facts.add_log(Log("config")).add_config(config)


def _overrides(source: Source) -> dict[str, Any]:
    overrides = source.shared(document) or []
    if not isinstance(overrides, list) or len(overrides) > limits.COLUMNS:
        raise UnreadableError("it is not a list of overrides")
    # Interpolations can be resolved only in config.yaml, and would disagree with it here.
    return command_line_settings(
        text for text in map(str, overrides) if "${" not in text and not text.startswith("hydra")
    )


READER = Reader("hydra", recognises, read, order=15)
