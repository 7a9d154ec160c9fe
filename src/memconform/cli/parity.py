"""`memconform parity`: which rows a migration leaks, loses, changes or invents."""

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from memconform.base.errors import InputError
from memconform.base.progress import showing_progress
from memconform.base.text import printable
from memconform.cli.adapter_options import (
    AdapterOption,
    ExecOption,
    FactoryOptions,
    TimeoutOption,
    adapter_spec,
)
from memconform.cli.help_groups import grouped_help
from memconform.cli.output import HtmlOption, JsonOption, JunitOption, Reports, ShowValuesOption, warn
from memconform.cli.report_files import Undecided, write_report
from memconform.cli.row_options import (
    FormatOption,
    IdFieldOption,
    LevelsOption,
    NullOption,
    TextFieldOption,
    listed,
)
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

if TYPE_CHECKING:
    from memconform.parity.result import Parity

_HELP_GROUPS = {
    "The two sides": "rows --after --expect-rows",
    "Answer questions, and accept differences": "--ignore --after-ignore --field --allow-row-warnings "
    "--waivers --mapping --write-mapping",
    "Say which field is which (only if parity asks, or guesses wrong)": "--id-field --after-id-field "
    "--text-field --after-text-field --levels --after-levels",
    "Say who sees a row": "--visibility --after-visibility --queries",
    "Say how to read a dump": "--format --after-format --null --after-null --rows-at --after-rows-at",
    "Test search": "--searches --seed --cues --min-overlap",
    "Check the order of conversations": "--conversation --after-conversation --order --after-order",
    "Check a rollout": "--owners --only --where --after-where --live --settle --repair --recheck",
    "Write reports": "--json --junit --html --show-values",
    "Let an adapter migrate the rows, in place of --after": "--adapter --exec --family --option --timeout",
}


def register(app: typer.Typer) -> None:
    app.command(cls=grouped_help(_HELP_GROUPS))(parity)


def _of_after(metavar: str) -> typer.models.OptionInfo:
    """The help lists it right below the same option for the old store."""
    option: typer.models.OptionInfo = typer.Option(metavar=metavar, help="The same for the new store.")
    return option


def parity(
    context: typer.Context,
    rows: Annotated[
        list[str],
        typer.Argument(
            metavar="BEFORE...",
            help=f"The old store. {SOURCE_HELP} Several dumps, or a file from `snapshot take`, work too.",
        ),
    ],
    after: Annotated[
        list[str] | None,
        typer.Option(
            "--after",
            metavar="AFTER",
            help="The new store, given in the same ways. Repeat it for several dumps.",
        ),
    ] = None,
    waivers: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A TOML file of the differences that you intend, each with a reason."
        ),
    ] = None,
    mapping: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Read the mapping and your earlier answers from this file."),
    ] = None,
    write_mapping: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Save the mapping and your answers. To add to an existing file, also give it as --mapping.",
        ),
    ] = None,
    owners: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A CSV file of where each owner goes, with a header like before.user,after.org,after.user.",
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND=ID", help="Check only this owner, as in org=acme. Repeatable."),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=VALUE",
            help="Read only the matching rows of the old store, as in collection=notes. Repeatable.",
        ),
    ] = None,
    after_where: Annotated[list[str] | None, _of_after("FIELD=VALUE")] = None,
    live: Annotated[
        bool,
        typer.Option(
            "--live",
            help="The application is writing to both stores, so read the rows that differ again.",
        ),
    ] = False,
    settle: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            min=0,
            help="With --live, how long a write may take to reach the new store.  [default: 10]",
        ),
    ] = None,
    repair: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Write a list of the rows that you must copy or delete, as JSON lines."
        ),
    ] = None,
    recheck: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check only the rows in a list that --repair wrote.")
    ] = None,
    queries: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="The levels that your application queries by, such as user,user+agent. "
            "By default, every combination in the data is checked.",
        ),
    ] = None,
    expect_rows: ExpectRowsOption = None,
    allow_row_warnings: Annotated[
        bool,
        typer.Option(
            "--allow-row-warnings", help="Accept a dump that looks incomplete, such as an empty file."
        ),
    ] = False,
    searches: SearchesOption = None,
    seed: SeedOption = 0,
    cues: CuesOption = None,
    min_overlap: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            min=0,
            max=1,
            help="Fail if the searches of --cues keep less than this share of their old results, as in 0.8.",
        ),
    ] = None,
    format: FormatOption = None,
    levels: LevelsOption = None,
    id_field: IdFieldOption = None,
    text_field: TextFieldOption = None,
    null: NullOption = None,
    visibility: VisibilityOption = None,
    rows_at: RowsAtOption = None,
    conversation: ConversationOption = None,
    order: OrderOption = None,
    after_format: Annotated[str | None, _of_after("NAME")] = None,
    after_levels: Annotated[str | None, _of_after("LIST")] = None,
    after_id_field: Annotated[str | None, _of_after("FIELD")] = None,
    after_text_field: Annotated[str | None, _of_after("FIELD")] = None,
    after_null: Annotated[str | None, _of_after("WORD")] = None,
    after_visibility: Annotated[str | None, _of_after("MODEL")] = None,
    after_rows_at: Annotated[str | None, _of_after("LIST")] = None,
    after_conversation: Annotated[str | None, _of_after("LIST")] = None,
    after_order: Annotated[str | None, _of_after("LIST")] = None,
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Say that a field was renamed, as in topic=about. Repeatable."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Do not compare this field, table or setting of the old store. Repeatable."
        ),
    ] = None,
    after_ignore: Annotated[list[str] | None, _of_after("NAME")] = None,
    adapter: AdapterOption = None,
    command: ExecOption = None,
    family: Annotated[
        str | None, typer.Option(metavar="admission|store", help="Use only this part of the adapter.")
    ] = None,
    option: FactoryOptions = None,
    timeout: TimeoutOption = None,
    json: JsonOption = None,
    junit: JunitOption = None,
    html: HtmlOption = None,
    show_values: ShowValuesOption = False,
) -> None:
    """Check that everybody finds the same memories after a migration, and nobody else's.

    Give the old store first, and the new store with --after. Both are only read. Parity learns which field
    became which, and tells you if it needs any other option.

    \b
    Examples:
      memconform parity old.jsonl --after new.jsonl
      memconform parity ./chroma --after postgresql://app@db/prod#memories
      memconform parity app.py:old_store --after app.py:new_store

    The exit code is 0 if the check passed, and 1 if it failed. It is 2 if parity has a question for you, or
    if there was an error.
    """
    from memconform.cli.answering import Invocation
    from memconform.parity.job import Job
    from memconform.parity.mapping import Pins, SideSettings, read_pins
    from memconform.parity.rollout.live import DEFAULT_SETTLE, LONGEST_SETTLE
    from memconform.parity.rollout.repair import read_repairs, repair_lines
    from memconform.parity.waivers import read_waivers
    from memconform_suite.failures import RuleFailure
    from memconform_suite.transport.opening import open_adapter

    has_adapter = adapter is not None or command is not None
    if after and has_adapter:
        raise InputError("give either --after or an adapter, not both")
    if not has_adapter and (family or option or timeout is not None):
        raise InputError("--family, --option and --timeout need --adapter or --exec")
    if settle is not None and not (live and 0 <= settle <= LONGEST_SETTLE):
        raise InputError("--settle takes a number of seconds up to a day, and needs --live")
    if write_mapping and not after:
        raise InputError("--write-mapping needs --after")
    pins = Pins(
        listed(queries),
        side_settings(format, levels, id_field, text_field, null, visibility, rows_at, conversation, order),
        side_settings(
            after_format,
            after_levels,
            after_id_field,
            after_text_field,
            null if after and after_null is None else after_null,
            after_visibility,
            after_rows_at,
            after_conversation,
            after_order,
        ),
    )
    if not all(old and new for old, _, new in (pair.partition("=") for pair in field or ())):
        raise InputError("--field takes OLD=NEW, as in --field metadata.topic=value.about")
    answers = Pins(
        before=SideSettings(ignore=tuple(ignore or ()), where=tuple(where or ())),
        after=SideSettings(ignore=tuple(after_ignore or ()), where=tuple(after_where or ())),
        fields={old: new for old, _, new in (pair.partition("=") for pair in field or ())},
        owner_table=str(owners) if owners else None,
        only=tuple(only or ()),
        expect_rows=expect_rows,
    )
    pins = answers.over(pins)
    job = Job(
        rows,
        after or (),
        read_waivers(waivers) if waivers else (),
        pins.over(read_pins(mapping)) if mapping else pins,
        sampling(searches, seed, cues, min_overlap),
        expect_rows,
        show_values,
        family,
        (DEFAULT_SETTLE if settle is None else settle) if live else None,
        read_repairs(recheck) if recheck else None,
        repair is not None,
    )
    opening = open_adapter(adapter_spec(adapter, command, option, timeout)) if has_adapter else nullcontext()
    try:
        with opening as opened, showing_progress(sys.stderr) as progress:
            result = job.run(opened, progress)
    except RuleFailure as failure:
        raise InputError(f"the adapter could not be closed: {failure}") from None
    if write_mapping:
        from memconform.cli.mapping_file import save_mapping  # loads tomlkit

        # A later run of all owners must not judge only this wave.
        kept = read_pins(mapping).only if mapping else ()
        save_mapping(write_mapping, msgspec.structs.replace(job.pins.over(result.coverage.pins), only=kept))
    if repair is not None and result.coverage.before:
        write_report(repair, repair_lines(result.differences))
    result = replace(result, allows_warnings=allow_row_warnings)
    invocation = Invocation(context.obj, job.before, job.after, mapping, write_mapping)
    try:
        _report(result, invocation.answering_command(result.questions), Reports(json, junit, html, repair))
    except Undecided:
        invocation.offer_answers(result.questions)
        raise


def _report(result: "Parity", command: str, reports: Reports) -> None:
    from memconform.parity.reports.answers import question_list
    from memconform.parity.reports.ci import parity_annotations, parity_suites, parity_summary
    from memconform.parity.reports.text import paragraphs
    from memconform_suite.reports.junit import junit_xml

    sides = [f"Before: {result.coverage.before}"] * bool(result.coverage.before) + [f"After: {result.route}"]
    verdict = f"{result.verdict.upper()}: {result.summary}"
    shown = [*paragraphs(result), sides, *question_list(result, command).paragraphs(), [verdict]]
    text = "\n\n".join("\n".join(map(printable, lines)) for lines in shown)
    print(text, file=reports.people_stream, flush=True)
    for warning in result.warnings if result.allows_warnings else ():
        warn(warning)
    reports.finish(
        passed=result.passed,
        undecided=result.verdict == "undecided",
        json=result.streamed,
        junit=lambda: junit_xml(parity_suites(result, command)),
        html=lambda: _page(result, command),
        github=(parity_annotations(result, command), parity_summary(result, command)),
    )


def _page(result: "Parity", command: str) -> str:
    from memconform.parity.reports.html import parity_page  # loads Jinja

    return parity_page(result, command)
