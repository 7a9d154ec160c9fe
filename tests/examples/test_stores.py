"""The adapters in examples/stores, against the real libraries.

The hardened ones get a sample of each rule here. `python -m scripts.store_results` runs every case.
"""

import re
from functools import partial
from importlib import import_module
from importlib.metadata import version
from unittest.mock import patch

import pytest
from hypothesis import given, settings

from memconform_suite import run_check
from memconform_suite.engine.search import try_case
from memconform_suite.engine.settings import CheckSettings
from memconform_suite.generators.records import ACME, TEXT, record
from memconform_suite.rule import Drawn
from memconform_suite.rules import rules_of
from memconform_suite.transport.local import LocalConnection
from scripts.store_results import STORES
from tests.support.commands import REPOSITORY

NEEDS = {"SQLite": ["sqlite-extensions"], "Postgres": ["postgres"]}
EACH_STORE = [
    pytest.param(
        store, id=f"{store.product}-{store.backend}", marks=pytest.mark.needs(*NEEDS.get(store.backend, []))
    )
    for store in STORES
]
SAMPLE = 5


@pytest.fixture
def url(request, store):
    return request.getfixturevalue("postgres_url") if store.backend == "Postgres" else None


def factory_of(store, kind, url):
    factory = getattr(import_module(f"examples.stores.{store.module}"), kind + store.suffix)
    return partial(factory, url=url) if url else factory


def sample(source):
    if isinstance(source, Drawn):
        drawn = []
        settings(max_examples=SAMPLE)(given(source.strategy)(lambda case: drawn.append(case)))()
        return drawn
    cases = [case for case in source.cases() if getattr(case, "count", 0) < 100 and len(repr(case)) < 20_000]
    return cases[:: len(cases) // SAMPLE + 1]


@pytest.mark.parametrize("store", EACH_STORE)
def test_hardened_adapter_holds_every_rule(store, url):
    connection = LocalConnection(factory_of(store, "Hardened", url))
    for rule in rules_of("store"):
        for case in (case for source in rule.sources for case in sample(source)):
            assert try_case(rule, case, connection) is None, rule.id
    assert connection.methods == {"write", "flush", "discard", "delete", "recall"}
    assert connection.durable == (store.backend != "memory")


OWN_SEARCH = {
    "LangGraph": lambda adapter: (type(adapter.store), "batch"),
    "mem0": lambda adapter: (type(adapter.memory), "search"),
    "symfonic": lambda adapter: (type(adapter._backend), "search"),
}


@pytest.mark.parametrize("store", EACH_STORE)
def test_hardened_recall_goes_through_the_stores_own_search(store, url, tmp_path):
    factory, made = factory_of(store, "Hardened", url), []
    connection = LocalConnection(lambda workdir: made.append(factory(workdir)) or made[0])
    connection.open(tmp_path)
    connection.call("flush", (connection.call("write", ([record()],)).answer,))
    assert len(connection.call("recall", (ACME, TEXT, 5)).answer) == 1
    nothing = {"results": []} if store.product == "mem0" else []
    with patch.object(*OWN_SEARCH[store.product](made[0]), return_value=nothing):
        assert connection.call("recall", (ACME, TEXT, 5)).answer == []
    connection.destroy()


def failures_of(store, *rule_ids):
    """The last call of each failure, with what it wrongly found."""
    result = run_check(store.spec("Direct"), CheckSettings(rules=rule_ids, failures_folder=None, jobs=1))
    return {
        rule.id: (rule.failure.calls[-1].call, rule.failure.actual) for rule in result.with_status("failed")
    }


def test_generic_rules_find_the_leaks_of_direct_mem0():
    failures = failures_of(STORES[3], "store.scopes-not-patterns", "store.scopes-compared-exactly")
    for rule_id, asked in (("store.scopes-not-patterns", "*"), ("store.scopes-compared-exactly", "acme ")):
        call, leaked_from = failures[rule_id]
        assert call.startswith(f'recall([["tenant", "{asked}"]]')
        assert leaked_from == '[["tenant", "acme"]]'


def test_generic_rules_find_the_inverted_visibility_of_direct_langgraph():
    failures = failures_of(STORES[0], "store.scopes-isolated", "store.ancestors-visible")
    call, leaked_from = failures["store.scopes-isolated"]
    assert call.startswith('recall([["tenant", "acme"]],')
    assert leaked_from == '[["tenant", "acme"], ["user", "ann"]]'
    assert failures["store.ancestors-visible"][1] == "[]"


@pytest.mark.parametrize("url", ["", "dbname=memory", "postgresql:///memory"])
def test_postgres_adapters_never_guess_a_server(url, tmp_path):
    from examples.stores.scratch_schema import ScratchSchema

    with patch("psycopg.connect") as connect, pytest.raises(ValueError, match="--option url="):
        ScratchSchema(url, tmp_path)
    connect.assert_not_called()


@pytest.mark.parametrize("store", STORES, ids=lambda store: f"{store.product}-{store.backend}")
def test_results_page_measures_the_installed_version_and_every_rule(store):
    page = (REPOSITORY / "docs" / "stores.md").read_text(encoding="utf-8")
    [row] = [line for line in page.splitlines() if line.startswith(f"| {store.product}, {store.backend} |")]
    _, package, *results = row.strip("| ").split(" | ")
    assert package == f"`{store.package}` {version(store.package)}"
    for counts in results:
        assert sum(map(int, re.findall(r"\d+", counts))) == len(rules_of("store"))
