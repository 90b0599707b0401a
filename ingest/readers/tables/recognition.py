"""Whether a table holds metrics at all. Experiment folders are full of datasets, generations and other tables."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from warehouse.ingest import limits, remedies
from warehouse.ingest.parsing.table_file import TableFile
from warehouse.ingest.readers import columns
from warehouse.ingest.readers.columns import plain
from warehouse.ingest.readers.tables import vocabulary
from warehouse.ingest.readers.tables.document_rows import CONFIG, PLACE
from warehouse.ingest.readers.tables.examples import are_examples, is_id
from warehouse.ingest.readers.tables.json_table import Document, has_seed_in_path
from warehouse.ingest.readers.tables.part import is_number
from warehouse.ingest.readers.tables.roles import MAPPED_ROLES
from warehouse.ingest.readers.tables.seed_columns import numbered_seeds, seeds_in
from warehouse.ingest.readers.tables.summaries import holds_tests
from warehouse.ingest.readers.tables.table import find, mapped_names, table_file
from warehouse.ingest.source import Source

_RESULTS_NAME = re.compile(r"result|metric|(?<![a-z])(?:scores?|evals?|evaluations?|history|summary|report)(?![a-z])")
_CONFIG_NAME = re.compile(
    r"(?<![a-z])(?:configs?|cfg|args|h?params|hyperparam\w*|settings|options|manifest|schema|tokenizer|vocab|lock|state|space|environment)(?![a-z])"
)
# The files of package managers, notebooks and model repositories.
_TOOL_KEYS = {"dependencies", "lockfileVersion", "nbformat", "architectures", "peft_type", "weight_map", "$schema"}
# `eval_steps` and `reward_scale` hold a metric's word, and are settings.
_SETTING_ENDING = re.compile(
    r"_(?:steps|size|split|ratio|frac|fraction|weight|scale|threshold|target|episodes|samples|clip|penalty|every|code)$"
    r"|(?:^|/)(?:n|num|target|min|max)_[^/]*$"
)
_SURE_SCORE = re.compile(r"(?:accuracy|acc|f1|auc|bleu|exact_match)$|(?:^|/)(?:final|best|test|mean|avg)_[^/]*$")
_FRACTION = re.compile(r"-?\d+\.\d+(?:e-?\d+)?")
_MEAN_AND_SPREAD = re.compile(r" *-?[\d.]+%? *(?:±|\+/?-|\[-?\d)")
_BARE_NUMBERS = re.compile(r"(?:[-+\d.eE, \t]{1,2000}\r?\n){3}")
_ROWS_JUDGED, _MOST_UNKNOWN_COLUMNS = 500, 30


def holds_metrics(source: Source) -> bool:
    file = table_file(source)
    if file is None:
        if _BARE_NUMBERS.match(source.head_text) and (_is_among_results(source) or has_seed_in_path(source)):
            source.obstacle = "it holds numbers, but no header that names them"
            source.remedy = "Add a first line that names its columns, such as step,reward."
        return False
    names = list(file.names)
    if find(names, [plain(name) for name in mapped_names(source, MAPPED_ROLES[:-1])]):
        return True
    if not file.has_header:
        return True
    if isinstance(file, Document):
        return _document_holds_results(file, source)
    if are_examples(file.sample or [dict.fromkeys(names)]):
        if any(map(vocabulary.is_metric, file.numbers)):
            source.obstacle = source.obstacle or "it has a row for each example, not for each run or step"
        return False
    if holds_tests(names) and not source.entry.is_named:
        source.obstacle = source.obstacle or "it holds statistical tests, not runs"
        return False
    if _table_holds_metrics(file, names) or _is_one_seeds_numbers(file, source):
        return True
    if any(_MEAN_AND_SPREAD.match(str(cell)) for row in file.sample for cell in row.values()):
        source.obstacle = "its cells are means with their spread, such as 0.5 ± 0.1, and not single runs"
        source.remedy = "Ingest the runs that it was worked out from."
    elif names and is_id(names[0]) and _has_fractions(file.sample) and _is_among_results(source):
        source.obstacle = source.obstacle or "it has a row for each example, not for each run or step"
    elif len(names) > 1 and len(file.sample) > 1 and _is_among_results(source) and _has_fractions(file.sample):
        _pass_over(
            source, "it has numbers, but no column is named like a step, a run or a metric", **_likely_roles(file)
        )
    return False


def _table_holds_metrics(file: TableFile, names: list[str]) -> bool:
    if (step := columns.step_key(names)) and columns.is_bookkeeping(step):
        return len(names) > 1 and not file.words.issuperset(name for name in names if name != step)
    if find(names, vocabulary.ROLES["metric"][:2]) and find(names, vocabulary.ROLES["value"]):
        return True
    if seeds_in(file.numbers) or not file.numbers.isdisjoint(numbered_seeds(names)):
        return True
    if not file.numbers and (len(names) < 2 or file.words or not any(map(vocabulary.is_known, names))):
        return False  # prose, unless it is a header with no rows yet
    measures = [name for name in names if name not in file.words and not vocabulary.is_label(name)]
    if any(map(vocabulary.is_metric, file.numbers or measures)):
        return True
    naming = (*vocabulary.SEEDS, "run_index", "arm", "algorithm", "method", "run", "run_name", "benchmark")
    return bool(find(names, naming) or step in file.numbers) and (bool(measures) or not file.numbers)


def _is_one_seeds_numbers(file: TableFile, source: Source) -> bool:
    """A few columns of numbers, in a file that is named for a seed, are results whatever they are called."""
    names = [name for name in file.names if name in file.numbers and not columns.is_bookkeeping(name)]
    if not has_seed_in_path(source) or not 1 < len(names) <= _MOST_UNKNOWN_COLUMNS or is_id(names[0]):
        return False
    return _counts_up(file, names[0]) or (len(file.sample) == 1 and _has_fractions(file.sample))


def _document_holds_results(document: Document, source: Source) -> bool:
    """A config has round numbers under names of any kind. Results have a metric's name, or many digits, or a seed."""
    stem = plain(source.name.rpartition(".")[0] or source.name)
    is_named_results = bool(_RESULTS_NAME.search(stem))
    if (_CONFIG_NAME.search(stem) and not is_named_results) or not _TOOL_KEYS.isdisjoint(document.keys):
        return False
    if document.is_by_task:
        return _is_among_results(source) or source.entry.is_named
    rows = [row for row, has_results in zip(document.rows.rows, document.rows.has_results, strict=True) if has_results]
    cells = [(name, cell) for row in rows[:_ROWS_JUDGED] for name, cell in _measures(row)]
    fractions = [name for name, cell in cells if type(cell) is float and not cell.is_integer()]
    scores = [name for name, _ in cells if vocabulary.is_metric(name) and not _SETTING_ENDING.search(plain(name))]
    measured = [name for name, cell in cells if not vocabulary.is_round(cell)]
    names = {plain(name) for name in document.names}
    has_seed = "seed" in names or has_seed_in_path(source)
    n_settings = sum(name.startswith(CONFIG) and vocabulary.is_setting(name) for name in names)
    is_like_config = n_settings > len(set(scores)) and not is_named_results
    is_like_config &= not any(_SURE_SCORE.search(plain(name)) for name in scores)
    if source.name.endswith((".yaml", ".yml")):
        is_like_config |= not is_named_results and not (has_seed and measured)
    if scores and (not is_like_config or not set(scores).isdisjoint(measured)):
        return True
    if "step" in names and document.has_several_rows and (fractions or has_seed):
        return True
    if fractions and (is_named_results or (has_seed and (document.has_several_rows or not is_like_config))):
        return True
    if measured and has_seed and not set(measured).isdisjoint(fractions) and _is_among_results(source):
        return True
    if document.unread_array is not None and (is_named_results or has_seed or _is_among_results(source)):
        source.obstacle = source.obstacle or "it has arrays of numbers, but none that counts steps or lists seeds"
        source.remedy = document.remedy_for_arrays()
    elif holds_tests(list(document.names)) and _is_among_results(source):
        source.obstacle = source.obstacle or "it holds statistical tests, not runs"
    elif measured and _is_among_results(source):
        _pass_over(source, "it has numbers, but no key is named like a seed or a metric", value=measured[0])
    return False


def _measures(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    prefix = prefix or (f"{row[PLACE]}/" if row.get(PLACE) else "")
    for name, cell in row.items():
        if isinstance(cell, dict) and prefix.count("/") < limits.NESTING_DEPTH:
            yield from _measures(cell, f"{prefix}{name}/")
        elif is_number(cell) and vocabulary.may_be_measure(str(name)) and not str(name).startswith(CONFIG):
            yield f"{prefix}{name}", cell


def _has_fractions(rows: list[dict[str, Any]]) -> bool:
    return any(_FRACTION.fullmatch(str(cell).strip()) for row in rows for cell in row.values())


def _is_among_results(source: Source) -> bool:
    return any(_RESULTS_NAME.search(part.lower()) for part in source.path.split("/")[-4:])


def _counts_up(file: TableFile, name: str) -> bool:
    cells = [str(row.get(name)).strip().removesuffix(".0") for row in file.sample]
    is_whole = len(cells) > 1 and all(cell.isdecimal() and len(cell) < 16 for cell in cells)
    return is_whole and all(int(a) < int(b) for a, b in pairwise(cells))


def _likely_roles(file: TableFile) -> dict[str, str]:
    """A mapping that reads a table: a column that counts up is its step, or else its first words name arms."""
    if step := next((name for name in file.names if name and _counts_up(file, name)), None):
        return {"step": step}
    first = next(iter(file.names))
    return {"arm" if first in file.words else "value": first}


def _pass_over(source: Source, cause: str, **roles: str) -> None:
    """Say why a file that looks like results is not read, and what would read it."""
    if not source.obstacle:
        source.obstacle, source.remedy = cause, remedies.setting("To read it", source.path, **roles)
