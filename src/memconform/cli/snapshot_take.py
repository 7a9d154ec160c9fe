"""`memconform snapshot take`: keep what a store holds and finds, to compare with after an upgrade."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from memconform.base.progress import showing_progress
from memconform.base.text import counted
from memconform.cli.output import show, warn
from memconform.cli.report_files import refuse_url
from memconform.cli.row_options import FormatOption, IdFieldOption, LevelsOption, NullOption, TextFieldOption
from memconform.cli.source_options import (
    SOURCE_HELP,
    ConversationOption,
    CuesOption,
    ExpectRowsOption,
    OrderOption,
    RowsAtOption,
    SearchesOption,
    SeedOption,
    VisibilityOption,
    sampling,
    side_settings,
)

HELP_GROUPS = {
    "The store and the file": "source file --expect-rows",
    "Say which field is which (only if the command asks, or guesses wrong)": "--id-field --text-field "
    "--levels --visibility",
    "Say how to read a dump": "--format --null --rows-at",
    "Record searches": "--searches --seed --cues",
    "Record the order of conversations": "--conversation --order",
}


def take(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=f"The store to record. {SOURCE_HELP}")],
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The snapshot to create. It must not exist yet.")
    ],
    expect_rows: ExpectRowsOption = None,
    searches: SearchesOption = None,
    seed: SeedOption = 0,
    cues: CuesOption = None,
    format: FormatOption = None,
    levels: LevelsOption = None,
    id_field: IdFieldOption = None,
    text_field: TextFieldOption = None,
    null: NullOption = None,
    visibility: VisibilityOption = None,
    rows_at: RowsAtOption = None,
    conversation: ConversationOption = None,
    order: OrderOption = None,
) -> None:
    """Record a store before you upgrade it in place.

    The snapshot holds hashes of the rows, and what searches find. It holds no text, so it is not a backup.

    \b
    Before the upgrade:  memconform snapshot take app.py:store before.parquet
    After the upgrade:   memconform parity before.parquet --after app.py:store
    """
    from memconform.parity import open_source
    from memconform.parity.snapshots.taking import require_new, take_store_snapshot

    refuse_url(file, "FILE")
    require_new(file)
    settings, sampled = (
        side_settings(format, levels, id_field, text_field, null, visibility, rows_at, conversation, order),
        sampling(searches, seed, cues),
    )
    with showing_progress(sys.stderr) as progress, open_source(source, settings.to_mapping()) as opened:
        taken = take_store_snapshot(
            opened, file, settings, sampled, expect_rows=expect_rows, progress=progress
        )
    same_places = f" --after-rows-at {shlex.quote(rows_at)}" if rows_at else ""
    lines = [
        f"Took {counted(taken.rows, 'row')} of {opened.name}, and searched for {taken.searched:,}.",
        f"The text is in {taken.mapping.text}, and the owner is {taken.mapping.owner}.",
        f"After the upgrade, run: memconform parity {file} --after {source}{same_places}",
    ]
    show(lines, None)
    for doubt in taken.doubts:
        warn(doubt)
