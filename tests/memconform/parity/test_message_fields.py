"""Moves between a framework's sessions and the application's own table."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.rows import run, saved

CHAT = [{"role": role, "content": f"what the {role} said"} for role in ("user", "assistant")]
TOOLS = [
    CHAT[0],
    {"type": "function_call", "call_id": "c1", "name": "look", "arguments": '{"q": "green tea"}'},
    {"type": "function_call_output", "call_id": "c1", "output": "two kinds are in stock"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "we have two"}]},
]


def listed(items):
    return [(session, at, item) for session in ("s1", "s2", "s3") for at, item in enumerate(items)]


def sessions(rows):
    with closing(sqlite3.connect("sdk.db")) as connection, connection:
        connection.executescript("""
            CREATE TABLE agent_sessions (session_id TEXT PRIMARY KEY, created_at, updated_at);
            CREATE TABLE agent_messages (id INTEGER PRIMARY KEY, session_id, message_data, created_at);
        """)
        for session, _, item in rows:
            connection.execute("INSERT OR IGNORE INTO agent_sessions VALUES (?, NULL, NULL)", [session])
            connection.execute(
                "INSERT INTO agent_messages VALUES (NULL, ?, ?, NULL)", [session, json.dumps(item)]
            )
    return "sdk.db"


def in_json(rows):
    return saved(Path("own.jsonl"), [{"session_id": id, "position": at, "payload": x} for id, at, x in rows])


def in_columns(rows):
    return saved(Path("own.jsonl"), [{"session_id": id, "position": at, **x} for id, at, x in rows])


def in_sql_columns(rows, *, is_all_json=False):
    names = "role", "type", "call_id", "name", "arguments", "output"
    with closing(sqlite3.connect("own.db")) as connection, connection:
        connection.execute(f"CREATE TABLE messages (session_id, position, content, {', '.join(names)})")
        for session, at, item in rows:
            content = item.get("content")
            cell = json.dumps(content) if type(content) is list or (content and is_all_json) else content
            values = session, at, cell, *map(item.get, names)
            connection.execute(f"INSERT INTO messages VALUES ({', '.join('?' * len(values))})", values)
    return "own.db"


def in_sql_as_json(rows):
    return in_sql_columns(rows, is_all_json=True)


@pytest.fixture(params=["from the SDK", "to the SDK"])
def moved(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def moved(before, after, own, *options):
        is_from = request.param == "from the SDK"
        old, new = (sessions(before), own(after)) if is_from else (own(before), sessions(after))
        ran = run("parity", old, "--after", new, "--json", "-", *options)
        ran.again = lambda *more: run("parity", old, "--after", new, *more)
        return ran

    return moved


@pytest.mark.parametrize("layout", [in_json, in_columns, in_sql_columns, in_sql_as_json])
@pytest.mark.parametrize("items", [CHAT, TOOLS], ids=["chat", "tools"])
def test_a_right_move_passes_with_no_question_and_so_does_its_saved_mapping(moved, items, layout):
    ran = moved(listed(items), listed(items), layout, "--write-mapping", "m.toml")
    assert (ran.code, ran.json["questions"]) == (0, [])
    assert ran.again("--mapping", "m.toml").code == 0


@pytest.mark.parametrize(
    ("at", "item"),
    [
        (1, TOOLS[1] | {"arguments": '{"q": "black tea"}'}),
        (2, {"type": "function_call_output", "call_id": "c1", "content": TOOLS[2]["output"]}),
        (2, TOOLS[2] | {"call_id": "c2"}),
        (3, TOOLS[3] | {"content": "we have two"}),
        (3, TOOLS[3] | {"content": [*TOOLS[3]["content"], {"type": "output_text", "text": "or three"}]}),
    ],
)
@pytest.mark.parametrize("layout", [in_json, in_sql_columns])
def test_a_change_to_any_part_of_a_message_fails(moved, at, item, layout):
    after = listed(TOOLS)
    after[at] = ("s1", at, item)
    assert moved(listed(TOOLS), after, layout).code == 1


def test_texts_that_arrive_in_the_place_of_a_tools_output_do_not_pass(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    astray = [{"role": item["role"], "output": item["content"]} for item in CHAT]
    old = in_columns(listed(CHAT))
    ran = run("parity", old, "--after", sessions(listed(astray)))
    assert ran.code == 2 and "Only the new store has `item.output`" in ran.out


def test_parts_that_arrive_in_the_sdk_as_json_text_fail(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unparsed = [*TOOLS[:3], TOOLS[3] | {"content": json.dumps(TOOLS[3]["content"])}]
    assert run("parity", in_sql_columns(listed(TOOLS)), "--after", sessions(listed(unparsed))).code == 1


def test_one_lost_message_is_not_called_a_lost_conversation(moved):
    [lost] = moved(listed(TOOLS), listed(TOOLS)[:1] + listed(TOOLS)[2:], in_json).json["lost"]
    assert "whole conversation" not in lost["detail"]


def test_a_snapshot_of_whole_messages_is_refused_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    taking = "snapshot", "take", in_json(listed(TOOLS)), "own.parquet", "--text-field", "payload.content"
    assert run(*taking).code == 0
    ran = run("parity", "own.parquet", "--after", sessions(listed(TOOLS)))
    assert ran.code == 2 and "give the old store itself" in ran.err
