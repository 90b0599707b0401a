"""Syntax that readers share. Nothing here knows what a run or a metric is."""
