from typing import Annotated

import typer

from warehouse.cli.messages import say, warning
from warehouse.cli.options import StoreOption, command_app

app = command_app()
_FLAGS_WITH_A_VALUE = ("--format", "--output", "-o", "--where")


@app.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
def query(
    context: typer.Context,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME] [FLAGS]", help="A question, and its flags.")
    ] = None,
    store: StoreOption = None,
    wants_help: Annotated[bool, typer.Option("--help", help="Show this message, or a question's flags.")] = False,
) -> None:
    """Answer a canned question, or with no name list the questions.

    Each takes --where, --show-sql, --format and -o, besides its own flags.

    \b
    Example:
      warehouse query
      warehouse query seed_avg --help
      warehouse query seed_avg --metric reward -o reward.csv
    """
    from warehouse.cli.query_flags import query_command
    from warehouse.errors import UsageError
    from warehouse.query.catalog import find_query
    from warehouse.store import Store

    opened, words = Store(store), words or []
    # Only the flags that every question shares can come before its name.
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _FLAGS_WITH_A_VALUE else 1
    if at < len(words):
        name = words.pop(at)
        command = query_command(opened, find_query(opened.layout, name))
        with command.make_context(f"warehouse query {name}", ["--help"] if wants_help else words) as inner:
            command.invoke(inner)
    elif wants_help:
        print(context.get_help(), end="\n\nQuestions:\n")
        _list_questions(store, indent="  ")
    elif words:
        raise UsageError("Name a question to go with these flags. `warehouse query` lists them.")
    else:
        _list_questions(store)
        say("\n`warehouse query NAME --help` shows a question's flags.")


def _list_questions(store: StoreOption, indent: str = "") -> None:
    import shutil

    from warehouse.layout import Layout
    from warehouse.query.catalog import list_queries
    from warehouse.render.wrap import hanging
    from warehouse.text import printable

    queries, problems = list_queries(Layout.find(store))
    name_width = max((len(each.name) for each in queries), default=0) + 2
    for each in queries:
        question = each.question or f"Your query in {each.path.name}."
        lines = hanging(indent + each.name.ljust(name_width), question, shutil.get_terminal_size().columns)
        print(printable("\n".join(lines)), flush=True)
    for problem in problems:
        warning(problem)
