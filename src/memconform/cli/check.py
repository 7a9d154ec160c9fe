"""`memconform check` and `memconform replay`."""

import sys
from pathlib import Path
from typing import Annotated, cast

import typer

from memconform.base.progress import showing_progress
from memconform.base.text import printable
from memconform.cli.adapter_options import (
    ADAPTER_HELP,
    AdapterOption,
    ExecOption,
    FactoryOptions,
    TimeoutOption,
    adapter_spec,
    parsed_options,
)
from memconform.cli.output import HtmlOption, JsonOption, JunitOption, Reports, people_stream
from memconform_suite.contract import FAMILIES, RULESET, STRICT, Level
from memconform_suite.engine.settings import FAILURES_FOLDER, PROFILES, CheckSettings

LevelOption = Annotated[str, typer.Option(metavar="core|strict", help="Strict includes core.")]
FamilyOption = Annotated[
    list[str] | None, typer.Option(metavar="F", help=f"Only this family; repeatable: {', '.join(FAMILIES)}.")
]
WrittenByOption = Annotated[
    str | None,
    typer.Option(metavar="OLD", help="Also check the upgrade from this version: an adapter, or a command."),
]


def register(app: typer.Typer) -> None:
    app.command()(check)
    app.command()(replay)


def check(
    adapter: Annotated[
        str | None, typer.Argument(metavar="ADAPTER", help=f"{ADAPTER_HELP} By default, the reference.")
    ] = None,
    command: ExecOption = None,
    option: FactoryOptions = None,
    written_by: WrittenByOption = None,
    level: LevelOption = STRICT,
    family: FamilyOption = None,
    rule: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this rule; repeatable.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed draws the same cases.")] = 0,
    profile: Annotated[
        str, typer.Option(metavar="|".join(PROFILES), help="How many cases to draw.")
    ] = "default",
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Rules to run at once.  [default: one for each core]")
    ] = None,
    timeout: TimeoutOption = None,
    no_skips: Annotated[bool, typer.Option("--no-skips", help="Fail if any rule is skipped.")] = False,
    known_failures: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of rule ids with reasons.")
    ] = None,
    ruleset: Annotated[int, typer.Option(metavar="N", help="Leave out rules newer than this.")] = RULESET,
    failures: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Where failing cases are saved.")
    ] = FAILURES_FOLDER,
    json: JsonOption = None,
    junit: JunitOption = None,
    html: HtmlOption = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="List every rule, and every failure in full.")
    ] = False,
    fail_fast: Annotated[bool, typer.Option("--fail-fast", help="Stop at the first failed rule.")] = False,
) -> None:
    """Check an adapter against the contract."""
    spec = adapter_spec(adapter, command, option, timeout).upgrading(written_by)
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

    with showing_progress(sys.stderr) as progress:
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
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A failure that a check saved.")],
    adapter: AdapterOption = None,
    command: ExecOption = None,
    option: FactoryOptions = None,
    timeout: TimeoutOption = None,
    written_by: WrittenByOption = None,
    json: JsonOption = None,
    html: HtmlOption = None,
) -> None:
    """Try a saved failure again. One that depends on timing is repeated until it shows.

    It starts the adapter that the file names, unless --adapter or --exec names another.
    """
    from memconform_suite.engine.check import replay as replay_case
    from memconform_suite.engine.saved import load_failure
    from memconform_suite.reports.html import check_page
    from memconform_suite.reports.terminal import print_rule

    saved = load_failure(file)
    if adapter is None and command is None:
        spec = saved.adapter.spec(parsed_options(option), timeout)
    else:
        spec = adapter_spec(adapter, command, option, timeout)
        old = saved.adapter.written_by
        written_by = written_by or ((old.factory or old.command) if old else None)
    spec = spec.upgrading(written_by)
    stream = people_stream(json)
    print(printable(f"Replaying one case on {spec.name}"), file=stream, flush=True)
    result = replay_case(saved, spec)
    print_rule(result.rules[0], stream)
    Reports(json, html=html).finish(passed=result.ok, json=result.to_json, html=lambda: check_page(result))
