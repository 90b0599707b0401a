from itertools import pairwise
from typing import Any

import typer
from typer.core import TyperCommand

from warehouse.cli.messages import say, warning
from warehouse.cli.options import StoreOption, command_app
from warehouse.storage.layout import Layout

app = command_app()
_FLAGS_WITH_A_VALUE = ("--format", "--output", "-o", "--where", "--store")


class Unparsed(TyperCommand):
    """Keeps the words as they were typed: which are flags and which are values depends on the question."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["words"] = list(args)
        return super().parse_args(ctx, [])


@app.command(cls=Unparsed, options_metavar="[NAME] [FLAGS]")
def query(context: typer.Context, store: StoreOption = None) -> None:
    """Answer a canned question, or with no name list the questions.

    Each takes --where, --show-sql, --format and -o, besides its own flags.

    \b
    Example:
      warehouse query
      warehouse query seed_avg --help
      warehouse query seed_avg --metric reward -o reward.csv
    """
    from warehouse.cli.query_flags import query_command
    from warehouse.query.catalog import find_query
    from warehouse.store import Store

    words: list[str] = context.meta["words"]
    opened = Store(_store_among(words))
    # Only the flags that every question shares can come before its name.
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _FLAGS_WITH_A_VALUE else 1
    if at < len(words):
        name = words.pop(at)
        command = query_command(opened, find_query(opened.layout, name))
    else:
        name, command = "", typer.main.get_command(_listing_app(opened.layout, context.command.help))
    with command.make_context(f"warehouse query {name}".strip(), words) as inner:
        command.invoke(inner)


def _store_among(words: list[str]) -> str | None:
    """The store is needed before the flags can be parsed, since the question may be one of its own."""
    found = None
    for word, following in pairwise([*words, ""]):
        if word == "--store" and not following.startswith("-"):
            found = following
        elif word.startswith("--store="):
            found = word.partition("=")[2]
    return found


def _listing_app(layout: Layout, help_text: str | None) -> typer.Typer:
    from warehouse.cli.results import FormatOption

    listing = command_app()

    @listing.command(help=help_text, options_metavar="[NAME] [FLAGS]")
    def questions(format_name: FormatOption = None, store: StoreOption = None) -> None:
        _list_questions(layout, format_name)

    return listing


def _list_questions(layout: Layout, format_name: str | None) -> None:
    import duckdb

    from warehouse.outputs.render import choose_format, write_result
    from warehouse.query.catalog import list_queries
    from warehouse.query.result import Result

    queries, problems = list_queries(layout)
    columns = [
        [each.name for each in queries],
        [each.question or f"Your own, in {each.path.name}." for each in queries],
    ]
    connection = duckdb.connect(":memory:").execute("select unnest(?) as name, unnest(?) as question", columns)
    with Result(connection, layout) as result:
        write_result(result, choose_format(format_name, None))
    say("\n`warehouse query NAME --help` shows a question's flags.")
    for problem in problems:
        warning(problem)
