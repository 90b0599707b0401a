"""Takes runs and sources out of the lake: `plan` finds their rows, and `rewrite` deletes them."""
