"""Figures of the canned queries. `gather` asks and arranges; `files` and `terminal` draw. Nothing here averages."""
