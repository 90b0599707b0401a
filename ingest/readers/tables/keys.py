"""What a key of a JSON document says of the object or list below it."""

import re
from functools import lru_cache

from warehouse.ingest.readers.columns import plain

_KINDS = {
    # Its entries are the run's config.
    "settings": r"(?:\w+_)?(?:config|configuration|cfg|args|arguments|h?params|hyper_?param(?:eter)?s|parameters|"
    r"settings|options|kwargs)|decoding|env|hp",
    "settings of a part": r"env|decoding|model|(?!(?:run|exp|experiment|train|training|hyper|_meta)(?:_|$))\w+_\w+",
    # Its entries say which run this is.
    "about": r"meta(?:data)?|_meta|(?:run|experiment|exp|model)(?:_(?:info|meta(?:data)?))?",
    # It holds no results.
    "unrelated": r"environment|system(?:_info)?|host|hardware|platform|machine|git|(?:\w+_)?versions?|provenance|"
    r"vocab|merges|added_tokens\w*|label2id|id2label|\w*dependencies|packages|\$defs|definitions|properties",
    # It has an entry for each example, token or episode of an evaluation.
    "examples": r"(?:\w+_)?(?:per|by)_(?:q|question|example|sample|item|problem|prompt|instance|token)s?(?:_\w+)?|"
    r"predictions|(?:eval|test)_episodes",
    # It was worked out from runs.
    "summary": r"(?:\w+_)?(?:summary|summaries|aggregated?s?|agg|overall|means?|avg|average|std|stats|statistics|"
    r"comparisons?|tests|significance|deltas?|diffs?|differences?|effects?|improvements?|paired)(?:_\w+)?",
    "interval": r"(?:\w+_)?(?:ci\d*|interval|range|bounds|quantiles|percentiles|shape)(?:_\w+)?",
    "arms": r"(?:\w*(?:per|by)_)(?:arm|method|model|variant|condition|algo|algorithm|config|agent)|"
    r"arms|methods|models|variants|conditions|algos|algorithms|configs|agents|experiments|ablations",
    "tasks": r"(?:\w*(?:per|by)_)(?:task|benchmark|dataset|env|game|split|subject|class|language|metric)|"
    r"tasks|benchmarks|datasets|envs|games|splits",
    "runs": r"\w*seed\w*|(?:\w+_)?(?:runs|trials|replicates|repeats)|(?:per|by)_(?:run|trial)",
    "steps": r"(?:\w+_)?(?:steps|checkpoints|ckpts|epochs|iterations)|\w*(?:per|by)_(?:step|checkpoint|epoch|iter\w*)",
    "history": r"(?:\w+_)?(?:history|histories|hist|curves?|logs?|trajectory|progress)(?:_\w+)?|"
    r"\w*(?:per|by)_(?:step|epoch|iteration|update|round)|(?:train|training|val|valid|epoch|episode)_"
    r"(?:loss(?:es)?|accs?|accuracy|accuracies|rewards?|returns?)",
    # It is only a container, and names neither an arm nor a metric.
    "container": r"(?:(?:all|raw|per|by|individual|detailed|learning|training|multi)_)*"
    r"(?:(?:seed|run|trial|step|epoch)s?|(?:(?:seed|run|trial|step|epoch|log)_)?"
    r"(?:results?|runs|metrics|scores|values?|data|rows|records|entries|details|history|histories|curves?|logs?|cases))"
    r"(?:_(?:per|by)_(?:seed|run|step|epoch))?|all|raw|individual|",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _KINDS.items()}


@lru_cache(maxsize=8192)
def says(key: str, *kinds: str) -> bool:
    """Whether a key is of one of these kinds: `says("per_seed", "runs")`."""
    return len(key) < 200 and any(_PATTERNS[kind].fullmatch(plain(key)) for kind in kinds)
