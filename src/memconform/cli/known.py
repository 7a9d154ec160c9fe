"""`memconform known`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from memconform.base.errors import InputError
from memconform.base.progress import showing_progress
from memconform.base.text import counted
from memconform.cli.adapter_options import (
    ADAPTER_HELP,
    ExecOption,
    FactoryOptions,
    PythonPathOption,
    TimeoutOption,
    adapter_spec,
    workdirs_in_one_folder,
)
from memconform.cli.check import (
    FamilyOption,
    JobsOption,
    LevelOption,
    RuleOption,
    RulesetOption,
    SeedOption,
    WrittenByOption,
)
from memconform.cli.output import FAILED, show
from memconform_suite.contract import RULESET, STRICT, Level
from memconform_suite.engine.settings import FAILURES_FOLDER, CheckSettings

if TYPE_CHECKING:
    from memconform_suite.engine.recording import Update


def register(app: typer.Typer) -> None:
    app.command()(known)


def known(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The TOML file of known failures.")],
    adapter: Annotated[str | None, typer.Argument(metavar="ADAPTER", help=ADAPTER_HELP)] = None,
    reason: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Treat all new failures as one bug, and give it this reason."),
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Only remove what is fixed. Add nothing.")] = False,
    command: ExecOption = None,
    option: FactoryOptions = None,
    pythonpath: PythonPathOption = None,
    written_by: WrittenByOption = None,
    level: LevelOption = STRICT,
    family: FamilyOption = None,
    rule: RuleOption = None,
    ruleset: RulesetOption = RULESET,
    seed: SeedOption = 0,
    profile: Annotated[
        str, typer.Option(metavar="default|thorough", help="Thorough draws ten times as many cases.")
    ] = "default",
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    failures: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Also try the failures that checks have saved here.")
    ] = FAILURES_FOLDER,
) -> None:
    """Accept what an adapter fails today, and remove what it has fixed.

    This writes FILE and a folder of cases beside it. Commit both, and give the file to
    `memconform check --known-failures`. That check still fails on any other bug.
    """
    if adapter is None and command is None:
        raise InputError("name the adapter after the file, or give --exec")
    if profile == "quick":
        raise InputError("the quick profile tries too few cases to record them; use default or thorough")
    if reason is not None and (prune or not reason.strip()):
        raise InputError("--prune adds nothing, so it takes no --reason" if prune else "--reason is empty")
    spec = adapter_spec(adapter, command, option, timeout, pythonpath).upgrading(written_by)
    settings = CheckSettings(
        level=cast(Level, level),
        families=family or (),
        rules=rule or (),
        seed=seed,
        profile=profile,
        ruleset=ruleset,
        known_failures=file,
        failures_folder=failures,
        jobs=jobs,
    )
    from memconform_suite.engine.recording import update_known_failures

    with workdirs_in_one_folder(), showing_progress(sys.stderr) as progress:
        update = update_known_failures(spec, settings, progress, prune=prune, reason=(reason or "").strip())
    show(_lines(update, file), None)
    if update.unexplained:
        raise typer.Exit(FAILED)


def _lines(update: "Update", file: Path) -> Iterator[str]:
    before, after = update.before, update.after
    yield from (f"Removed {id}, which passes now." for id in before if id not in after)
    changed = [line for id, line in after.items() if line != before.get(id)]
    for line in changed:
        yield f"{'Updated' if line.rule in before else 'Added'} {line.rule}: {line.reason}"
        old = before[line.rule].explains if line.rule in before else None
        symptoms = line.explains.symptoms if line.explains else set()
        yield from (f"  now excuses  {each}" for each in sorted(symptoms - (old.symptoms if old else set())))
    yield from (f"Still fails, and is not excused: {rule.id}: {rule.headline}" for rule in update.unexplained)
    advice = (
        f" Read what they excuse, then commit the file and {changed[0].case_file.parent}." if changed else ""
    )
    yield f"{file} lists {counted(len(after), 'known failure')}.{advice}"
