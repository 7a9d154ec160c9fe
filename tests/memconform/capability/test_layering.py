"""Memory and prompting meet only in the turn's snapshot."""

import ast
from dataclasses import fields
from importlib.util import find_spec, resolve_name
from pathlib import Path

from memconform.capability import PromptSection
from memconform.capability.memory import contribution_spec

PACKAGE = "memconform.capability"
PROMPTING = f"{PACKAGE}.prompting"
MEMORY = {f"{PACKAGE}.{name}" for name in ("memory", "hydration", "consolidation")}


def reached_from(*modules):
    """Every module of ours that these import, however indirectly, and even inside a function."""
    reached, waiting = set(), list(modules)
    while waiting:
        spec = find_spec(waiting.pop())
        for node in ast.walk(ast.parse(Path(spec.origin).read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                names = [resolve_name("." * node.level + (node.module or ""), spec.parent)]
            waiting += [name for name in names if name.startswith("memconform") and name not in reached]
            reached.update(waiting)
    return reached


def test_memory_never_imports_prompting():
    assert PROMPTING not in reached_from(*MEMORY)


def test_prompting_never_imports_memory():
    assert reached_from(PROMPTING) == {f"{PACKAGE}.stages"}


def test_an_import_of_the_package_would_count_as_both():
    assert reached_from(PACKAGE) >= {PROMPTING, *MEMORY}


def test_keys_of_the_spec_are_the_fields_of_the_prompt_contract():
    assert set(contribution_spec([])) == {field.name for field in fields(PromptSection)}
