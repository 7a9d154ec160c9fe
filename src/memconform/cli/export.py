"""`memconform audit export`: the best copy of every source, as rows for an importer."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memconform.base.errors import InputError
from memconform.base.files import is_stream, replacing
from memconform.base.overwriting import has_content, require_replaceable
from memconform.base.progress import Progress, showing_progress
from memconform.cli.audit_shared import StateArgument, refusals_exit
from memconform.cli.output import FAILED, show
from memconform.cli.report_files import STDOUT, is_stdout, refuse_url
from memconform.cli.scan import (
    AllowOutsideOption,
    PostgresOption,
    PrefixOption,
    RedisOption,
    TimeoutOption,
    TranscriptsOption,
)

if TYPE_CHECKING:
    from memconform.imports.export import Export
    from memconform.source_audit import LegacyLimits


class _Incomplete(Exception):
    """Stops an export from replacing an earlier one, which may now be the only copy of a source."""


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    state: StateArgument,
    transcripts: TranscriptsOption = None,
    redis: RedisOption = None,
    postgres: PostgresOption = None,
    observations: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The file that you gave to `audit run`, instead of the stores."),
    ] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The file to write; - is stdout.")
    ] = STDOUT,
    prefix: PrefixOption = "agentibridge",
    timeout: TimeoutOption = 30.0,
    allow_outside: AllowOutsideOption = False,
) -> None:
    """Write the audited messages as JSON lines, for your importer.

    Give the same stores as you gave to `audit scan`. Each session comes from its most complete copy, and
    each row has a label that says whether that copy is lossless.

    The exit code is 1 if a session was left out because its copy is gone, has changed or cannot be read. It
    is also 1, and nothing is written, if the file holds an earlier export with content that this one lacks.
    """
    from memconform.imports.copies import copies_in_list, copies_in_stores
    from memconform.imports.export import Export
    from memconform.imports.result import some_sources
    from memconform.source_audit.state_file import open_state

    if "" in (transcripts, redis, postgres, output):
        raise InputError("an option is empty; is a variable unset?")
    if bool(observations) == bool(transcripts or redis or postgres):
        raise InputError("give either --observations, or any of --transcripts, --redis and --postgres")
    folder = Path(transcripts) if transcripts else None
    if not is_stdout(output):
        _require_harmless(output, folder)
    audit = open_state(state)
    record = audit.record().sources
    with refusals_exit(), showing_progress(sys.stderr) as progress:
        if observations:
            copies = copies_in_list(observations, allow_outside=allow_outside)
        else:
            copies = copies_in_stores(
                record, folder, redis, postgres, prefix, timeout, progress, allow_outside=allow_outside
            )
        exporting = Export(record, copies)
        lacking = _write(exporting, output, audit.limits, progress)
    if lacking:
        more = f"it holds content of {some_sources(lacking)} that this export lacks"
        show([f"{output} was left as it is, since {more}. Give another name."], STDOUT)
    show(exporting.summary(was_written=not lacking), output)
    if lacking or exporting.left_out:
        raise typer.Exit(FAILED)


def _require_harmless(output: str, transcripts: Path | None) -> None:
    """Only an earlier export may be replaced: any other file may be an input, or somebody's data."""
    from memconform.imports.export import FORMAT

    refuse_url(output, "--output")
    path, label = Path(output), f"--output {output}"
    if transcripts and path.resolve().is_relative_to(transcripts.resolve()):
        raise InputError(
            f"{label} is inside the transcripts folder, where a scan would take it for a session"
        )
    if is_stream(path) or path.is_dir():
        raise InputError(f"{label} is not a regular file; - is stdout")
    require_replaceable(path, label, FORMAT)


def _write(exporting: "Export", output: str, limits: "LegacyLimits", progress: Progress) -> list[str]:
    """Writes nothing if the file has more of some sources, and returns those."""
    from memconform.imports.earlier_export import sources_with_more

    if is_stdout(output):
        sys.stdout.buffer.writelines(exporting.lines(progress))
        sys.stdout.buffer.flush()
        return []
    path, lacking = Path(output), list[str]()
    with suppress(_Incomplete), replacing(path, private=True) as draft:
        draft.writelines(exporting.lines(progress))
        draft.flush()
        if has_content(path) and (lacking := sources_with_more(path, Path(draft.name), limits)):
            raise _Incomplete
    return lacking
