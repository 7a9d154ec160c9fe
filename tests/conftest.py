import gc
import os

import hypothesis
import pytest

from tests.support.programs import missing_reason, provide_sqlite_extensions

# Set before any third-party import, and inherited by every process that a test starts.
os.environ.update(
    MEM0_TELEMETRY="False",
    ANONYMIZED_TELEMETRY="False",
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="true",
    CLAUDE_HOOK_LOG_ENABLED="false",
)

pytest_plugins = [
    "tests.support.clock",
    "tests.support.servers",
    "tests.support.tiers",
    "tests.support.workdirs",
]

hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100
)
hypothesis.settings.register_profile("long", database=None, deadline=None, max_examples=5000)
hypothesis.settings.load_profile("seeded")


def pytest_collection_finish():
    """The libraries that tests import hold millions of objects, which each full collection would walk."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Around fixtures of any scope too."""
    with pytest.MonkeyPatch.context() as patch:
        if any("sqlite-extensions" in marker.args for marker in item.iter_markers("needs")):
            provide_sqlite_extensions(patch)
        return (yield)


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for program in marker.args:
            if reason := missing_reason(program):
                pytest.skip(f"{item.name} {reason}")


def _fail_if_skipped_in_ci(report):
    if os.environ.get("CI") and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))


@pytest.fixture
def usual_umask():
    """New files are readable by all, unless their writer takes care."""
    before = os.umask(0o022)
    yield
    os.umask(before)
