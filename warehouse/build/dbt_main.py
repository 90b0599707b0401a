"""The process that `run_dbt` starts."""

import sys

from dbt.cli.main import cli

if __name__ == "__main__":
    cli(sys.argv[1:])
