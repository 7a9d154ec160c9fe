"""Moves between a framework's sessions and the application's own table."""

import json
import sqlite3
from contextlib import closing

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
    return [{"session_id": session, "position": at, "payload": item} for session, at, item in rows]


def in_columns(rows):
    return [{"session_id": session, "position": at, **item} for session, at, item in rows]


@pytest.fixture(params=["from the SDK", "to the SDK"])
def moved(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def moved(before, after, layout, *options):
        if request.param == "from the SDK":
            old, new = sessions(before), saved(tmp_path / "own.jsonl", layout(after))
        else:
            old, new = saved(tmp_path / "own.jsonl", layout(before)), sessions(after)
        ran = run("parity", old, "--after", new, "--json", "-", *options)
        ran.again = lambda *more: run("parity", old, "--after", new, *more)
        return ran

    return moved


@pytest.mark.parametrize("layout", [in_json, in_columns])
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
def test_a_change_to_any_part_of_a_message_fails(moved, at, item):
    after = listed(TOOLS)
    after[at] = ("s1", at, item)
    assert moved(listed(TOOLS), after, in_json).code == 1


def test_texts_that_arrive_in_the_place_of_a_tools_output_do_not_pass(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    astray = [{"role": item["role"], "output": item["content"]} for item in CHAT]
    old = saved(tmp_path / "own.jsonl", in_columns(listed(CHAT)))
    ran = run("parity", old, "--after", sessions(listed(astray)))
    assert ran.code == 2 and "Only the new store has `item.output`" in ran.out
