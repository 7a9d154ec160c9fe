"""`pytest --quick`: only the tests that run in this process, with the package's own dependencies.

It leaves out:

- a file that imports any of `SLOW_IMPORTS`, or a library that the package does not depend on. So a new file
  needs no marker, and a slow one is never even loaded;
- a test that `needs` a program, or that Hypothesis runs;
- in the folders of `FIRST_CASES_ONLY`, where most cases run a whole command, each case but a test's first.
"""

import ast
import re
import sys
import tomllib

from hypothesis import is_hypothesis_test

from tests.support.commands import REPOSITORY

SLOW_IMPORTS = (
    # These start processes.
    "multiprocessing",
    "subprocess",
    "tests.support.commands.memconform",
    "tests.support.pages.follow",
    # These run rules, or whole migrations, on many generated cases.
    "scripts",
    "tests.generated",
    "tests.memconform_suite.engine.running",
    "tests.migrations",
    "tests.support.checking",
    "tests.support.strength",
    # These load the libraries of real stores.
    "examples",
    "tests.support.legacy_memory",
    "tests.support.legacy_service",
    "tests.support.real_stores",
)

FIRST_CASES_ONLY = ("tests/memconform/", "tests/memconform_suite/")

_PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
_LIGHT_PACKAGES = {
    *sys.stdlib_module_names,
    *(re.match(r"[\w-]+", requirement)[0].replace("-", "_") for requirement in _PROJECT["dependencies"]),
    *("memconform", "memconform_suite", "pytest", "tests"),
}


def is_slow(source):
    return any(
        name.partition(".")[0] not in _LIGHT_PACKAGES
        or any(f"{name}.".startswith(f"{slow}.") for slow in SLOW_IMPORTS)
        for name in _imported_names(source)
    )


def _imported_names(source):
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def pytest_ignore_collect(collection_path, config):
    if config.getoption("quick") and collection_path.match("test_*.py"):
        return is_slow(collection_path.read_bytes()) or None
    return None


def pytest_collection_modifyitems(config, items):
    if not config.getoption("quick"):
        return
    kept = {}
    for item in items:
        if not (item.get_closest_marker("needs") or is_hypothesis_test(getattr(item, "obj", None))):
            is_dear = item.nodeid.startswith(FIRST_CASES_ONLY)
            kept.setdefault(item.nodeid.partition("[")[0] if is_dear else item.nodeid, item)
    chosen = set(kept.values())
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = kept.values()


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="leave out the slow tests; see tests/support/tiers.py"
    )
