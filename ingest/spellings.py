"""How seeds, checkpoint folders and W&B folders are spelled, from `seeds/spellings.csv`, which the models read too.

Each pattern has one group: the number, or the W&B id. Use `.pattern` to build a longer expression.
"""

import re

from warehouse.ingest.words import seed_rows

_PATTERNS = {row["thing"]: row["pattern"] for row in seed_rows("spellings")}

# `seed42` or `seed=42`, at the start of a word.
SEED = re.compile(f"(?<![a-z]){_PATTERNS['seed']}", re.IGNORECASE | re.ASCII)
# `s42`, `run3` or `rep3`: often a seed, but not always.
REPEAT = re.compile(f"(?<![a-z]){_PATTERNS['repeat']}", re.IGNORECASE | re.ASCII)
CHECKPOINT_FOLDER = re.compile(_PATTERNS["checkpoint_folder"])
WANDB_FOLDER = re.compile(_PATTERNS["wandb_folder"])
