"""The names that people give to a table's columns. docs/tables.md lists them, and a test keeps the two equal."""

import re
from functools import lru_cache

from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain

SEEDS = ("seed", "random_seed", "seed_id", "train_seed", "training_seed", "run_seed", "rng_seed")
# Where a table has several names of one role, the first listed takes it.
ROLES: dict[str, tuple[str, ...]] = {
    "project": ("project", "project_name", "wandb_project"),
    "arm": ("arm", "variant", "condition", "treatment", "ablation", "config", "config_name", "setting", "group"),
    "algorithm": ("algorithm", "algo", "method", "agent"),
    "run": ("run_name", "run", "experiment", "experiment_name", "exp_name", "exp", "name", "run_id", "experiment_id"),
    "seed": (
        *SEEDS,
        *("run_index", "run_idx", "run_number", "trial", "trial_id", "repeat"),
        *("repetition", "rep", "replicate", "fold"),
    ),
    "model": ("base_model", "model", "model_name", "model_name_or_path", "model_id"),
    "metric": ("metric", "metric_name", "tag", "key", "measure", "variable"),
    "value": ("value", "metric_value", "val", "score", "result"),
}
TASKS = ("task", "task_name", "benchmark", "split", "language", "lang", "eval_set", "test_set")
# A training log may state one of these on every line, where it says nothing about any one metric.
TASKS_IF_VARIED = (
    *("dataset", "data_source", "env", "env_id", "env_name", "environment", "game", "suite", "subset", "subject"),
    *("category", "domain", "difficulty", "phase", "mode"),
)
SPLITS = {"train", "training", "eval", "evaluation", "val", "valid", "validation", "test", "dev"}
PLANNED_STEPS = ("total_steps", "max_steps")

_ROLE_NAMES = {name for names in (*ROLES.values(), TASKS, TASKS_IF_VARIED) for name in names}
_SETTING_PREFIX = re.compile(r"(?:config|cfg|params?|hparams?|hyperparameters|args)[./]|param_", re.IGNORECASE)
_SETTING = re.compile(
    r"(?:.*[_.])?(?:lr|learning_rate|(?:batch|group|model|hidden)_size|bs|beta\d?|alpha|gamma|lambda|lam|tau|"
    r"eps(?:ilon)?|temp(?:erature)?|top_[pk]|weight_decay|wd|dropout|momentum|optimizer|scheduler|lora_r(?:ank)?|"
    r"warmup(?:_steps|_ratio)?|clip_(?:range|eps|low|high)|cliprange|max_grad_norm|loss_type|rollout_n|"
    r"(?:n|num)_(?:train_)?(?:epochs|generations|layers|heads)|max_(?:\w+_)?(?:len|length|tokens))"
    r"|(?:.*[_.])?coef(?:f|ficient)?(?:_.*)?"
)
_METRIC = re.compile(
    r"loss|reward|eprew|accura|entropy|perplexity|grad_?norm|(?:^|[^a-z])(?:acc|kl|ppl|bpb|f1|em|auc|bleu|rouge\w?|"
    r"scores?|returns?|pass|maj|win_?rate|success|exact_match|precision|recall|mse|mae|rmse|wer|hns|elo|"
    r"eval|val|gsm8k|mmlu|aime|amc|math500|humaneval|mbpp|gpqa|ifeval|hellaswag)(?:[^a-z]|$)"
)
_REMARK = re.compile(
    r"(?:.*[_/])?(?:host(?:name)?|node|job(?:_id)?|pid|message|msg|level|notes?|comments?|remarks?|status|state|"
    r"segment|attempt|rank|epoch|path|dir|file|url|time|date)"
)


@lru_cache(maxsize=4096)
def is_known(name: str) -> bool:
    return is_role(name) or columns.step_key([name]) is not None or columns.clock_of(name) is not None


@lru_cache(maxsize=4096)
def is_role(name: str) -> bool:
    return plain(name) in _ROLE_NAMES


@lru_cache(maxsize=4096)
def is_label(name: str) -> bool:
    """Whether a column's cells are names, even where they look like numbers."""
    name = plain(name)
    return name in _ROLE_NAMES and name not in (*ROLES["value"], "config", "model", "env", "agent", "run", "metric")


@lru_cache(maxsize=4096)
def setting_key(name: str) -> str | None:
    """`lr`, for a column that is marked as config: `config.lr`, `params/lr`."""
    prefix = _SETTING_PREFIX.match(name)
    return name[prefix.end() :].replace("/", ".") if prefix else None


@lru_cache(maxsize=4096)
def is_setting(name: str) -> bool:
    """By its name alone. One with a slash, such as `completions/max_length`, was logged."""
    return "/" not in name and bool(_SETTING.fullmatch(plain(name)))


def is_metric(name: str) -> bool:
    return bool(_METRIC.search(plain(name))) and not is_setting(name)


def is_remark(name: str) -> bool:
    """Whether a text column is about a row's circumstances, and so never tells one run from another."""
    return bool(_REMARK.fullmatch(plain(name)))
