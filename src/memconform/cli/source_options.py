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

SOURCE_HELP = "Dumps; a store's path or URL; or FILE.py:NAME, a function that returns your store."

ExpectRowsOption = Annotated[
    int | None, typer.Option(metavar="N", min=0, help="Stop unless the store before has this many rows.")
]
SearchesOption = Annotated[
    str | None, typer.Option(metavar="N|all", help="How many rows to search for.  [default: 10000]")
]
SeedOption = Annotated[int, typer.Option(metavar="N", help="The same seed searches for the same rows.")]
CuesOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Your own searches, one on each line; or JSON lines with their answers."
    ),
]
VisibilityOption = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL", help=f"What a query sees: {', '.join(VISIBILITIES)}. Default: the store's own."
    ),
]
RowsAtOption = Annotated[
    str | None,
    typer.Option(
        metavar="LIST", help="Where documents hold their rows: messages, users.{user_id} or below-header."
    ),
]
ConversationOption = Annotated[
    str | None, typer.Option(metavar="LIST", help="The fields that name a conversation; or file, or none.")
]
OrderOption = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="What orders its messages: FIELD, FIELD:desc, file or none."),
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
