"""A `--help` with its options under headings, which Typer offers only with Rich."""

from collections.abc import Mapping
from typing import Any

from typer.core import TyperCommand


def grouped_help(groups: Mapping[str, str]) -> type[TyperCommand]:
    """`groups` has each heading with its options, separated by spaces."""
    headings = {option: heading for heading, options in groups.items() for option in options.split()}

    class Command(TyperCommand):
        def format_options(self, ctx: Any, formatter: Any) -> None:
            sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Arguments", *groups)}
            for parameter in self.get_params(ctx):
                if record := parameter.get_help_record(ctx):
                    other = "Arguments" if parameter.param_type_name == "argument" else "Other options"
                    sections.setdefault(headings.get(parameter.opts[0], other), []).append(record)
            for heading, records in sections.items():
                with formatter.section(heading):
                    formatter.write_dl(records)

    return Command
