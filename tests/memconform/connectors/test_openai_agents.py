"""The sessions of the OpenAI Agents SDK, written by its own classes."""

from contextlib import ExitStack

import psycopg
import pytest
import redis
from agents import SessionSettings, SQLiteSession
from agents.extensions.memory import (
    AdvancedSQLiteSession,
    AsyncSQLiteSession,
    EncryptedSession,
    RedisSession,
    SQLAlchemySession,
)
from sqlalchemy.ext.asyncio import create_async_engine

from memconform.base.errors import InputError
from memconform.stores.calls import awaited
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
from tests.support.rows import run, saved


def turn(name, number):
    call = f"call-{name}-{number}"
    reply = [{"type": "output_text", "text": "noted", "annotations": []}]
    return [
        {"role": "user", "content": f"{name} asks in the café about topic {number}"},
        {"type": "function_call", "id": "__fake_id__", "call_id": call, "name": "look_up", "arguments": "{}"},
        {"type": "function_call_output", "call_id": call, "output": f"topic {number} is known"},
        {
            "type": "message",
            "id": "__fake_id__",
            "role": "assistant",
            "content": reply,
            "status": "completed",
        },
    ]


CHATS = {
    name: [item for number in range(3) for item in turn(name, number)] for name in ("ann", "Bob", "cy:1")
}


@pytest.fixture
def fill():
    """Gives the sessions, which are closed after the test."""
    with ExitStack() as closing:

        def filled(session_of, chats=CHATS):
            sessions = [session_of(name) for name in chats]
            for session in sessions:
                closing.callback(lambda session=session: awaited(getattr(session, "close", int)()))
                awaited(session.add_items(chats[session.session_id]))
            return sessions

        yield filled


@pytest.fixture
def old(tmp_path, fill):
    fill(lambda name: SQLiteSession(name, tmp_path / "old"))
    return f"{tmp_path}/old"


@pytest.fixture
def engine():
    with ExitStack() as closing:

        def made(url, **options):
            engine = create_async_engine(url.replace("postgresql:", "postgresql+asyncpg:"), **options)
            closing.callback(lambda: awaited(engine.dispose()))
            return engine

        yield made


def served(store):
    return [
        {name: row[name] for name in ("session_id", "branch", "text", "item")} for row in fields_of(store)
    ]


def test_a_right_copy_passes_on_postgres_and_on_redis(old, fill, postgres_url, redis_url, engine):
    on_postgres = engine(postgres_url)
    sessions = fill(lambda name: SQLAlchemySession(name, engine=on_postgres, create_tables=True))
    in_redis = fill(lambda name: RedisSession.from_url(name, url=redis_url))
    by_calls = sorted(sessions, key=lambda session: session.session_id)
    url = postgres_url.replace("postgresql:", "postgresql+asyncpg:")
    for store in old, postgres_url, url, sessions[0], redis_url, in_redis[0]:
        assert served(store) == served(by_calls)
    assert identities(sessions[0]) == identities(postgres_url)
    assert identities(in_redis[0]) == identities(redis_url)
    assert_passes(old, postgres_url)
    assert_passes(sessions[0], redis_url)
    with redis.Redis.from_url(redis_url) as client:
        client.expire("agents:session:ann:messages", 3600)
    assert "`expires_at`" in first_cause(old, redis_url)


def test_an_engine_is_read_on_its_own_search_path(old, fill, postgres_url, engine):
    with psycopg.connect(postgres_url) as connection:
        connection.execute("CREATE SCHEMA moved")
    usual, moved = (
        engine(postgres_url),
        engine(postgres_url, connect_args={"server_settings": {"search_path": "moved"}}),
    )
    fill(lambda name: SQLAlchemySession(name, engine=usual, create_tables=True), {"dan": turn("dan", 0)})
    [session, *_] = fill(lambda name: SQLAlchemySession(name, engine=moved, create_tables=True))
    assert served(session) == served(f"{postgres_url}#moved.agent_messages") == served(old)


def test_one_session_stands_for_its_whole_database(old, tmp_path, fill, engine):
    tables = {"sessions_table": "chats", "messages_table": "lines"}
    on_file = engine(f"sqlite+aiosqlite:///{tmp_path}/engine")
    in_memory = engine("sqlite+aiosqlite://")
    for session_of in (
        lambda name: SQLiteSession(
            name, tmp_path / "named", session_settings=SessionSettings(limit=1), **tables
        ),
        lambda name: AsyncSQLiteSession(name, tmp_path / "async"),
        lambda name: SQLAlchemySession(name, engine=on_file, create_tables=True),
        lambda name: SQLAlchemySession(name, engine=in_memory, create_tables=True),
    ):
        assert served(fill(session_of)[0]) == served(old)
    assert served(f"{tmp_path}/named") == served(f"sqlite+aiosqlite:///{tmp_path}/engine") == served(old)
    for kind in SQLiteSession, AsyncSQLiteSession:
        assert len(served(fill(kind)[0])) == len(CHATS["ann"])


def test_other_classes_are_read_from_a_list(old, tmp_path, fill):
    def encrypted(name, **options):
        [inner] = fill(lambda _: SQLiteSession(name, tmp_path / "secret", **options), {name: []})
        return EncryptedSession(name, inner, "a key")

    sessions = fill(encrypted)
    assert_passes(old, sessions)
    with pytest.raises(InputError, match="cannot list the other sessions"):
        read(sessions[0])
    with pytest.raises(InputError, match="with a limit"):
        read([encrypted("ann", session_settings=SessionSettings(limit=2))])


def swapped(items):
    return [items[0], items[2], items[1], *items[3:]]


FAULTS = {
    "reversed": (lambda items: items[::-1], "reversed"),
    "a limit": (lambda items: items[-6:], "only the last 6"),
    "a result first": (swapped, "a tool result comes before its call"),
    "twice": (lambda items: items * 2, "copied twice"),
    "no tools": (lambda items: [item for item in items if "role" in item], "is gone"),
    "no call ids": (lambda items: [item | {"call_id": None} for item in items], "`item.call_id` is dropped"),
    "one role": (
        lambda items: [item | {"role": "user"} if "role" in item else item for item in items],
        "`item.role`",
    ),
    "cut": (
        lambda items: [item | {"output": "topic"} if "output" in item else item for item in items],
        "cut at 5",
    ),
}


@pytest.mark.parametrize(("change", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_fails_with_its_cause(change, cause, old, tmp_path, fill):
    fill(lambda name: SQLiteSession(name, tmp_path / "new"), {name: change(CHATS[name]) for name in CHATS})
    assert cause in first_cause(old, f"{tmp_path}/new")


def test_broken_json_is_served_to_nobody(old, tmp_path, fill):
    fill(lambda name: SQLiteSession(name, tmp_path / "cut"))
    execute(
        tmp_path / "cut", "UPDATE agent_messages SET message_data = substr(message_data, 1, 30) WHERE id = 5"
    )
    assert "broken JSON" in first_cause(old, f"{tmp_path}/cut")
    kept = {
        session.session_id: awaited(session.get_items())
        for session in fill(lambda name: SQLiteSession(name, tmp_path / "cut"), {name: [] for name in CHATS})
    }
    fill(lambda name: SQLiteSession(name, tmp_path / "new"), kept)
    assert_passes(f"{tmp_path}/cut", f"{tmp_path}/new")


@pytest.fixture
def advanced(tmp_path, fill):
    def filled(file, chats=CHATS, *, branch=True):
        [session, *_] = fill(
            lambda name: AdvancedSQLiteSession(session_id=name, db_path=tmp_path / file, create_tables=True),
            chats,
        )
        if branch:
            awaited(session.create_branch_from_turn(2, "retry"))
            awaited(session.add_items(turn("ann", 9)))
        return session

    return filled


def test_each_branch_is_a_conversation(old, advanced, tmp_path):
    session = advanced("branched")
    assert served(f"{tmp_path}/branched") == served(session)
    assert [row for row in served(session) if row["session_id"] == "ann"] == served([session])
    assert [row["branch"] for row in served([session])] == ["main"] * 12 + ["retry"] * 8
    assert_passes(session, advanced("again"))
    assert_passes(old, advanced("one", branch=False))
    assert_passes(f"{tmp_path}/one", old)
    execute(tmp_path / "again", "UPDATE message_structure SET branch_turn_number = NULL")
    assert parity(session, f"{tmp_path}/again").verdict == "undecided"


def test_an_own_table_with_a_column_for_the_branch_is_split_by_it(advanced, tmp_path):
    session, rows = advanced("branched"), []
    for name in CHATS:
        for branch in ("main", "retry")[: 1 + (name == "ann")]:
            items = awaited(
                AdvancedSQLiteSession(session_id=name, db_path=session.db_path).get_items(branch_id=branch)
            )
            rows += [
                {"session_id": name, "branch": branch, "seq": at, "item": x} for at, x in enumerate(items)
            ]
    own = saved(tmp_path / "own.jsonl", rows)
    assert run("parity", own, "--after", session.db_path).code == 0
    rows[0]["seq"] = 99
    assert run("parity", saved(own, rows), "--after", session.db_path).code == 1


def test_the_plain_class_mixes_the_branches(advanced, tmp_path, fill):
    advanced("branched"), advanced("new")
    [plain] = fill(lambda name: SQLiteSession(name, tmp_path / "new"), {"ann": []})
    assert "with its whole conversation" in first_cause(f"{tmp_path}/branched", plain)


def test_the_advanced_class_finds_nothing_in_a_plain_database(old, advanced, tmp_path, fill):
    fill(lambda name: SQLiteSession(name, tmp_path / "new"))
    session = advanced("new", {"ann": []}, branch=False)
    assert awaited(session.get_items()) == []
    assert "in no branch" in first_cause(old, session)
    assert first_cause(old, f"{tmp_path}/new") == "`branch` is dropped"


def test_the_usage_of_turns_must_come_along(advanced, tmp_path):
    advanced("old"), advanced("new")
    execute(tmp_path / "old", "INSERT INTO turn_usage (session_id, user_turn_number) VALUES ('ann', 1)")
    [objection] = parity(f"{tmp_path}/old", f"{tmp_path}/new").objections
    assert objection.endswith("--ignore openai-agents:usage")


def test_a_view_or_a_table_without_its_sessions_is_an_ordinary_table(old):
    execute(old, "CREATE VIEW raw AS SELECT * FROM agent_messages")
    assert read(f"{old}#raw")[0].layout.name == "table"
    execute(old, "DROP TABLE agent_sessions")
    assert read(old)[0].layout.name == "table"


def test_reading_creates_no_file_and_no_table(tmp_path, postgres_url, engine):
    execute(tmp_path / "other", "CREATE TABLE notes (text)")
    files = files_of(tmp_path)
    for session in (
        AsyncSQLiteSession("ann", tmp_path / "missing"),
        AsyncSQLiteSession("ann", tmp_path / "other"),
        SQLAlchemySession("ann", engine=engine(f"sqlite+aiosqlite:///{tmp_path}/other"), create_tables=True),
        SQLAlchemySession("ann", engine=engine(postgres_url), create_tables=True),
    ):
        with pytest.raises(InputError, match=r"no SQLite database|no table agent_messages"):
            read(session)
    assert files_of(tmp_path) == files
    with pytest.raises(InputError, match="has no table"):
        read(postgres_url)


def test_a_wrapper_that_hides_branches_is_refused(tmp_path, fill):
    [inner] = fill(
        lambda name: AdvancedSQLiteSession(session_id=name, db_path=tmp_path / "db", create_tables=True),
        {"ann": CHATS["ann"]},
    )
    awaited(inner.create_branch_from_turn(2, "other"))
    with pytest.raises(InputError, match="gives only the current branch"):
        read([EncryptedSession("ann", inner, "a key")])


@pytest.mark.needs("redis-server")
def test_sessions_without_an_expiry_need_no_command_of_redis_7(old, fill, redis_url, monkeypatch):
    fill(lambda name: RedisSession.from_url(name, url=redis_url))
    monkeypatch.setattr(redis.Redis, "pexpiretime", None)
    assert served(redis_url) == served(old)
