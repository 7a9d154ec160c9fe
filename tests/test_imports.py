"""Who may import whom."""

import ast
import subprocess
import sys

import pytest

from tests.support.commands import REPOSITORY

HEAVY = {"hypothesis", "pytest", "rich", "psycopg", "redis", "sqlite3", "fakeredis", "typer"}


def imported_packages(path):
    """Also those that a string names, as `import_module` would take it."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or "").partition(".")[0]
        elif isinstance(node, ast.Call) and "import" in ast.unparse(node.func) and node.args:
            yield ast.unparse(node.args[0]).strip("f'\"").partition(".")[0]


def importers(package, folder):
    files = list((REPOSITORY / folder).rglob("*.py"))
    assert files
    return {path.relative_to(REPOSITORY / folder) for path in files if package in imported_packages(path)}


def loaded_by(code):
    report = "import sys; print(*{name.partition('.')[0] for name in sys.modules})"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}\n{report}"], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_the_suite_does_not_import_the_reference():
    assert importers("memconform", "conformance/memconform_suite") == set()


def test_loading_every_rule_does_not_load_the_reference():
    loaded = loaded_by(
        "import memconform_suite.rules as r, memconform_suite as s; r.all_rules(); s.run_check"
    )
    assert "memconform_suite" in loaded
    assert "memconform" not in loaded


def test_only_the_command_line_and_the_gate_know_the_suite():
    assert {path.parts[0] for path in importers("memconform_suite", "src/memconform")} == {"cli", "gate"}


def test_admission_loads_nothing_heavy():
    assert loaded_by("import memconform.admission") & HEAVY == set()


@pytest.mark.parametrize("arguments", [["--help"], ["audit", "report", "--help"]])
def test_help_loads_neither_hypothesis_nor_pytest(arguments):
    code = f"import memconform.cli as c\ntry: c.main({arguments})\nexcept SystemExit as e: assert not e.code"
    assert loaded_by(code) & {"hypothesis", "pytest"} == set()
