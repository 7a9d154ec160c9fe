"""A factory that returns a library's own conversation store, or what makes one for an id."""

import asyncio

import pytest

from examples.stores import adk_sessions, langchain_histories, openai_agents_sessions
from memconform.connectors.adapters import adapter_for
from memconform_suite.engine.search import try_case
from memconform_suite.failures import Crashed
from memconform_suite.rules import find_rule
from memconform_suite.transport.local import LocalConnection
from tests.support.checking import counterexample

SQLiteSession = openai_agents_sessions.SQLiteSession
TEA = {"role": "user", "content": "tea"}
RULES = ("messages-unchanged", "oldest-first", "limit-gives-last", "clear-empties-one", "survives-reopening")


def one_session(workdir):
    return SQLiteSession("only", workdir / "sessions.db")


def sessions_in_memory(workdir):
    return lambda id: SQLiteSession(id)


@pytest.mark.parametrize(
    ("factory", "is_durable"),
    [
        (openai_agents_sessions.in_sqlite, True),
        (openai_agents_sessions.in_advanced_sqlite, True),
        (openai_agents_sessions.in_sqlalchemy, True),
        (one_session, True),
        (sessions_in_memory, False),
        (adk_sessions.in_memory, False),
        (adk_sessions.in_sqlite, True),
        (adk_sessions.in_database, True),
        (langchain_histories.in_files, True),
        (langchain_histories.in_sql, True),
    ],
)
def test_the_adapter_appends_reads_clears_and_reopens(factory, is_durable):
    connection = LocalConnection(factory)
    for name in RULES:
        rule = find_rule(f"conversation.{name}")
        assert try_case(rule, next(iter(rule.sources[0].cases())), connection) is None, name
        assert connection.methods >= {"append_messages", "read_messages", "clear_messages"}
    assert connection.durable == is_durable
    connection.stop()


def test_a_rule_finds_a_real_fault():
    found = counterexample(adk_sessions.in_database, "conversation.equal-times-keep-order")
    assert found.failure.message == "the order of the messages"


@pytest.fixture
def real(tmp_path):
    """Makes sessions in a file outside any workdir. The session s1 has a message."""
    asyncio.run(SQLiteSession("s1", tmp_path / "real.db").add_items([TEA]))
    return lambda id: SQLiteSession(id, tmp_path / "real.db")


def opened(factory, workdir):
    workdir.mkdir()
    connection = LocalConnection(factory)
    try:
        connection.open(workdir)
    finally:
        connection.close()
        connection.stop()


def test_a_store_that_outlives_its_case_is_refused_before_any_rule(real, tmp_path):
    opened(lambda _: real, tmp_path / "to-learn-its-methods")
    with pytest.raises(Crashed, match="Each case needs an empty store"):
        opened(lambda workdir: adapter_for(real, workdir), tmp_path / "first-case")
    assert asyncio.run(real("s1").get_items()) == [TEA]


def test_a_single_session_with_messages_is_refused(real, tmp_path):
    with pytest.raises(Crashed, match="already holds messages"):
        opened(lambda _: real("s1"), tmp_path / "workdir")
    assert asyncio.run(real("s1").get_items()) == [TEA]


def test_a_function_that_makes_something_else_gets_no_adapter(tmp_path):
    assert adapter_for(lambda id: {}, tmp_path) is None
