"""Collects the figures, prints them as one table, and fails the run if one misses its aim."""

import tempfile
from pathlib import Path

import pytest

FIGURES = pytest.StashKey[list]()
MISSED = "MISSED"


@pytest.fixture
def figure(request):
    """Adds a line to the table. The test goes on after a miss, so that every figure is taken."""

    def add(measure, value, unit, *, at_least=None, at_most=None):
        aim = f">= {at_least}" if at_least else f"<= {at_most}" if at_most else ""
        missed = (at_least and value < at_least) or (at_most and value > at_most)
        line = f"{measure:<62}{value:>9.2f} {unit:<22}{aim:<8}{MISSED if missed else ''}"
        request.config.stash.setdefault(FIGURES, []).append(line.rstrip())

    return add


@pytest.fixture(scope="module")
def scratch():
    """Unlike `tmp_path`, it is removed afterwards: it holds gigabytes."""
    with tempfile.TemporaryDirectory(prefix="memconform-benchmark-") as folder:
        yield Path(folder)


def pytest_sessionfinish(session):
    if any(line.endswith(MISSED) for line in session.config.stash.get(FIGURES, [])):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    if lines := config.stash.get(FIGURES, []):
        terminalreporter.section("figures")
        for line in lines:
            terminalreporter.line(line)
