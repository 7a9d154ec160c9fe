"""The hardened adapters in examples/stores get a sample of each rule, against the real libraries."""

from collections import namedtuple
from functools import cache, partial
from importlib import import_module
from unittest.mock import patch

import pytest
from hypothesis import given, settings

from memconform_suite.engine.search import try_case
from memconform_suite.engine.selection import selected_rules, skip_reason
from memconform_suite.engine.settings import CheckSettings
from memconform_suite.generators.records import ACME, TEXT, record
from memconform_suite.rule import Drawn
from memconform_suite.transport.local import LocalConnection
from memconform_suite.transport.opening import features_of

Store = namedtuple("Store", "product backend module suffix")
STORES = (
    Store("LangGraph", "memory", "langgraph_stores", "Memory"),
    Store("LangGraph", "SQLite", "langgraph_stores", "Sqlite"),
    Store("LangGraph", "Postgres", "langgraph_stores", "Postgres"),
    Store("mem0", "Qdrant", "mem0_store", ""),
    Store("symfonic", "memory", "symfonic_stores", "Memory"),
    Store("symfonic", "Postgres", "symfonic_stores", "Postgres"),
)
NEEDS = {"SQLite": ["sqlite-extensions"], "Postgres": ["postgres"]}
EACH_STORE = [
    pytest.param(
        store, id=f"{store.product}-{store.backend}", marks=pytest.mark.needs(*NEEDS.get(store.backend, []))
    )
    for store in STORES
]
SAMPLE, MOST_WORK = 5, 300  # a long history takes minutes where each record is embedded and saved alone

pytestmark = pytest.mark.usefixtures("workdirs_in_memory")


@pytest.fixture
def url(request, store):
    return request.getfixturevalue("postgres_url") if store.backend == "Postgres" else None


def factory_of(store, kind, url):
    factory = getattr(import_module(f"examples.stores.{store.module}"), kind + store.suffix)
    return partial(factory, url=url) if url else factory


@cache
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
    features = features_of("hardened", connection)
    for rule in selected_rules(CheckSettings(families=["store"]), upgrades=False)[0]:
        if skip_reason(rule, features):
            continue
        for case in (case for source in rule.sources for case in sample(source)):
            assert try_case(rule, case, connection, most_work=MOST_WORK) is None, rule.id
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


@pytest.mark.parametrize("url", ["", "dbname=memory", "postgresql:///memory"])
def test_postgres_adapters_never_guess_a_server(url, tmp_path):
    from examples.stores.scratch_schema import ScratchSchema

    with patch("psycopg.connect") as connect, pytest.raises(ValueError, match="--option url="):
        ScratchSchema(url, tmp_path)
    connect.assert_not_called()
