"""`memconform snapshot`: the group of commands for a store's snapshot and a corpus's baselines."""

import typer

from memconform.cli.baselines import compare, record
from memconform.cli.help_groups import grouped_help
from memconform.cli.snapshot_take import HELP_GROUPS, take

_HELP = """Save a snapshot now, to compare with later.

Before you upgrade a store in place, use `take`. After the upgrade, give its file to `memconform parity`.

`record` and `compare` have another purpose. They save what an adapter makes of a folder of test data, and
show when that changes.
"""


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    group.command(cls=grouped_help(HELP_GROUPS))(take)
    for command in (record, compare):
        group.command()(command)
    app.add_typer(group, name="snapshot", help=_HELP)
