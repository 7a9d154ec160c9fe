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
        help="The format of the rows, such as mem0, langgraph or table. By default, it is detected.",
    ),
]
LevelsOption = Annotated[
    str | None,
    typer.Option(
        "--levels",
        metavar="LIST",
        help="The fields that hold the owner, as in org_id=org,user_id=user. "
        "For a LangGraph namespace, name each part, as in org,user; a - skips a part.",
    ),
]
IdFieldOption = Annotated[
    str | None, typer.Option("--id-field", metavar="FIELD", help="The field that holds a row's id.")
]
TextFieldOption = Annotated[
    str | None,
    typer.Option(
        "--text-field", metavar="FIELD", help="The field that holds the text, such as value.content."
    ),
]
NullOption = Annotated[
    str | None,
    typer.Option(
        "--null",
        metavar="WORD",
        help="The word that means null in a CSV file, such as NULL. Give '' if no word does.",
    ),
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
