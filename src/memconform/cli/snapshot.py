"""`memconform snapshot`: the group of commands for a store's snapshot and a corpus's baselines."""

import typer

from memconform.cli.baselines import compare, record
from memconform.cli.snapshot_take import take


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    for command in (take, record, compare):
        group.command()(command)
    app.add_typer(
        group, name="snapshot", help="Keep a store's state, or a corpus's results, to compare with later."
    )
