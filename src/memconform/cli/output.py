"""How a command gives its result: exit codes, lines for people, and reports."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, TextIO

import typer

from memconform.base.redaction import without_secrets
from memconform.base.spool import Spool
from memconform.base.text import printable
from memconform.cli.report_files import Undecided, is_stdout, write_report

FAILED = 1
CANNOT_RUN = 2
INTERRUPTED = 130
PIPE_CLOSED = 141

SHOW_VALUES = "--show-values"

JsonOption = Annotated[
    str | None,
    typer.Option("--json", metavar="FILE", help="Write the result as JSON; - is stdout."),
]
JunitOption = Annotated[str | None, typer.Option("--junit", metavar="FILE", help="Write JUnit XML.")]
HtmlOption = Annotated[str | None, typer.Option("--html", metavar="FILE", help="Write one HTML page.")]
# `running` acts on it, so a command only has to accept it.
ShowValuesOption = Annotated[
    bool, typer.Option(SHOW_VALUES, help="Let reports hold memory text and the values of fields.")
]

# Programs look rows up by these, so they stay exact even if one equals a secret.
_DATA_KEYS = frozenset({"id", "record_id", "scope", "query"})


@dataclass(frozen=True)
class Reports:
    """Where the user wants each report of a command."""

    json: str | None = None
    junit: str | None = None
    html: str | None = None
    repair: str | None = None  # written by parity itself

    @property
    def people_stream(self) -> TextIO:
        return people_stream(self.json, self.junit, self.html, self.repair)

    def finish(
        self,
        *,
        passed: bool,
        undecided: bool = False,
        json: Callable[[], object],
        junit: Callable[[], str] | None = None,
        html: Callable[[], str] | None = None,
        github: tuple[list[str], str] | None = None,
    ) -> None:
        """Make and write the reports that are wanted, then exit 2 if `undecided`, or 1 unless `passed`.

        `github` is the annotations and the step summary.
        """
        if self.json is not None:
            write_json(self.json, json())
        for destination, make in ((self.junit, junit), (self.html, html)):
            if destination is not None and make:
                write_report(destination, make())
        if github:
            from memconform_suite.reports.github import report_to_github

            report_to_github(*github, self.people_stream)
        if undecided:
            raise Undecided(CANNOT_RUN)
        if not passed:
            raise typer.Exit(FAILED)


def people_stream(*destinations: str | None) -> TextIO:
    """Where text for people goes: stderr if a report has taken stdout."""
    return sys.stderr if any(map(is_stdout, destinations)) else sys.stdout


def show(lines: Iterable[str], json_file: str | None) -> None:
    print(
        *(f"{printable(line)}\n" for line in lines), sep="", end="", file=people_stream(json_file), flush=True
    )


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)


def write_json(destination: str | None, value: object) -> None:
    if destination is not None:
        write_report(destination, chain(_json_pieces(value), "\n"))


def _json_pieces(value: object, margin: str = "\n", levels: int = 3) -> Iterator[str]:
    """Indented JSON, never held whole. An iterator near the top is a list with an item on each line."""
    inner = f"{margin}  "
    members: Iterable[tuple[str, Iterable[str]]]
    if isinstance(value, Iterator):
        members = (("", [json.dumps(_without_secrets(item))]) for item in value)
    elif levels and isinstance(value, list | Spool):
        members = (("", _json_pieces(item, inner, 0)) for item in value)
    elif levels and isinstance(value, dict) and _DATA_KEYS.isdisjoint(value):
        members = (
            (f"{json.dumps(key)}: ", _json_pieces(item, inner, levels - 1)) for key, item in value.items()
        )
    else:
        yield json.dumps(_without_secrets(value), indent=2).replace("\n", margin)
        return
    separator, closing = "{}" if isinstance(value, dict) else "[]"
    for label, pieces in members:
        yield f"{separator}{inner}{label}"
        yield from pieces
        separator = ","
    yield f"{margin if separator == ',' else separator}{closing}"


def _without_secrets(value: object) -> object:
    if isinstance(value, dict):
        return {key: item if key in _DATA_KEYS else _without_secrets(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_without_secrets, value))
    return without_secrets(value) if isinstance(value, str) else value
