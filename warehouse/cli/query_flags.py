"""Makes a command, with flags and help, from a query's header."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from warehouse.cli.options import StoreOption, command_app
from warehouse.cli.quick_flags import with_quick_flags
from warehouse.cli.results import FormatOption, OutputOption, ShowSqlOption, show
from warehouse.outputs.render import choose_format
from warehouse.query.header import Query
from warehouse.query.parameters import Parameter, all_of
from warehouse.store import Store
from warehouse.text import printable

WhereOption = Annotated[
    list[str] | None, typer.Option("--where", metavar="SQL", help="Keep the rows of the result that meet a condition.")
]
_METAVARS = {"integer": "N", "double": "X", "config_key": "KEY"}


def query_command(store: Store, query: Query) -> Any:
    def answer(
        where: WhereOption = None,
        show_sql: ShowSqlOption = False,
        format_name: FormatOption = None,
        output: OutputOption = None,
        store_option: StoreOption = None,  # for the help: `warehouse query` has read it already
        **flags: Any,
    ) -> None:
        given = {parameter.name: flags[f"flag_{parameter.name}"] for parameter in query.parameters}
        given = {name: value for name, value in given.items() if value != []}
        _answer(store, query, given, all_of(where), show_sql, format_name, output)

    common = list(inspect.signature(answer).parameters.values())[:-1]
    arguments = [*map(flag_argument, query.parameters), *(each.replace(kind=each.KEYWORD_ONLY) for each in common)]
    answer.__signature__ = inspect.Signature(arguments)  # type: ignore[attr-defined]
    answer.__annotations__ = {argument.name: argument.annotation for argument in arguments}
    app = command_app()
    app.command(query.name, help=_help(query))(answer)
    return with_quick_flags(typer.main.get_command(app))


def _answer(
    store: Store,
    query: Query,
    given: dict[str, Any],
    where: str | None,
    show_sql: bool,
    format_name: str | None,
    output: Path | None,
) -> None:
    if show_sql:
        print(printable(store.show_sql(query.name, where=where, **given)))
    else:
        format_name = choose_format(format_name, output)
        show(store.stream_query(query.name, given, where=where), format_name, output)


def flag_argument(parameter: Parameter) -> inspect.Parameter:
    """Every flag collects text, however often it is given: the library converts it, and refuses a second value."""
    help_text = printable(" ".join(filter(None, [parameter.help, *remarks(parameter)])))
    annotation: Any
    if parameter.type == "boolean":
        flag = f"{parameter.flag}/--no-{parameter.flag[2:]}" if parameter.default else parameter.flag
        annotation = Annotated[bool | None, typer.Option(flag, help=help_text, show_default=False)]
    else:
        metavar = _METAVARS.get(parameter.type, parameter.type.upper())
        if "|" in parameter.type:
            metavar = "|".join(_METAVARS.get(choice, choice) for choice in parameter.type.split("|"))
        annotation = Annotated[list[str] | None, typer.Option(parameter.flag, metavar=metavar, help=help_text)]
    name = f"flag_{parameter.name}"
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def remarks(parameter: Parameter) -> list[str]:
    notes = ["[repeatable]"] * parameter.is_list + ["[required]"] * parameter.is_required
    if parameter.default is not None and parameter.default is not False:
        defaults = parameter.default if parameter.is_list else [parameter.default]
        notes.append(f"[default: {', '.join(map(str, defaults))}]")
    return notes


def _help(query: Query) -> str:
    examples = [f"  warehouse query {query.name} {flags}".rstrip() for flags in query.examples or [""]]
    paragraphs = [query.question or f"The query in {query.path}.", query.grain and f"Gives {query.grain.rstrip('.')}."]
    return printable("\n\n".join(filter(None, paragraphs))) + "\n\n\b\nExample:\n" + printable("\n".join(examples))
