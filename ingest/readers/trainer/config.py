"""The settings that a trainer saves in its run's folder. A model's config, or a recipe in a repository, is not one."""

import os
import re
from typing import Any

from warehouse.ingest.errors import UnreadableError
from warehouse.ingest.parsing.documents import mapping
from warehouse.ingest.parsing.interpolation import resolved
from warehouse.ingest.reader import Facts, Log, Reader, Source
from warehouse.ingest.spellings import CHECKPOINT_FOLDER, SEED

# Only trainers write these names; anyone may write the others.
_SAVED_NAME = re.compile(r"(?:(?:train|training|sft|rlhf|run)_)?args\.(?:json|ya?ml)")
_COMMON_NAME = re.compile(
    r"(?:(?:train|training|run|experiment|resolved)_)?(?:config|cfg|hparams|hyperparameters|params)\.(?:json|ya?ml)"
)
_RATE = re.compile(r"""(?<![a-z])(?:lr|learning_rate)["']?\s{0,3}:""")
_OTHER_SETTING = re.compile(r"""(?<![a-z])(?:seed|batch_size|epochs|max_steps|kl_coef)["']?\s{0,3}:""")
_MODELS_OWN_KEYS = {"architectures", "model_type", "peft_type", "transformers_version"}
_OUTPUT_KEYS = ("output_dir", "log_path", "log_dir", "save_dir", "run_dir", "out_dir")
_LOG = re.compile(
    rf".*tfevents.*|trainer_state\.json|{CHECKPOINT_FOLDER.pattern}|(?:train|output|stdout)\w*\.log"
    r"|(?!.*(?:config|args)).*(?:result|metrics|scores|eval|summary|history|progress|log).*"
    r"\.(?:jsonl?|csv|parquet)(?:\.gz|\.zst)?"
)
_PROJECT_FILES = r"pyproject\.toml|setup\.py|\.git"


def recognises(source: Source) -> bool:
    is_saved = bool(_SAVED_NAME.fullmatch(source.name))
    if not is_saved and not _COMMON_NAME.fullmatch(source.name):
        return False
    if not _RATE.search(source.head_text) and not _OTHER_SETTING.search(source.head_text):
        return False
    if is_saved and _RATE.search(source.head_text):
        return True
    try:
        config = mapping(source)
    except UnreadableError as error:
        source.obstacle = str(error)
        return False
    return _MODELS_OWN_KEYS.isdisjoint(config) and (source.entry.is_named or _is_in_its_run(source, config))


def _is_in_its_run(source: Source, config: dict[Any, Any]) -> bool:
    folder = os.path.dirname(source.path)
    name = os.path.basename(folder)
    if SEED.search(name):
        return True
    if any(os.path.basename(str(config[key]).rstrip("/")) == name for key in _OUTPUT_KEYS if key in config):
        return True
    return source.access.finds(folder, _LOG.pattern) and not source.access.finds(folder, _PROJECT_FILES)


def read(source: Source, facts: Facts) -> None:
    facts.add_log(Log("config")).add_config(resolved(mapping(source)))


READER = Reader("trainer_config", recognises, read, order=40)
