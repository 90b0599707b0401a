"""The names that people give to a table's columns. docs/tables.md lists them, and a test keeps the two equal."""

import re
from functools import lru_cache

from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.words import metric_words

SEEDS = (
    *("seed", "random_seed", "seed_id", "train_seed", "training_seed", "run_seed", "rng_seed", "model_seed"),
    *("init_seed", "seed_model", "seed_train", "seed_idx", "seed_index", "seed_value", "random_state"),
)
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
SPLITS = {*metric_words("training_split"), *metric_words("held_out")}
PLANNED_STEPS = ("total_steps", "max_steps")

_ROLE_NAMES = {name for names in (*ROLES.values(), TASKS, TASKS_IF_VARIED) for name in names}
_SETTING_PREFIX = re.compile(r"(?:config|cfg|params?|hparams?|hyperparameters|args)[./]|param_|cfg_", re.IGNORECASE)
_SETTING = re.compile(
    r"(?:.*[_.])?(?:lr|learning_rate|(?:batch|group|model|hidden|buffer)_size|bs|beta\d?|alpha|gamma|lambda|lam|tau|"
    r"eps(?:ilon)?|temp(?:erature)?|top_[pk]|weight_decay|wd|dropout|momentum|optimizer|scheduler|lora_r(?:ank)?|"
    r"warmup(?:_steps|_ratio)?|clip_(?:range|eps|low|high)|cliprange|max_grad_norm|loss_type|rollout_n|patience|"
    r"(?:n|num)_(?:train_)?(?:epochs|generations|layers|heads)|max_(?:\w+_)?(?:len|length|tokens)|"
    r"max_(?:train_)?(?:steps|epochs|iters|iterations)|(?:eval|save|log|logging)_(?:interval|every|freq)|"
    r"(?:save|logging|accumulation)_steps)"
    r"|(?:.*[_.])?coef(?:f|ficient)?(?:_.*)?|epochs|lambda_\w+|\w*(?:loss|kl|pg|reward|entropy)_weight"
)
# What a run chose or fitted, though it is named like a setting.
_FOUND = re.compile(r"(?:best|final|learned|fitted|selected|chosen|optimal)_.*|.*coef_norm")
_BENCHMARKS = r"gsm8k|mmlu|aime|amc|math500|humaneval|mbpp|gpqa|ifeval|hellaswag"
_METRIC = re.compile(
    r"loss|reward|eprew|accura|entropy|perplexity|grad_?norm|(?:^|[^a-z])(?:accs?|kl|ppl|bpb|f1|em|auc|bleu|rouge\w?|"
    r"scores?|returns?|pass|maj|(?:win|solve|error)_?rate|success|exact|precision|recall|mse|mae|rmse|wer|hns|elo|"
    rf"auroc|auprc|mcc|ndcg|mrr|m?iou|dice|psnr|ssim|fid|ece|nll|regret|top[15]|eval|val|{_BENCHMARKS})(?:[^a-z]|$)"
)
_BENCHMARK = re.compile(rf"(?:^|[^a-z])(?:{_BENCHMARKS})(?:[^a-z]|$)")
_ARM_WORD = re.compile(
    r"(?<![a-z])(?:(?!(?:re|ty|tem|hip|ex)po)[a-z]{1,3}po|sft|kto|rloo|dqn|sac|td3|a2c|base(?:line)?|ours|proposed|"
    r"vanilla|control|oracle)(?![a-z])|^random$",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"(?:.*[_/])?(?:host(?:name)?|node|job(?:_id)?|pid|message|msg|level|notes?|comments?|remarks?|status|state|"
    r"segment|attempt|epoch|path|dir|file|url|time|duration|date|timestamp|utc|at|device|gpu|sha\d*|hash|commit|"
    r"description|title|error|reason|verdict|outcome|checkpoint|ckpt|output)"
)
_SPREAD = re.compile(r"(?<![a-z])(?:std|stdev|stddev|stderr|sd|sem|se|ci\d*)(?![a-z])")
_TIMING = re.compile(r"(?:^|[^a-z])(?:elapsed|duration|runtime|time|timestamp|seconds|secs?)(?:[^a-z]|$)")
# How a run turned out, or a statistic of it: never what it was run with.
_OUTCOME = re.compile(
    r"(?:^|[^a-z])(?:best|final|last|mean|avg|std|sem|ci\d*|total|count|correct|converged|diverged|stopped|passed|"
    r"failed|solved|significant|wins?|winner|time|seconds|secs?|duration)(?:[^a-z]|$)"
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
    return "/" not in name and bool(_SETTING.fullmatch(plain(name))) and not _FOUND.fullmatch(plain(name))


@lru_cache(maxsize=4096)
def is_metric(name: str) -> bool:
    return bool(_METRIC.search(plain(name))) and not is_setting(name)


def is_task(name: str) -> bool:
    """Whether a key names a split or a well-known benchmark."""
    return plain(name).partition("_")[0] in SPLITS or bool(_BENCHMARK.search(plain(name)))


def is_arm_word(name: str) -> bool:
    """Whether a name holds a word that is nearly always an arm's, such as `baseline` or `grpo`."""
    return bool(_ARM_WORD.search(name))


@lru_cache(maxsize=4096)
def may_be_measure(name: str) -> bool:
    """Whether numbers under this name may be results: it is no step, clock or name of a run."""
    return (plain(name) in ROLES["value"] or not is_known(name)) and not columns.is_bookkeeping(name)


def may_be_swept(name: str, is_text: bool = False) -> bool:
    """Whether a column of this name may say what runs were run with. Text under `reward_fn` may."""
    is_result = (is_metric(name) and not is_text) or _OUTCOME.search(plain(name)) or is_remark(name)
    return not (is_result or columns.is_bookkeeping(name) or "seed" in plain(name))


def is_round(value: float) -> bool:
    """People choose numbers like 8 or 0.0003. A measurement has more digits."""
    return type(value) is int or value.is_integer() or float(f"{value:.4g}") == value


def is_timing(name: str, value: object) -> bool:
    """Whether an entry of a config is how long the run took, as `elapsed_sec: 9.1819` is."""
    return type(value) is float and not is_round(value) and bool(_TIMING.search(plain(name)))


def is_spread(name: str) -> bool:
    return bool(_SPREAD.search(plain(name)))


def is_remark(name: str) -> bool:
    """Whether a text column is about a row's circumstances, and so never tells one run from another."""
    return bool(_REMARK.fullmatch(plain(name)))
