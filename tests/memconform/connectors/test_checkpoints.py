"""LangGraph's checkpointers, filled by a real graph."""

import json
import operator
import shutil
import sqlite3
import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, TypedDict

import aiosqlite
import msgspec
import psycopg
import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.channels.delta import DeltaChannel
from langgraph.channels.transcript import TranscriptChannel
from langgraph.checkpoint.base import BaseCheckpointSaver, empty_checkpoint
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph, add_messages
from langgraph.types import Command, interrupt
from psycopg_pool import ConnectionPool

from memconform.base.errors import InputError
from tests.memconform.connectors.reading import (
    assert_passes,
    execute,
    fields_of,
    files_of,
    first_cause,
    identities,
    parity,
    read,
)
from tests.support.real_stores import langgraph_store, memories
from tests.support.rows import run


@dataclass
class Profile:
    city: str
    since: datetime


class State(TypedDict, total=False):
    messages: Annotated[list, add_messages]
    profile: Profile
    seen: Annotated[list, operator.add]
    extras: dict
    turns: int


def answer(state):
    said, turn = state["messages"][-1].content, state.get("turns", 0)
    call = {"name": "look_up", "args": {"words": said}, "id": f"call-{turn}"}
    replies = [
        AIMessage("", tool_calls=[call]),
        ToolMessage(f"found {said}", tool_call_id=call["id"]),
        AIMessage("noted"),
    ]
    profile = Profile("Porto", datetime(2026, 3, 1, tzinfo=UTC))
    extras = {"tags": {"bees", "oboe", "radios"}, "by_number": {1: b"\xff"}, "filters": {}, "draft": None}
    return {"messages": replies, "profile": profile, "extras": extras, "turns": turn + 1}


def confirm(state):
    return {"seen": [interrupt("sure?")]} if "refund" in state["messages"][-4].content else {}


def graph(saver):
    inner = StateGraph(State).add_node(confirm).add_edge(START, "confirm").compile()
    outer = StateGraph(State).add_node(answer).add_node("inner", inner).add_edge(START, "answer")
    for name in "abc":
        outer.add_node(name, lambda _, name=name: {"seen": [name]}).add_edge("answer", name)
    return outer.add_edge(["a", "b", "c"], "inner").compile(checkpointer=saver)


def thread(name, **more):
    return {"configurable": {"thread_id": name, **more}}


def copy(old, new, change=lambda found: found, *, versions=True):
    """`change` may alter a checkpoint, or leave it out."""
    for found in filter(None, map(change, reversed(list(old.list(None))))):
        parent = found.parent_config and found.parent_config["configurable"]["checkpoint_id"]
        config = {"configurable": found.config["configurable"] | {"checkpoint_id": parent}}
        new_versions = found.checkpoint["channel_versions"] if versions else {}
        config = new.put(config, found.checkpoint, found.metadata, new_versions)
        for task in dict.fromkeys(task for task, _, _ in found.pending_writes):
            new.put_writes(config, [write[1:] for write in found.pending_writes if write[0] == task], task)
    return new


@pytest.fixture(scope="module")
def chats(tmp_path_factory):
    """Ann's thread has a fork, and Bob's waits in a subgraph."""
    path = tmp_path_factory.mktemp("checkpoints") / "chats.db"
    with SqliteSaver.from_conn_string(str(path)) as saver:
        agent = graph(saver)
        say = partial(agent.invoke, durability="sync")  # so that no join is filled while it is saved
        say({"messages": [HumanMessage("I keep bees")]}, thread("ann"))
        fork = agent.get_state(thread("ann")).config
        say({"messages": [HumanMessage("I play the oboe")]}, thread("ann"))
        say({"messages": [HumanMessage("I play the café piano")]}, fork)
        say({"messages": [HumanMessage("I want a refund")]}, thread("bob"))
    return str(path)


@pytest.fixture
def closed():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def on_sqlite(closed):
    def saver(path, **options):
        return SqliteSaver(closed(closing(sqlite3.connect(path, check_same_thread=False))), **options)

    return saver


@pytest.fixture
def old(chats, on_sqlite):
    return on_sqlite(chats)


@pytest.fixture
def on_postgres(postgres_url, closed):
    saver = closed(PostgresSaver.from_conn_string(postgres_url))
    saver.setup()
    return saver


def test_a_right_copy_passes_between_all_backends_and_resumes(chats, old, on_postgres, postgres_url):
    in_memory = copy(copy(old, on_postgres), InMemorySaver())
    rows = fields_of(chats)
    assert rows == fields_of(old) == fields_of(on_postgres) == fields_of(postgres_url) == fields_of(in_memory)
    assert identities(chats) == identities(old) != identities(postgres_url) == identities(on_postgres)
    for name in "ann", "bob":
        resumed = graph(on_postgres).get_state(thread(name)).values["messages"]
        listed = [row["text"] for row in rows if row["thread_id"] == name and "channel" in row]
        assert listed == [message.content for message in resumed]
    assert sum("channel" not in row for row in rows) == len(list(old.list(None)))
    assert_passes(chats, postgres_url)
    assert_passes(on_postgres, in_memory)
    assert "yes" in graph(on_postgres).invoke(Command(resume="yes"), thread("bob"))["seen"]


def test_async_checkpointers_and_pools_give_the_same_rows(chats, old, on_postgres, postgres_url):
    async def not_yet_connected():
        return AsyncSqliteSaver(aiosqlite.connect(chats))

    copy(old, on_postgres)
    with ConnectionPool(postgres_url, min_size=1, kwargs={"autocommit": True}) as pool:
        for saver in (
            AsyncSqliteSaver.from_conn_string(chats),
            not_yet_connected(),
            AsyncPostgresSaver.from_conn_string(postgres_url),
            PostgresSaver(pool),
        ):
            assert fields_of(saver) == fields_of(chats)


def test_a_copy_without_new_versions_has_every_checkpoint_and_fails(chats, old, on_postgres, postgres_url):
    copy(old, on_postgres, versions=False)
    assert len(list(on_postgres.list(None))) == len(list(old.list(None)))
    result = parity(chats, postgres_url)
    assert [group.title for group in result.standing.groups[:2]] == [
        "no message arrived",
        "`values.messages` is dropped",
    ]


def with_values(**changes):
    def change(found):
        values = found.checkpoint["channel_values"]
        values |= {name: changes[name](values[name]) for name in changes.keys() & values.keys()}
        return found

    return change


def elsewhere(found):
    place = found.config["configurable"]
    return found._replace(config={"configurable": place | {"thread_id": "ann"}})


FAULTS = {
    "no parents": (lambda found: found._replace(parent_config=None), "parent_id"),
    "no writes": (lambda found: found._replace(pending_writes=[]), "`pending_writes` is dropped"),
    "no interrupts": (
        lambda found: found._replace(
            pending_writes=[w for w in found.pending_writes if w[1] != "__interrupt__"]
        ),
        "`pending_writes` is dropped",
    ),
    "no subgraphs": (
        lambda found: not found.config["configurable"]["checkpoint_ns"] and found,
        "the checkpoint is gone",
    ),
    "no metadata": (lambda found: found._replace(metadata={}), "`metadata."),
    "a value is None": (with_values(profile=lambda _: None), "`values.profile."),
    "a class is lost": (with_values(profile=vars), "`values.profile.__class__` is dropped"),
    "an empty value is None": (
        with_values(extras=lambda its: its | {"filters": None}),
        "`values.extras.filters",
    ),
    "reversed": (with_values(messages=lambda its: its[::-1]), "reversed"),
    "trimmed": (with_values(messages=lambda its: its[-2:]), "only the last 2"),
    "one thread": (elsewhere, "thread `bob` is merged into `ann`"),
}


@pytest.mark.parametrize(("change", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_fails_with_its_cause(change, cause, chats, old):
    assert cause in first_cause(chats, copy(old, InMemorySaver(), change))


def test_a_join_counts_only_where_a_thread_resumes(chats, old, on_sqlite):
    def with_joins(is_changed):
        def change(found):
            if (
                is_changed(found.metadata["step"])
                and "join:a+b+c:inner" in found.checkpoint["channel_values"]
            ):
                found.checkpoint["channel_values"]["join:a+b+c:inner"] = {"a"}
            return found

        return copy(old, on_sqlite(":memory:"), change)

    assert_passes(chats, with_joins(lambda step: step == 6))
    assert "`values.join:a+b+c:inner" in first_cause(chats, with_joins(lambda step: step == 2))


def test_a_thread_that_was_forked_under_a_second_name_passes(old):
    saver = copy(old, InMemorySaver())
    copy(old, saver, lambda found: found.config["configurable"]["thread_id"] == "bob" and elsewhere(found))
    assert_passes(saver, copy(saver, InMemorySaver()))


def test_the_order_of_writes_counts_where_a_channel_replays_them():
    class Log(TypedDict):
        seen: Annotated[list, DeltaChannel(lambda seen, writes: seen + [each for w in writes for each in w])]

    builder, old, new = StateGraph(Log), InMemorySaver(), InMemorySaver()
    for name in "abcdefghijkl":
        builder.add_node(name, lambda _, name=name: {"seen": [name]}).add_edge(START, name)
    builder.compile(checkpointer=old).invoke({"seen": []}, thread("ann"))
    copy(old, new)  # without the tasks' paths, which `list` does not give
    was, now = (builder.compile(checkpointer=each).get_state(thread("ann")).values for each in (old, new))
    assert was != now
    assert first_cause(old, new) == "`order_of_writes` differs"


def test_a_transcript_is_read_through_its_pointer(on_sqlite):
    class Chat(TypedDict):
        messages: Annotated[list, TranscriptChannel]

    saver = InMemorySaver()
    agent = StateGraph(Chat).add_node("a", lambda _: {"messages": [AIMessage("hello", id="2")]})
    agent = agent.add_edge(START, "a").compile(checkpointer=saver)
    agent.invoke({"messages": [HumanMessage("hi", id="1")]}, thread("ann"))
    assert [row["text"] for row in fields_of(saver) if "channel" in row] == ["hi", "hello"]
    assert "no message arrived" in first_cause(saver, copy(saver, on_sqlite(":memory:")))


def put(saver, values, **more):
    versions = dict.fromkeys(values, "1")
    checkpoint = empty_checkpoint() | {"id": "1", "ts": "2026-03-01", "channel_values": values}
    saver.put(
        thread("ann", checkpoint_ns=""), checkpoint | {"channel_versions": versions} | more, {}, versions
    )
    return saver


def test_an_old_checkpoint_gets_its_parents_sends_as_postgres_serves_them(on_postgres, postgres_url):
    put(on_postgres, {"messages": ["hi"]}, v=3)
    parent = thread("ann", checkpoint_ns="", checkpoint_id="1")
    on_postgres.put_writes(parent, [("__pregel_tasks", "work")], "task")
    on_postgres.put(parent, empty_checkpoint() | {"id": "2", "v": 3, "channel_versions": {"a": "1"}}, {}, {})
    assert fields_of(postgres_url) == fields_of(on_postgres)
    assert fields_of(postgres_url)[1]["values"] == {"__pregel_tasks": ["work"]}


def test_messages_in_the_json_of_early_versions_equal_their_copy(tmp_path, on_sqlite):
    saver = put(on_sqlite(tmp_path / "db"), {"messages": [HumanMessage("hi", id="1")]})
    text = json.dumps(dumpd(saver.get(thread("ann"))))
    saver.conn.execute("UPDATE checkpoints SET type = 'json', checkpoint = ?", [text.encode()])
    saver.conn.commit()
    assert_passes(f"{tmp_path}/db", copy(saver, InMemorySaver()))


def test_a_database_runs_no_code_that_its_data_names(tmp_path, on_sqlite, monkeypatch):
    (tmp_path / "named_in_data.py").write_text("Thing = str")
    monkeypatch.syspath_prepend(tmp_path)
    saver = put(on_sqlite(tmp_path / "db"), {"messages": ["hi"]})
    thing = msgspec.msgpack.Ext(0, msgspec.msgpack.encode(["named_in_data", "Thing", "x"]))
    saver.conn.execute(
        "UPDATE checkpoints SET checkpoint = ?", [msgspec.msgpack.encode({"channel_values": {"a": thing}})]
    )
    saver.conn.commit()
    assert fields_of(f"{tmp_path}/db")[0]["values"] == {
        "a": {"__class__": "named_in_data.Thing", "value": "x"}
    }
    assert "named_in_data" not in sys.modules


class Plain:
    def __init__(self, number):
        self.number = number


class Backwards:
    def encrypt(self, plain):
        return "backwards", plain[::-1]

    def decrypt(self, name, secret):
        return secret[::-1]


@pytest.mark.parametrize(
    ("serde", "value", "what"),
    [
        (JsonPlusSerializer(pickle_fallback=True), Plain, "pickled"),
        (EncryptedSerializer(Backwards()), int, "encrypted"),
    ],
)
def test_what_only_the_application_can_decode_needs_its_checkpointer(serde, value, what, tmp_path, on_sqlite):
    def filled(saver, number):
        return put(saver, {"messages": ["hi"], "own": value(number)})

    saver = filled(on_sqlite(tmp_path / "db", serde=serde), 1)
    with pytest.raises(InputError, match=f"holds {what} values.*returns its checkpointer"):
        read(f"{tmp_path}/db")
    assert_passes(saver, filled(InMemorySaver(serde=serde), 1))
    assert "`values.own" in first_cause(saver, filled(InMemorySaver(serde=serde), 2))


def test_reading_creates_and_migrates_no_table(chats, tmp_path, on_sqlite, postgres_url, closed):
    shutil.copy(chats, tmp_path / "older")
    execute(tmp_path / "older", "ALTER TABLE writes DROP task_path", "PRAGMA journal_mode = DELETE")
    (tmp_path / "empty").touch()
    files = files_of(tmp_path)
    assert fields_of(on_sqlite(tmp_path / "older")) == fields_of(f"{tmp_path}/older") == fields_of(chats)
    for saver in on_sqlite(tmp_path / "empty"), closed(PostgresSaver.from_conn_string(postgres_url)):
        with pytest.raises(InputError, match="has no table checkpoints"):
            read(saver)
    assert files_of(tmp_path) == files
    with psycopg.connect(postgres_url) as connection:
        assert connection.execute("SELECT to_regclass('checkpoints')").fetchone() == (None,)


class OnlyAsync(BaseCheckpointSaver):
    """Another package's, whose listing of everything may stop early."""

    def __init__(self, inner, most=None):
        self.inner, self.most = inner, most

    async def alist(self, config):
        for found in self.inner.list(config, limit=None if config else self.most):
            yield found

    async def aget_tuple(self, config):
        return self.inner.get_tuple(config)


def test_any_checkpointer_is_read_by_its_public_calls_and_held_to_them(chats, old):
    assert fields_of(OnlyAsync(old)) == fields_of(chats)
    with pytest.raises(InputError, match="has 3 checkpoints, but its threads list"):
        read(OnlyAsync(old, most=3))


def test_a_checkpointer_that_resumes_from_an_older_checkpoint_fails(chats, old):
    class Stale(OnlyAsync):
        async def aget_tuple(self, config):
            return self.inner.get_tuple(self.inner.get_tuple(config).parent_config)

    assert first_cause(chats, Stale(old)) == "`resumes_instead_from` had no value, and now has one"


def test_checkpoints_beside_a_store_are_held_to_their_content(chats, tmp_path):
    for name, rows in ("old", 3), ("unused", 0):
        shutil.copy(chats, tmp_path / name)
        with langgraph_store("sqlite", tmp_path / name, memories(rows), embedder=None):
            pass
    assert fields_of(f"{tmp_path}/unused") == fields_of(f"{tmp_path}/old#checkpoints") == fields_of(chats)
    shutil.copy(tmp_path / "old", tmp_path / "new")
    assert_passes(f"{tmp_path}/old", f"{tmp_path}/new")
    execute(tmp_path / "new", "DELETE FROM writes")
    [(question, _)] = parity(f"{tmp_path}/old", f"{tmp_path}/new").questions
    assert "#checkpoints" in question


def test_what_langgraph_cannot_load_is_an_error_that_says_so(chats, tmp_path, postgres_url):
    execute(
        shutil.copy(chats, tmp_path / "cut"), "UPDATE checkpoints SET checkpoint = substr(checkpoint, 1, 90)"
    )
    with pytest.raises(InputError, match="a damaged value"):
        read(f"{tmp_path}/cut")
    with psycopg.connect(postgres_url) as connection:
        connection.execute(
            "CREATE TABLE checkpoints (thread_id text, checkpoint_ns text, checkpoint_id text, "
            "parent_checkpoint_id text, type text, checkpoint bytea, metadata bytea)"
        )
    with pytest.raises(InputError, match="tables as on SQLite"):
        read(postgres_url)


def test_a_column_of_the_application_is_a_question(chats, tmp_path):
    shutil.copy(chats, tmp_path / "new")
    execute(tmp_path / "new", "ALTER TABLE checkpoints ADD is_deleted DEFAULT 1")
    [(_, flags)] = parity(chats, f"{tmp_path}/new").questions
    assert flags == ("--after-ignore", "column:checkpoints.is_deleted")


def test_a_snapshot_covers_an_upgrade_in_place_and_no_report_holds_a_message(chats, tmp_path):
    path = shutil.copy(chats, tmp_path / "db")
    assert run("snapshot", "take", path, tmp_path / "before.parquet").code == 0
    assert run("parity", tmp_path / "before.parquet", "--after", path).code == 0
    execute(path, "DELETE FROM checkpoints WHERE thread_id = 'bob'", "DELETE FROM writes")
    for before in chats, tmp_path / "before.parquet":
        ran = run("parity", before, "--after", path, "--json", "-")
        assert ran.code == 1
        assert not any(word in ran.out + ran.err for word in ("refund", "bees", "Porto"))
