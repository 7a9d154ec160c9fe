"""`memconform snapshot record` and `compare`: the baselines of a corpus."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memconform.base.errors import InputError
from memconform.base.spool import Spool
from memconform.base.text import counted, printable
from memconform.cli.adapter_options import (
    AdapterOption,
    ExecOption,
    FactoryOptions,
    TimeoutOption,
    adapter_spec,
)
from memconform.cli.output import FAILED, JsonOption, ShowValuesOption, people_stream, show, write_json
from memconform.cli.row_options import FormatOption, IdFieldOption, LevelsOption, TextFieldOption, row_mapping

if TYPE_CHECKING:
    from memconform_suite.calling import Adapter

SHOWN_DIFFERENCES = 100

CorpusArgument = Annotated[
    Path,
    typer.Argument(
        metavar="CORPUS", help="A folder with files named rows* or observations*.json, or a single file."
    ),
]
AllowOutsideOption = Annotated[
    bool, typer.Option("--allow-outside", help="Also read transcripts that are outside the corpus folder.")
]
ExactOption = Annotated[
    bool,
    typer.Option(
        "--exact", help="Also compare what the contract leaves open, such as the wording of a reason."
    ),
]


def record(
    corpus: CorpusArgument,
    adapter: AdapterOption = None,
    command: ExecOption = None,
    options: FactoryOptions = None,
    timeout: TimeoutOption = None,
    format: FormatOption = None,
    levels: LevelsOption = None,
    id_field: IdFieldOption = None,
    text_field: TextFieldOption = None,
    allow_outside: AllowOutsideOption = False,
    json_file: JsonOption = None,
    _show_values: ShowValuesOption = False,
) -> None:
    """Save the results of admission and the audit for a corpus.

    The results go to the folder `snapshots` in the corpus. Commit them, and check them later with
    `snapshot compare`. Without --adapter or --exec, they are those of memconform's reference.
    """
    from memconform.baselines.corpus import record_corpus

    mapping = row_mapping(format, levels, id_field, text_field)
    with _implementation(adapter, command, options, timeout) as opened:
        recording = record_corpus(corpus, opened, mapping=mapping, allow_outside=allow_outside)
    write_json(json_file, recording.to_json())
    lines = [f"recorded {baseline.extent} in {path}" for path, baseline in recording.written.items()]
    lines += [f"removed {path}, as its file is gone" for path in recording.removed]
    lines += [f"left out {path}; to add it, record that file by itself once" for path in recording.left_out]
    show(lines + _skipped(recording.skipped), json_file)


def compare(
    corpus: CorpusArgument,
    adapter: AdapterOption = None,
    command: ExecOption = None,
    options: FactoryOptions = None,
    timeout: TimeoutOption = None,
    exact: ExactOption = False,
    format: FormatOption = None,
    levels: LevelsOption = None,
    id_field: IdFieldOption = None,
    text_field: TextFieldOption = None,
    allow_outside: AllowOutsideOption = False,
    json_file: JsonOption = None,
    _show_values: ShowValuesOption = False,
) -> None:
    """Compare the results for a corpus with the saved ones.

    Each row or session whose result has changed is listed, and the exit code is then 1. Without --adapter
    or --exec, the results are those of memconform's reference.
    """
    from memconform.baselines.corpus import compare_corpus

    mapping = row_mapping(format, levels, id_field, text_field)
    with _implementation(adapter, command, options, timeout) as opened:
        comparison = compare_corpus(corpus, opened, exact=exact, mapping=mapping, allow_outside=allow_outside)
    stream, found = people_stream(json_file), comparison.differences
    if json_file is not None:  # every row may differ, so the list is made on disk
        listed = {"passed": comparison.passed, "differences": Spool(each.to_json() for each in found)}
        write_json(json_file, replace(comparison, differences=()).to_json() | listed)
    for difference in found[:SHOWN_DIFFERENCES]:
        print(*difference.lines(), sep="\n", file=stream)
    if len(found) > SHOWN_DIFFERENCES:
        print(f"and {len(found) - SHOWN_DIFFERENCES:,} more; --json lists them all", file=stream)
    show(_skipped(comparison.skipped), json_file)
    compared = f"{comparison.compared:,} compared{' (partial)' if comparison.skipped else ''}"
    if comparison.passed:
        print(f"PASSED: {compared}, no difference", file=stream)
        return
    count = counted(len(found), "difference")
    print(f"FAILED: {compared}, {count}. To accept the change, run `snapshot record` again.", file=stream)
    raise typer.Exit(FAILED)


@contextmanager
def _implementation(
    adapter: str | None, command: str | None, options: Sequence[str] | None, timeout: float | None
) -> Iterator["Adapter | None"]:
    """The adapter in a process of its own, or None for the reference."""
    from memconform.baselines.asking import BaselineFailed, failures_about
    from memconform_suite.transport.opening import open_adapter

    try:
        if adapter is not None or command is not None:
            spec = adapter_spec(adapter, command, options, timeout)
            with failures_about("the adapter"), open_adapter(spec) as opened:
                yield opened
        elif options:
            raise InputError("--option is for an adapter; name one with --adapter or --exec")
        else:
            yield None
    except BaselineFailed as failure:
        print(printable(str(failure), keep_lines=True), file=sys.stderr)
        raise typer.Exit(FAILED) from None


def _skipped(files: Sequence[str]) -> list[str]:
    return [f"skipped {file}: the adapter does not have the family that it needs" for file in files]
