"""Generations and per-question results: a module for each writer, over the one path in `landing`."""
