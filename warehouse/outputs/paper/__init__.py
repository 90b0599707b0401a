"""Tables for a paper, from the rows of `seed_avg` and `compare`: their layout, bold, caption and typesetting."""
