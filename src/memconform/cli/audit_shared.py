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

StateArgument = Annotated[Path, typer.Argument(metavar="STATE", help="The audit's record, a JSON file.")]
JobsOption = Annotated[
    int | None,
    typer.Option(min=1, max=1024, metavar="N", help="Worker processes. Default: one for each core."),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler, whose workers see the same files."),
]
EvidenceOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Add a file to this folder with every source's hashes and result."),
]
PreviewCharsOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Where a preview row was cut. Default: the record's, or 500."),
]
PreviewEntriesOption = Annotated[
    int | None,
    typer.Option(
        min=0, metavar="N", help="How many preview rows were kept; 0 for all. Default: the record's, or 500."
    ),
]
VectorCharsOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Where a vector row was cut. Default: the record's, or 1000."),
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
            on_wait=lambda: print("waiting for another run on this record", file=sys.stderr),
        )
    if summary:
        show(run_lines(result), json)
    write_json(json, result.outcomes)
    return result
