import importlib.util

import pytest

from tests.support.tiers import SLOW_IMPORTS, is_slow


@pytest.mark.parametrize(
    ("source", "slow"),
    [
        ("import json, msgspec\nfrom memconform.parity import job", False),
        ("from tests.support.commands import REPOSITORY", False),
        ("from tests.support.commands import REPOSITORY, memconform", True),
        ("from tests.support import real_stores", True),
        ("from tests.generated.faults import FAULTS", True),
        ("import subprocess", True),
        ("from chromadb.config import Settings", True),
    ],
)
def test_the_imports_of_a_file_decide_its_tier(source, slow):
    assert is_slow(source) == slow


@pytest.mark.parametrize("name", SLOW_IMPORTS)
def test_each_slow_import_exists(name):
    module, _, member = name.rpartition(".")
    if module and not hasattr(importlib.import_module(module), "__path__"):
        assert hasattr(importlib.import_module(module), member)
    else:
        assert importlib.util.find_spec(name)
