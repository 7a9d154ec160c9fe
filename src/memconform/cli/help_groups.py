"""A `--help` with its options under headings, which Typer offers only with Rich."""

from collections.abc import Mapping
from typing import Any

from typer.core import TyperCommand


def grouped_help(groups: Mapping[str, str]) -> type[TyperCommand]:
    """`groups` has each heading with its options and arguments, in order and separated by spaces."""
    headings = {option: heading for heading, options in groups.items() for option in options.split()}
    places = {option: place for place, option in enumerate(headings)}

    class Command(TyperCommand):
        def format_options(self, ctx: Any, formatter: Any) -> None:
            sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Arguments", *groups)}
            for parameter in sorted(self.get_params(ctx), key=lambda each: places.get(each.opts[0], 0)):
                if record := parameter.get_help_record(ctx):
                    is_argument = parameter.param_type_name == "argument"
                    heading = headings.get(parameter.opts[0], "Arguments" if is_argument else "Other options")
                    # Typer adds the Python type to the name of a list of arguments.
                    name = record[0].split()[0] if is_argument else record[0]
                    sections.setdefault(heading, []).append((name, record[1]))
            for heading, records in sections.items():
                if records:
                    with formatter.section(heading):
                        formatter.write_dl(records)

    return Command
