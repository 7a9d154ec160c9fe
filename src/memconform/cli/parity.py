"""`memconform parity`: which rows a migration leaks, loses, changes or invents."""

from pathlib import Path
from typing import Annotated

import typer

from memconform.base.errors import InputError
from memconform.cli.adapter_options import (
    AdapterOption,
    ExecOption,
    FactoryOptions,
    TimeoutOption,
    adapter_spec,
)
from memconform.cli.output import FAILED, JsonOption, ShowValuesOption, show, warn, write_json
from memconform.cli.row_options import (
    FormatOption,
    IdFieldOption,
    LevelsOption,
    RowsArgument,
    TextFieldOption,
    row_mapping,
)
from memconform_suite.failures import RuleFailure


def register(app: typer.Typer) -> None:
    app.command()(parity)


def parity(
    rows: RowsArgument,
    adapter: AdapterOption = None,
    command: ExecOption = None,
    after: Annotated[
        list[str] | None,
        typer.Option(metavar="MIGRATED_ROWS", help="Records, or any format that admit reads; repeatable."),
    ] = None,
    waivers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Intended differences, each with its reason.")
    ] = None,
    family: Annotated[
        str | None, typer.Option(metavar="admission|store", help="Use only this part of the adapter.")
    ] = None,
    option: FactoryOptions = None,
    timeout: TimeoutOption = None,
    format: FormatOption = None,
    levels: LevelsOption = None,
    id_field: IdFieldOption = None,
    text_field: TextFieldOption = None,
    after_format: Annotated[str | None, typer.Option(metavar="NAME", help="The format of --after.")] = None,
    after_levels: Annotated[str | None, typer.Option(metavar="LIST", help="The levels of --after.")] = None,
    after_id_field: Annotated[str | None, typer.Option(metavar="FIELD", help="The id of --after.")] = None,
    after_text_field: Annotated[
        str | None, typer.Option(metavar="FIELD", help="The text of --after.")
    ] = None,
    json: JsonOption = None,
    _show_values: ShowValuesOption = False,
) -> None:
    """Compare who saw each legacy row with who sees it after the migration.

    "After" is the reference's admission, unless --adapter, --exec or --after says otherwise.
    """
    from memconform.parity import parity_after, parity_through, read_waivers
    from memconform.rows import RowMapping, RowReader

    has_adapter = adapter is not None or command is not None
    after_mapping = row_mapping(after_format, after_levels, after_id_field, after_text_field)
    if after and has_adapter:
        raise InputError("give either --after or an adapter, not both")
    if not has_adapter and (family or option or timeout is not None):
        raise InputError("--family, --option and --timeout need --adapter or --exec")
    if not after and after_mapping != RowMapping():
        raise InputError("the --after-... options need --after")
    if [*rows, *(after or ())].count("-") > 1:
        raise InputError("stdin can be read only once")
    legacy = RowReader(*rows, mapping=row_mapping(format, levels, id_field, text_field))
    intended = () if waivers is None else read_waivers(waivers)
    if after:
        result = parity_after(legacy, RowReader(*after, mapping=after_mapping), intended)
    elif has_adapter:
        from memconform_suite.transport.opening import open_adapter

        try:
            with open_adapter(adapter_spec(adapter, command, option, timeout)) as opened:
                result = parity_through(legacy, opened, intended, family=family)
        except RuleFailure as failure:
            raise InputError(f"the adapter could not be closed: {failure}") from None
    else:
        result = parity_through(legacy, None, intended)

    if json is not None:
        write_json(json, result.to_json())
    verdict = f"{'PASSED' if result.passed else 'FAILED'}: {result.summary}"
    for lines in [*result.paragraphs(), [f"After: {result.route}"]]:
        show([*lines, ""], json)
    show([verdict], json)
    for warning in result.warnings:
        warn(warning)
    if not result.passed:
        raise typer.Exit(FAILED)
