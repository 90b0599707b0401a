"""Flags that commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)

store_option = click.option(
    "--store", type=PATH, metavar="DIR", help="The store. Default: $WAREHOUSE_STORE, else ./warehouse-data."
)
where_option = click.option(
    "--where", multiple=True, metavar="SQL", help="Keep the rows of the result that meet a condition."
)
show_sql_option = click.option("--show-sql", is_flag=True, help="Print the SQL, ready for the shell, and run nothing.")
output_option = click.option("--output", "-o", type=PATH, metavar="FILE", help="Write to this file, and not to stdout.")
format_option = click.option(
    "--format",
    "format_name",
    metavar="FORMAT",
    help="One of table, csv, json, md, latex, parquet. Default: as -o implies, else table.",
)


class Unparsed(click.Command):
    """Keeps the words as they were typed: which are flags and which are values depends on the question."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["words"] = list(args)
        return super().parse_args(ctx, [])


def run(command: click.Command, name: str, words: list[str]) -> None:
    """Runs the command that an `Unparsed` one has chosen."""
    with command.make_context(name, words) as context:
        command.invoke(context)
