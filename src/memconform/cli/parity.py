"""`memconform parity`: which rows a migration leaks, loses, changes or invents."""

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from memconform.cli.output import HtmlOption, JsonOption, JunitOption, Reports, ShowValuesOption, warn
from memconform.cli.report_files import require_unchanged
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
    CuesOption,
    ExpectRowsOption,
    SearchesOption,
    SeedOption,
    VisibilityOption,
    sampling,
    side_settings,
)

if TYPE_CHECKING:
    from memconform.parity.result import Parity


def register(app: typer.Typer) -> None:
    app.command()(parity)


def _of_after(metavar: str, what: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar=metavar, help=f"The {what} of --after.")
    return option


def parity(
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
        Path | None, typer.Option(metavar="FILE", help="Write the mapping, to edit and pin.")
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
    after_format: Annotated[str | None, _of_after("NAME", "format")] = None,
    after_levels: Annotated[str | None, _of_after("LIST", "levels")] = None,
    after_id_field: Annotated[str | None, _of_after("FIELD", "id")] = None,
    after_text_field: Annotated[str | None, _of_after("FIELD", "text")] = None,
    after_null: Annotated[str | None, _of_after("WORD", "word for no value")] = None,
    after_visibility: Annotated[str | None, _of_after("MODEL", "visibility")] = None,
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
    """
    from memconform.parity.job import Job
    from memconform.parity.mapping import Pins, SideSettings, read_pins, write_pins
    from memconform.parity.waivers import read_waivers
    from memconform_suite.failures import RuleFailure
    from memconform_suite.transport.opening import open_adapter

    has_adapter = adapter is not None or command is not None
    if after and has_adapter:
        raise InputError("give either --after or an adapter, not both")
    if not has_adapter and (family or option or timeout is not None):
        raise InputError("--family, --option and --timeout need --adapter or --exec")
    if write_mapping and not after:
        raise InputError("--write-mapping needs --after")
    pins = Pins(
        listed(queries),
        side_settings(format, levels, id_field, text_field, null, visibility),
        side_settings(
            after_format,
            after_levels,
            after_id_field,
            after_text_field,
            null if after and after_null is None else after_null,
            after_visibility,
        ),
    )
    if not all(old and new for old, _, new in (pair.partition("=") for pair in field or ())):
        raise InputError("--field takes OLD=NEW, as in --field metadata.topic=value.about")
    answers = Pins(
        before=SideSettings(ignore=tuple(ignore or ())),
        after=SideSettings(ignore=tuple(after_ignore or ())),
        fields={old: new for old, _, new in (pair.partition("=") for pair in field or ())},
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
    )
    opening = open_adapter(adapter_spec(adapter, command, option, timeout)) if has_adapter else nullcontext()
    try:
        with opening as opened, showing_progress(sys.stderr) as progress:
            result = job.run(opened, progress)
    except RuleFailure as failure:
        raise InputError(f"the adapter could not be closed: {failure}") from None
    if write_mapping:
        require_unchanged(write_mapping)
        write_pins(write_mapping, result.coverage.pins)
    if len(rows) == 2 and not after and not has_adapter:
        warn("both files were read as the rows before; to compare them, put --after between them")
    _report(replace(result, allows_warnings=allow_row_warnings), Reports(json, junit, html))


def _report(result: "Parity", reports: Reports) -> None:
    from memconform.parity.reports.ci import parity_annotations, parity_suites, parity_summary
    from memconform.parity.reports.text import paragraphs
    from memconform_suite.reports.github import within_limit
    from memconform_suite.reports.junit import junit_xml

    sides = [f"Before: {result.coverage.before}"] * bool(result.coverage.before) + [f"After: {result.route}"]
    verdict = f"{'PASSED' if result.passed else 'FAILED'}: {result.summary}"
    text = "\n\n".join("\n".join(map(printable, lines)) for lines in [*paragraphs(result), sides, [verdict]])
    print(text, file=reports.people_stream, flush=True)
    for warning in result.warnings if result.allows_warnings else ():
        warn(warning)
    reports.finish(
        passed=result.passed,
        json=result.streamed,
        junit=lambda: junit_xml(parity_suites(result)),
        html=lambda: _page(result),
        github=(within_limit(parity_annotations(result)), parity_summary(result)),
    )


def _page(result: "Parity") -> str:
    from memconform.parity.reports.html import parity_page  # loads Jinja

    return parity_page(result)
