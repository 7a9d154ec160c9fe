"""`memconform check` and `memconform replay`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, cast

import typer

from memconform.base.errors import InputError
from memconform.base.progress import showing_progress
from memconform.base.text import counted, printable
from memconform.cli.adapter_options import (
    ADAPTER_HELP,
    AdapterOption,
    ExecOption,
    FactoryOptions,
    PythonPathOption,
    TimeoutOption,
    adapter_spec,
    parsed_options,
    workdirs_in_one_folder,
)
from memconform.cli.help_groups import grouped_help
from memconform.cli.output import HtmlOption, JsonOption, JunitOption, Reports, people_stream
from memconform_suite.contract import FAMILIES, RULESET, STRICT, Level
from memconform_suite.engine.settings import FAILURES_FOLDER, PROFILES, CheckSettings
from memconform_suite.transport.spec import AdapterSpec

LevelOption = Annotated[
    str, typer.Option(metavar="core|strict", help="The level of the contract. Strict includes core.")
]
FamilyOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help=f"Use only this family of rules: {', '.join(FAMILIES)}. You can repeat it."
    ),
]
RuleOption = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="Run only this rule. You can repeat it.")
]
RulesetOption = Annotated[
    int, typer.Option(metavar="N", help="Leave out the rules that are newer than this ruleset.")
]
SeedOption = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same cases.")]
JobsOption = Annotated[
    int | None,
    typer.Option(metavar="N", help="How many rules to run at once.  [default: the cores, plus one]"),
]
WrittenByOption = Annotated[
    str | None,
    typer.Option(
        metavar="OLD", help="Also check that the adapter reads what this older adapter or command wrote."
    ),
]

_GROUPS = {
    "The adapter": "--exec --option --pythonpath --timeout --written-by",
    "What to check": "--level --family --rule --ruleset --profile --seed",
    "What fails the check": "--no-skips --known-failures --fail-fast",
    "Reports": "--verbose --json --junit --html --failures",
}


def register(app: typer.Typer) -> None:
    app.command(cls=grouped_help(_GROUPS))(check)
    app.command()(replay)


def check(
    adapter: Annotated[
        str | None,
        typer.Argument(
            metavar="ADAPTER", help=f"{ADAPTER_HELP} Without it, the reference adapter is checked."
        ),
    ] = None,
    command: ExecOption = None,
    option: FactoryOptions = None,
    pythonpath: PythonPathOption = None,
    written_by: WrittenByOption = None,
    level: LevelOption = STRICT,
    family: FamilyOption = None,
    rule: RuleOption = None,
    seed: SeedOption = 0,
    profile: Annotated[
        str,
        typer.Option(
            metavar="|".join(PROFILES),
            help="Quick tries a sample of the cases. Thorough draws ten times as many.",
        ),
    ] = "default",
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    no_skips: Annotated[bool, typer.Option("--no-skips", help="Fail if any rule is skipped.")] = False,
    known_failures: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Excuse the bugs in this file, which `memconform known` writes."),
    ] = None,
    ruleset: RulesetOption = RULESET,
    failures: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Save failing cases here. The next check tries them first.")
    ] = FAILURES_FOLDER,
    json: JsonOption = None,
    junit: JunitOption = None,
    html: HtmlOption = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="List every rule, and show every failure in full.")
    ] = False,
    fail_fast: Annotated[bool, typer.Option("--fail-fast", help="Stop at the first failed rule.")] = False,
) -> None:
    """Check an adapter against the contract."""
    spec = adapter_spec(adapter, command, option, timeout, pythonpath).upgrading(written_by)
    settings = CheckSettings(
        level=cast(Level, level),
        families=family or (),
        rules=rule or (),
        seed=seed,
        profile=profile,
        ruleset=ruleset,
        no_skips=no_skips,
        known_failures=known_failures,
        failures_folder=failures,
        jobs=jobs,
        fail_fast=fail_fast,
    )
    from memconform_suite.engine.check import counting_results, run_check
    from memconform_suite.reports.github import check_annotations, check_summary
    from memconform_suite.reports.html import check_page
    from memconform_suite.reports.junit import check_suites, junit_xml
    from memconform_suite.reports.terminal import print_check, telling_first_failure

    with workdirs_in_one_folder(), showing_progress(sys.stderr) as progress:
        result = run_check(spec, settings, telling_first_failure(counting_results(progress)))
    reports = Reports(json, junit, html)
    print_check(result, reports.people_stream, verbose=verbose)
    reports.finish(
        passed=result.ok,
        json=result.to_json,
        junit=lambda: junit_xml(check_suites(result)),
        html=lambda: check_page(result),
        github=(check_annotations(result), check_summary(result)),
    )


def replay(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A failure that a check saved, or a folder of them.")
    ] = FAILURES_FOLDER,
    adapter: AdapterOption = None,
    command: ExecOption = None,
    option: FactoryOptions = None,
    pythonpath: PythonPathOption = None,
    timeout: TimeoutOption = None,
    written_by: WrittenByOption = None,
    json: JsonOption = None,
    html: HtmlOption = None,
) -> None:
    """Try saved failures again. One that depends on timing is repeated until it shows.

    This starts the adapter that each file names, unless you name another with --adapter or --exec.
    """
    from memconform_suite.engine.check import replay_all
    from memconform_suite.engine.results import RuleResult
    from memconform_suite.engine.saved import SavedAdapter, load_failure
    from memconform_suite.reports.html import check_page
    from memconform_suite.reports.terminal import print_rule

    def spec_of(saved: SavedAdapter) -> AdapterSpec:
        if adapter is None and command is None:
            spec = saved.spec(parsed_options(option), timeout)
            return replace(spec, pythonpath=(*(pythonpath or ()), *spec.pythonpath)).upgrading(written_by)
        old = (saved.written_by.factory or saved.written_by.command) if saved.written_by else None
        return adapter_spec(adapter, command, option, timeout, pythonpath).upgrading(written_by or old)

    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"there is no saved failure in {path}")
    cases = [(saved, spec_of(saved.adapter)) for saved in map(load_failure, files)]
    stream, statuses = people_stream(json), list[str]()
    names = ", ".join(dict.fromkeys(spec.name for _, spec in cases))
    print(printable(f"Replaying {counted(len(cases), 'case')} on {names}"), file=stream, flush=True)

    def tell(place: int, result: RuleResult) -> None:
        statuses.append(result.status)
        if path.is_dir():
            print(f"\n{printable(str(files[place]))}", file=stream)
        print_rule(result, stream)

    with workdirs_in_one_folder():
        result = replay_all(cases, tell)
    if path.is_dir():
        print(f"\n{statuses.count('failed')} of {counted(len(cases), 'case')} failed.", file=stream)
    Reports(json, html=html).finish(passed=result.ok, json=result.to_json, html=lambda: check_page(result))
