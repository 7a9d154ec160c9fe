"""What is loaded at run time, that imports have no cycles, and that their contracts can fail."""

import os
import shutil
import subprocess
import sys
import tomllib

import grimp
import pytest

from tests.support.commands import REPOSITORY

HEAVY = {"hypothesis", "pytest", "rich", "psycopg", "redis", "sqlite3", "fakeredis", "typer"}


def loaded_by(code):
    report = "import sys; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}\n{report}"], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_loading_every_rule_does_not_load_the_reference():
    loaded = loaded_by(
        "import memconform_suite.rules as r, memconform_suite as s; r.all_rules(); s.run_check"
    )
    assert "memconform_suite.engine.check" in loaded
    assert {name.split(".")[1] for name in loaded if name.startswith("memconform.")} == {"base"}


def test_admission_loads_nothing_heavy():
    assert loaded_by("import memconform.admission") & HEAVY == set()


@pytest.mark.parametrize("arguments", [["--help"], ["audit", "report", "--help"]])
def test_help_loads_neither_hypothesis_nor_pytest(arguments):
    code = f"import memconform.cli as c\ntry: c.main({arguments})\nexcept SystemExit as e: assert not e.code"
    assert loaded_by(code) & {"hypothesis", "pytest"} == set()


def test_parity_of_two_dumps_loads_no_driver_and_no_templates(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text('{"id": "1", "memory": "likes tea", "user_id": "ann"}')
    arguments = ["parity", f"{tmp_path}/a", "--after", f"{tmp_path}/b"]
    code = f"import memconform.cli as c\ntry: c.main({arguments})\nexcept SystemExit as e: assert not e.code"
    assert loaded_by(code) & {"hypothesis", "jinja2", "psycopg", "pytest", "redis"} == set()


# One wrong import for each contract, in their order.
WRONG_IMPORTS = {
    "memconform/scope.py": "memconform.rows",
    "memconform_suite/store_model/contents.py": "memconform_suite.generators.scopes",
    "memconform_suite/rules/__init__.py": "memconform.admission",
    "memconform/admission.py": "memconform_suite.answers",
    "memconform/parity/__init__.py": "memconform_suite.engine.check",
    "memconform/rows/__init__.py": "memconform_suite.transport.spec",
}


def test_no_files_import_each_other():
    """Imports inside functions and under TYPE_CHECKING count too."""
    graph = grimp.build_graph("memconform", "memconform_suite", cache_dir=None)
    cycles = [
        " -> ".join((module, *chain))
        for module in sorted(graph.modules)
        for imported in graph.find_modules_directly_imported_by(module)
        if (chain := graph.find_shortest_chain(imported, module))
    ]
    assert graph.count_imports() and cycles == []


def test_every_import_contract_can_fail(tmp_path):
    for package in ("src/memconform", "conformance/memconform_suite"):
        shutil.copytree(REPOSITORY / package, tmp_path / package.partition("/")[2])
    for file, module in WRONG_IMPORTS.items():
        with (tmp_path / file).open("a") as source:
            source.write(f"import {module}\n")
    config = REPOSITORY / "pyproject.toml"
    code = f"from importlinter import cli; cli.lint_imports({str(config)!r}, cache_dir=None)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "COLUMNS": "200"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    contracts = tomllib.loads(config.read_text())["tool"]["importlinter"]["contracts"]
    for contract, module in zip(contracts, WRONG_IMPORTS.values(), strict=True):
        assert f"{contract['name']} BROKEN" in printed
        assert f"-> {module} (l." in printed
