"""The options that `parity` and `snapshot take` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memconform.base.errors import InputError
from memconform.cli.row_options import listed
from memconform_suite.store_model.visibility import VISIBILITIES

if TYPE_CHECKING:
    from memconform.parity.mapping import SideSettings
    from memconform.parity.sampling import Sampling

SOURCE_HELP = "Give a dump file, a store's path or URL, or a function that returns it, as in app.py:store."

ExpectRowsOption = Annotated[
    int | None, typer.Option(metavar="N", min=0, help="Stop unless the old store has exactly this many rows.")
]
SearchesOption = Annotated[
    str | None, typer.Option(metavar="N|all", help="How many rows to search for.  [default: 10000]")
]
SeedOption = Annotated[int, typer.Option(metavar="N", help="Choose another sample of rows to search for.")]
CuesOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Your own searches, one on each line: plain text, or JSON with the expected rows.",
    ),
]
VisibilityOption = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help=f"The rule for which rows a query sees: {', '.join(VISIBILITIES)}. "
        "By default, the store's own rule applies.",
    ),
]
RowsAtOption = Annotated[
    str | None,
    typer.Option(
        metavar="LIST",
        help="Where the rows are inside larger documents, such as messages or users.{user_id}.",
    ),
]
ConversationOption = Annotated[
    str | None,
    typer.Option(
        metavar="LIST",
        help="The fields that identify a conversation, such as thread_id. "
        "Give `file` if all rows are one conversation, or `none` to skip the check.",
    ),
]
OrderOption = Annotated[
    str | None,
    typer.Option(
        metavar="LIST",
        help="The fields that messages are sorted by, such as seq or sent_at:desc. "
        "Give `file` for the order in the file, or `none` to skip the check.",
    ),
]


def side_settings(
    format: str | None,
    levels: str | None,
    id_field: str | None,
    text_field: str | None,
    null: str | None,
    visibility: str | None,
    rows_at: str | None,
    conversation: str | None,
    order: str | None,
) -> "SideSettings":
    from memconform.parity.mapping import SideSettings

    model = next((known for known in VISIBILITIES if known == visibility), None)
    if visibility is not None and model is None:
        raise InputError(f"there is no visibility {visibility!r}; choose from {', '.join(VISIBILITIES)}")
    lists = {"rows_at": listed(rows_at), "conversation": listed(conversation), "order": listed(order)}
    if empty := [name for name, items in lists.items() if "" in items]:
        raise InputError(f"--{empty[0].replace('_', '-')} has an empty name in its list")
    return SideSettings(format, listed(levels), id_field, text_field, null, model, **lists)


def sampling(
    searches: str | None, seed: int, cues: Path | None, min_overlap: float | None = None
) -> "Sampling":
    from memconform.parity.cue_file import read_cues
    from memconform.parity.sampling import DEFAULT_SEARCHES, Sampling

    if searches not in (None, "all") and not (searches and searches.isdecimal() and len(searches) < 19):
        raise InputError(f"--searches takes a whole number or all, not {searches!r}")
    count = None if searches == "all" else int(searches or DEFAULT_SEARCHES)
    return Sampling(count, seed, read_cues(cues) if cues else (), min_overlap)
