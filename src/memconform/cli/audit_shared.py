"""What `audit run` and `audit scan` share: their options, and running with progress and a summary."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memconform.base.errors import InputError
from memconform.base.overwriting import declare_input
from memconform.base.progress import showing_progress
from memconform.base.text import printable
from memconform.cli.output import FAILED, show, write_json
from memconform.cli.report_files import refuse_url

if TYPE_CHECKING:
    from memconform.source_audit.state_file import RunResult

StateArgument = Annotated[
    Path, typer.Argument(metavar="STATE", help="The JSON file in which the audit keeps its results.")
]
JobsOption = Annotated[
    int | None,
    typer.Option(
        min=1, max=1024, metavar="N", help="The number of worker processes. The default is one for each core."
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler. Its workers must see the same files."),
]
EvidenceOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Log this run's hashes and results in a new file in this folder."),
]
PreviewCharsOption = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        help="The length at which agentibridge cut a message in Redis.  [default: as in STATE, or 500]",
    ),
]
PreviewEntriesOption = Annotated[
    int | None,
    typer.Option(
        min=0,
        metavar="N",
        help="How many messages of a session it kept in Redis; 0 means all.  [default: as in STATE, or 500]",
    ),
]
VectorCharsOption = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        help="The length at which it cut a turn in Postgres.  [default: as in STATE, or 1000]",
    ),
]


def given_caps(
    preview_chars: int | None, preview_entries: int | None, vector_chars: int | None
) -> dict[str, int]:
    caps = {"preview_chars": preview_chars, "preview_entries": preview_entries, "vector_chars": vector_chars}
    return {name: cap for name, cap in caps.items() if cap is not None}


@contextmanager
def refusals_exit() -> Iterator[None]:
    """Print a refusal as `error_class: detail`, and exit 1."""
    from memconform.source_audit import Refused

    try:
        yield
    except InputError:
        raise
    except Refused as refusal:
        print(printable(str(refusal)), file=sys.stderr)
        raise typer.Exit(FAILED) from None


def run_and_show(
    state: Path,
    observations: Iterable[object],
    revision: int | None,
    *,
    caps: Mapping[str, int],
    jobs: int | None,
    scheduler: str | None,
    evidence: Path | None,
    json: str | None,
    total: int | None = None,
    summary: bool = True,
) -> "RunResult":
    from memconform.cli.audit_text import run_lines
    from memconform.source_audit.state_file import run_on_state
    from memconform.source_audit.workers import open_executor

    refuse_url(state, "STATE")
    refuse_url(evidence or "", "--evidence")
    declare_input(state)
    done = 0

    def advance(sources: int) -> None:
        nonlocal done
        done += sources
        if summary or sys.stderr.isatty():  # a program expects only a refusal on stderr
            progress("sources audited", done, total)

    with (
        refusals_exit(),
        open_executor(jobs, scheduler) as executor,
        showing_progress(sys.stderr) as progress,
    ):
        result = run_on_state(
            state,
            observations,
            revision,
            caps=caps,
            executor=executor,
            progress=advance,
            evidence=evidence,
            on_wait=lambda: print("waiting for another run that is using this state file", file=sys.stderr),
        )
    if summary:
        show(run_lines(result), json)
    write_json(json, result.outcomes)
    return result
