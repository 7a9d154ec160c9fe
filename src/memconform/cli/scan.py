"""`memconform audit scan`: audit what the real legacy stores hold."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from memconform.base.errors import InputError
from memconform.base.overwriting import declare_input
from memconform.base.progress import showing_progress
from memconform.base.text import printable
from memconform.cli.audit_shared import (
    EvidenceOption,
    JobsOption,
    PreviewCharsOption,
    PreviewEntriesOption,
    SchedulerOption,
    StateArgument,
    VectorCharsOption,
    given_caps,
    refusals_exit,
    run_and_show,
)
from memconform.cli.help_groups import grouped_help
from memconform.cli.output import JsonOption

TranscriptsOption = Annotated[
    str | None,
    typer.Option(
        "--transcripts",
        metavar="DIR",
        help="A folder of transcripts: ~/.claude/projects, ~/.codex/sessions or ~/.gemini/tmp.",
    ),
]
RedisOption = Annotated[
    str | None,
    typer.Option("--redis", metavar="URL", help="The Redis server in which agentibridge keeps its previews."),
]
PostgresOption = Annotated[
    str | None,
    typer.Option(
        "--postgres", metavar="URL", help="The Postgres database with agentibridge's table transcript_chunks."
    ),
]
PrefixOption = Annotated[
    str,
    typer.Option(
        "--prefix", "--key-prefix", metavar="TEXT", help="The value of agentibridge's REDIS_KEY_PREFIX."
    ),
]
RevisionOption = Annotated[
    int | None,
    typer.Option("--revision", metavar="N", help="The number of this run.  [default: the next one]"),
]
TimeoutOption = Annotated[
    float,
    typer.Option(
        "--timeout", metavar="SECONDS", help="How long to wait for a connection, and for each page of rows."
    ),
]
SkipMalformedOption = Annotated[
    bool,
    typer.Option("--skip-malformed", help="Leave out malformed Redis rows with a note, instead of stopping."),
]
AllowOutsideOption = Annotated[
    bool,
    typer.Option("--allow-outside", help="Follow symbolic links that lead out of the transcripts folder."),
]

_HELP_GROUPS = {
    "Name the stores": "--transcripts --redis --postgres",
    "Say how to read them": "--timeout --skip-malformed --allow-outside",
    "Give agentibridge's settings, if you changed them": "--prefix --preview-chars --preview-entries "
    "--vector-chars",
    "Keep the results": "--json --evidence --revision",
    "Share out the work": "--jobs --scheduler",
}


def register(app: typer.Typer) -> None:
    # Extra arguments are refused below, with a message that says where a URL goes.
    app.command(cls=grouped_help(_HELP_GROUPS), context_settings={"allow_extra_args": True})(scan)


def scan(
    context: typer.Context,
    state: StateArgument,
    transcripts: TranscriptsOption = None,
    redis: RedisOption = None,
    postgres: PostgresOption = None,
    prefix: PrefixOption = "agentibridge",
    revision: RevisionOption = None,
    timeout: TimeoutOption = 30.0,
    skip_malformed: SkipMalformedOption = False,
    allow_outside: AllowOutsideOption = False,
    preview_chars: PreviewCharsOption = None,
    preview_entries: PreviewEntriesOption = None,
    vector_chars: VectorCharsOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    evidence: EvidenceOption = None,
    json_file: JsonOption = None,
) -> None:
    """Find out what each session has lost.

    Give --transcripts, and also --redis and --postgres if you ran agentibridge. They are only read. The
    results are saved in STATE, which is created if it does not exist.

    The exit code is 0 even if sessions have lost something. To fail on a loss, use `memconform gate`.
    """
    from memconform.scan import scan_stores
    from memconform.source_audit import LegacyLimits

    if context.args or any(map(_is_address, (str(state), transcripts or ""))):
        raise InputError("scan takes one argument, STATE; a server's URL goes after --redis or --postgres")
    if transcripts == "":  # an unset variable; as a path it would be the current folder
        raise InputError("--transcripts is empty; is a variable unset?")
    caps = given_caps(preview_chars, preview_entries, vector_chars)
    declare_input(state)
    with refusals_exit(), showing_progress(sys.stderr, log_ends=True) as progress:
        found = scan_stores(
            transcripts=None if transcripts is None else Path(transcripts),
            redis=redis,
            postgres=postgres,
            prefix=prefix,
            timeout=timeout,
            limits=LegacyLimits(**caps),
            skip_malformed=skip_malformed,
            allow_outside=allow_outside,
            progress=progress,
        )
    for note in found.notes:
        print(printable(f"note: {note}"), file=sys.stderr)
    run_and_show(
        state,
        found.observations,
        revision,
        caps=caps,
        jobs=jobs,
        scheduler=scheduler,
        evidence=evidence,
        json=json_file,
        total=len(found.observations),
    )


def _is_address(text: str) -> bool:
    return text.startswith(("redis:/", "rediss:/", "unix:/", "postgres:/", "postgresql:/"))
