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
    "Name the migrated rows": "--after",
    "Answer questions, and accept differences": "--field --ignore --after-ignore --expect-rows "
    "--allow-row-warnings --waivers",
    "Check a rollout": "--owners --only --where --after-where --live --settle --repair --recheck",
    "Keep the answers in a file": "--mapping --write-mapping",
    "Say how to read BEFORE, if parity cannot tell": "--format --levels --id-field --text-field --null "
    "--visibility --rows-at --conversation --order",
    "Say how to read AFTER": "--after-format --after-levels --after-id-field --after-text-field --after-null "
    "--after-visibility --after-rows-at --after-conversation --after-order",
    "Choose the queries and searches": "--queries --searches --seed --cues --min-overlap",
    "Migrate the rows here, without --after": "--adapter --exec --family --option --timeout",
    "Write reports": "--json --junit --html --show-values",
}


def register(app: typer.Typer) -> None:
    app.command(cls=grouped_help(_HELP_GROUPS))(parity)


def _of_after(metavar: str, what: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar=metavar, help=f"The {what} of --after.")
    return option


def parity(
    context: typer.Context,
    rows: Annotated[
        list[str], typer.Argument(metavar="BEFORE...", help=f"{SOURCE_HELP} Or a file from `snapshot take`.")
    ],
    after: Annotated[
        list[str] | None,
        typer.Option("--after", metavar="AFTER", help="The migrated rows, named as BEFORE is; repeatable."),
    ] = None,
    waivers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Intended differences, each with its reason.")
    ] = None,
    mapping: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use this mapping, and learn only the rest.")
    ] = None,
    write_mapping: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save it with the answers: to a new file, or that of --mapping."),
    ] = None,
    owners: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A CSV table of where each owner goes: before.user,after.org,after.user."
        ),
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="KIND=ID", help="Judge only this owner's rows; repeatable.")
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=VALUE", help="Only these rows of BEFORE are the store; repeatable."),
    ] = None,
    after_where: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=VALUE", help="The same for AFTER; repeatable.")
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="The stores are in use: read the rows that differ again.")
    ] = False,
    settle: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            min=0,
            help="With --live, the longest that a write may lag.  [default: 10]",
        ),
    ] = None,
    repair: Annotated[
        str | None, typer.Option(metavar="FILE", help="List the rows to copy and to delete, as JSON lines.")
    ] = None,
    recheck: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Judge only the rows in such a list.")
    ] = None,
    queries: Annotated[
        str | None,
        typer.Option(
            metavar="LIST", help="How the application asks: user,user+agent. Default: as the rows are owned."
        ),
    ] = None,
    expect_rows: ExpectRowsOption = None,
    allow_row_warnings: Annotated[
        bool,
        typer.Option("--allow-row-warnings", help="Pass although the rows may be only a part of the store."),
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
            help="Fail if the cues find less of what they found.  [default: 0.5]",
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
    after_format: Annotated[str | None, _of_after("NAME", "format")] = None,
    after_levels: Annotated[str | None, _of_after("LIST", "levels")] = None,
    after_id_field: Annotated[str | None, _of_after("FIELD", "id")] = None,
    after_text_field: Annotated[str | None, _of_after("FIELD", "text")] = None,
    after_null: Annotated[str | None, _of_after("WORD", "word for no value")] = None,
    after_visibility: Annotated[str | None, _of_after("MODEL", "visibility")] = None,
    after_rows_at: Annotated[str | None, _of_after("LIST", "places of the rows")] = None,
    after_conversation: Annotated[str | None, _of_after("LIST", "conversation fields")] = None,
    after_order: Annotated[str | None, _of_after("LIST", "order")] = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="This field became that one; repeatable.")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Set aside this field, table or setting of BEFORE; repeatable."),
    ] = None,
    after_ignore: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The same for AFTER; repeatable.")
    ] = None,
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

    Without --after, the rows are migrated here: by --adapter or --exec, or else by the reference.

    Exit codes: 0 passed; 1 failed; 2 undecided, with questions to answer, or an error.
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
