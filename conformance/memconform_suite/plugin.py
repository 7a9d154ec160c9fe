"""The pytest plugin. Until it meets a test made by `conformance_tests`, it loads and does nothing."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import pytest

from memconform.base.errors import InputError

_NOT_PROMISED = "memconform: not promised"
_NOT_APPLICABLE = "not applicable"
_RESULT = pytest.StashKey[str]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("memconform")
    group.addoption("--memconform-seed", type=int, metavar="N", help="Draw cases from this seed.")
    group.addoption(
        "--memconform-profile", metavar="NAME", help="How many cases to try: quick, default or thorough."
    )
    group.addoption(
        "--memconform-in-process",
        action="store_true",
        help="Run Python adapters inside pytest, for breakpoints and coverage. No timeout applies.",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "memconform_rule" in metafunc.fixturenames:
        from memconform_suite.engine.selection import selected_rules

        declaration = vars(metafunc.function)["memconform"]
        rules, _ = selected_rules(declaration.settings, upgrades=declaration.written_by is not None)
        metafunc.parametrize("memconform_rule", [rule.id for rule in rules])


@pytest.fixture(scope="session")
def _memconform_runs() -> Iterator[tuple[ExitStack, dict[Any, Any]]]:
    with ExitStack() as stack:
        yield stack, {}


@pytest.fixture
def memconform_judge(
    request: pytest.FixtureRequest, _memconform_runs: tuple[ExitStack, dict[Any, Any]]
) -> Callable[[str], None]:
    """Judges a rule for a test made by `conformance_tests`, whose rules share one adapter process."""
    from memconform_suite.pytest_run import PytestRun

    stack, runs = _memconform_runs
    declaration = vars(request.function)["memconform"]
    if declaration not in runs:
        try:
            runs[declaration] = PytestRun(declaration, request, stack)
        except InputError as error:
            runs[declaration] = error  # so that an adapter that hangs on loading is waited for only once
    run: PytestRun | InputError = runs[declaration]
    if isinstance(run, InputError):
        from memconform.base.text import printable

        pytest.fail(printable(str(run), keep_lines=True), pytrace=False)

    def judge(rule_id: str) -> None:
        unmade = run.judge(rule_id, partial(request.node.stash.__setitem__, _RESULT))
        request.node.user_properties += [(_NOT_PROMISED, promise) for promise in unmade]

    return judge


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
    report = yield
    if report.when == "call" and _RESULT in item.stash:
        report.memconform_result = item.stash[_RESULT]
    return report


def pytest_sessionfinish(session: pytest.Session) -> None:
    """Pytest prints its failures after this, and has already noted them for JUnit."""
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    failed = terminal.stats.get("failed", []) if terminal else []
    if places := [at for at, report in enumerate(failed) if hasattr(report, "memconform_result")]:
        from memconform_suite.pytest_summary import lead_with_findings

        ordered = lead_with_findings([failed[at] for at in places], verbose=session.config.option.verbose > 0)
        for at, report in zip(places, ordered, strict=True):
            failed[at] = report


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report: pytest.TestReport | pytest.CollectReport) -> tuple[str, str, str] | None:
    if report.when == "call" and report.passed and _unmade_promises(report):
        return _NOT_APPLICABLE, "n", _NOT_APPLICABLE.upper()
    return None


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = terminalreporter.stats.get(_NOT_APPLICABLE, [])
    if promises := {promise for report in reports for promise in _unmade_promises(report)}:
        terminalreporter.write_line(f"{_NOT_PROMISED}: {', '.join(sorted(promises))}")


def _unmade_promises(report: Any) -> list[str]:
    return [value for name, value in getattr(report, "user_properties", ()) if name == _NOT_PROMISED]
