"""Thousands of simulated runs would make a slow build, so tests put them straight into a copy of a built database."""

from helpers import ROOT


def decide_fates(connection):
    """Build `run_fates` again, after `runs` has been replaced."""
    model = (ROOT / "models/marts/run_fates.sql").read_text().replace("{{ ref('runs') }}", "main.runs")
    connection.execute(f"create or replace table run_fates as {model[model.index('}}') + 2 :]}")
