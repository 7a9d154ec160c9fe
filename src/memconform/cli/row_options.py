"""The arguments that `admit` and `parity` share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from memconform.rows import RowMapping

RowsArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="ROWS...", help="Files of JSON, JSON lines, CSV or Parquet (- is stdin), or a Postgres URL."
    ),
]
FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="Such as mem0, langgraph, records or table. Default: detected.",
    ),
]
LevelsOption = Annotated[
    str | None,
    typer.Option(
        "--levels",
        metavar="LIST",
        help="The owner's levels. Fields: user_id=user,agent_id=agent. A namespace: -,user.",
    ),
]
IdFieldOption = Annotated[
    str | None, typer.Option("--id-field", metavar="FIELD", help="Where a row has its id.")
]
TextFieldOption = Annotated[
    str | None,
    typer.Option("--text-field", metavar="FIELD", help="Where it has its text, such as value.content."),
]
NullOption = Annotated[
    str | None,
    typer.Option("--null", metavar="WORD", help="The word for no value in CSV, such as NULL; '' if none is."),
]


def row_mapping(
    format: str | None,
    levels: str | None,
    id_field: str | None = None,
    text_field: str | None = None,
    null: str | None = None,
) -> "RowMapping":
    from memconform.rows import RowMapping

    return RowMapping(format, listed(levels), id_field, text_field, null)


def listed(words: str | None) -> tuple[str, ...]:
    return () if words is None else tuple(word.strip() for word in words.split(","))
