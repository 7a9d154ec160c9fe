"""Conversations are served in the order that they had."""

import json
from pathlib import Path
from xml.etree import ElementTree

import psycopg
import pytest

from memconform.parity import parity_between
from memconform.stores.source import Layout, Source, StoredRow, TableSettings
from tests.memconform.parity.dumps import mem0
from tests.support.rows import run, saved
from tests.support.tables import in_sqlite

TIME = 1_780_000_000


def chat(session="s1", size=6, texts=None, **columns):
    """A column is a function of a message's place."""
    return [
        {"session_id": session, "role": ("user", "assistant")[at % 2]}
        | {"content": texts[at] if texts else f"private words {session} {at}"}
        | {name: cell(at) for name, cell in columns.items()}
        for at in range(size)
    ]


def numbered(rows, first=1):
    return [row | {"id": id} for id, row in enumerate(rows, first)]


def without(name, rows):
    return [{key: value for key, value in row.items() if key != name} for row in rows]


def picked(rows, places):
    return [rows[int(at)] for at in places]


def answers(ran):
    return [word for question in ran.json["questions"] for word in question["flags"]]


class Store(Source):
    def __init__(self, rows, name="chats", product=None, **layout):
        self.name, self._rows, self.layout = name, rows, Layout(name, "tags", text="content", **layout)
        self.table_settings = product and TableSettings(product)

    def rows(self):
        return (StoredRow(self.name, line, row) for line, row in enumerate(self._rows, 1))


def declared(rows, conversation="session_id"):
    return Store(rows, conversation=(conversation,), bookkeeping=("list",), levels=())


TIED = chat(created_at=lambda at: TIME + at // 2)
TOOLS = chat(
    tool_calls=lambda at: [{"id": "c1"}] if at == 1 else None,
    tool_call_id=lambda at: "c1" if at == 2 else None,
)
SAME = chat(texts=["ok", "fine", "ok", "fine", "ok", "bye"])


@pytest.mark.parametrize(
    ("before", "places", "title", "message"),
    [
        (chat(), "543210", "the conversation is reversed", 6),
        (TIED, "013245", "equal times changed places", 4),
        (TOOLS, "021345", "a tool result comes before its call", 3),
        (chat(), "023415", "the conversation is in another order", 2),
        (chat(), "2345", "only the last 4 arrived", 1),
        (SAME, "012543", "the conversation is in another order", 6),
        (SAME, "2345", "only the last 4 arrived", 1),
    ],
)
def test_a_cause_names_the_conversation_and_the_first_wrong_message(compared, before, places, title, message):
    other = [row | {"session_id": "s2"} for row in before]
    ran = compared(numbered(before + other), numbered(picked(before, places) + other, 101))
    [cause] = ran.json["causes"]
    assert (ran.code, cause["title"]) == (1, title)
    assert cause["example"]["conversation"] == {
        "name": [["session_id", "s1"]],
        "message": message,
        "messages": 6,
    }


def test_equal_messages_may_change_places_and_one_that_is_lost_is_only_lost(compared):
    assert compared(numbered(SAME), numbered(picked(SAME, "410325"), 11)[::-1]).code == 0
    assert compared(numbered(SAME), numbered(picked(SAME, "02345"), 11)).causes == {"absent"}


@pytest.mark.parametrize("name", ["position", "nummer"])
def test_a_position_decides_under_any_name(compared, name):
    rows = chat(**{name: lambda at: at})
    assert compared(rows, numbered(rows[::-1])).code == 0


def test_a_position_on_one_side_is_held_to_the_order_of_the_other(compared):
    assert compared(chat(), chat(seq=lambda at: at + 1)[::-1]).code == 0
    assert compared(chat(seq=lambda at: 10 * at)[::-1], chat()).code == 0
    assert compared(chat(), chat(seq=lambda at: 9 - at)).causes == {"reversed"}


@pytest.mark.parametrize(
    ("name", "typed", "as_text"),
    [
        ("seq", lambda at: at + 7, lambda at: str(at + 7)),
        ("seq", lambda at: at + 1, lambda at: at + 1 if at % 2 else str(at + 1)),
        ("sent", lambda at: f"2026-01-01T10:0{at}:00Z", lambda at: f"2026-01-01{'T '[at % 2]}10:0{at}:00Z"),
        (
            "sent",
            lambda at: f"2026-01-01T10:0{at}:00Z",
            lambda at: f"2026-01-01T1{at % 2}:0{at}:00+0{at % 2}:00",
        ),
    ],
)
def test_text_that_newly_sorts_otherwise_fails_in_a_table_and_asks_in_a_dump(tmp_path, name, typed, as_text):
    def ran(before, after, *options):
        return run("parity", before, "--after", after, "--order", name, *options, "--json", "-")

    old, rows = in_sqlite(tmp_path / "old.db", chat(**{name: typed})), chat(**{name: as_text})
    table, dump = in_sqlite(tmp_path / "new.db", rows), saved(tmp_path / "new.jsonl", rows)
    assert "sorted-as-text" in [cause["cause"] for cause in ran(old, table).json["causes"]]
    assert f"{name}:cast" in answers(ran(old, dump))
    cast = ran(old, table, "--after-order", f"{name}:cast")
    assert "sorted-as-text" not in str(cast.json) and ":cast" not in str(answers(cast))
    assert ran(dump, table).code == 0


@pytest.mark.parametrize(("kind", "causes"), [("text", ["sorted-as-text"]), ("timestamptz", [])])
def test_postgres_sorts_times_by_the_type_of_their_column(tmp_path, postgres_url, kind, causes):
    """Its clocks go back an hour meanwhile."""
    rows = chat(sent=lambda at: f"2026-10-25T00:5{at}:00Z" if at < 3 else f"2026-10-25T01:0{at}:00Z")
    with psycopg.connect(postgres_url) as database:
        database.execute(f"ALTER DATABASE {database.info.dbname} SET timezone = 'Europe/Berlin'")
        database.execute("SET timezone = 'Europe/Berlin'")
        database.execute(f"CREATE TABLE messages (session_id text, role text, content text, sent {kind})")
        insert = "INSERT INTO messages VALUES (%s, %s, %s, %s::timestamptz)"
        database.cursor().executemany(insert, [list(row.values()) for row in rows])
    ran = run("parity", saved(tmp_path / "old.jsonl", rows), "--after", postgres_url, "--json", "-")
    assert (ran.code, [cause["cause"] for cause in ran.json["causes"]]) == (len(causes), causes)


def test_csv_has_no_types_to_sort_by(tmp_path):
    rows = chat(seq=lambda at: at + 7)
    lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
    after = saved(tmp_path / "new.csv", "\n".join(lines))
    assert run("parity", in_sqlite(tmp_path / "old.db", rows), "--after", after).code == 0


@pytest.mark.parametrize(("places", "line"), [("12345", 1), ("01345", 3), ("01235", 5)])
def test_of_equal_messages_the_lost_one_is_that_whose_place_is_empty(compared, places, line):
    ran = compared(SAME, picked(SAME, places))
    [cause] = ran.json["causes"]
    assert (ran.code, cause["example"]["line"]) == (1, line)
    assert "such as a row without an id" in ran.err and "new ids" not in ran.err


def test_one_time_for_all_is_blamed_only_where_the_order_is_by_time(compared):
    rows = chat(created_at=lambda at: TIME)
    assert compared(numbered(rows), numbered(picked(rows, "012354"), 11)).causes == {"reordered"}
    assert compared(rows, picked(rows, "012354")).causes == {"ties-reordered"}


def test_a_flag_is_no_position(compared):
    rows = chat(size=2, is_reply=lambda at: at)
    assert compared(rows, rows[::-1]).causes == {"reversed"}


def test_two_users_may_share_the_name_of_a_session_and_a_group_is_one_conversation(compared):
    ann, bob = (chat(user_id=lambda at, user=user: user) for user in ("ann", "bob"))
    assert compared(ann + bob, bob + ann).code == 0
    group = chat(user_id=lambda at: ("ann", "bot", "bob", "bot")[at % 4])
    assert compared(group, picked(group, "210345")).causes == {"reordered"}


def test_the_user_may_name_the_order_or_set_it_aside(compared):
    rows = chat(key=lambda at: f"01J{'ABCDEF'[at]}")
    assert compared(rows, rows[::-1], "--order", "key").code == 0
    assert compared(rows, rows[::-1], "--after-order", "file:desc").code == 0
    assert compared(rows, rows, "--order", "key", "--after-order", "key:desc").causes == {"reversed"}
    ran = compared(rows, rows[::-1], "--conversation", "none")
    assert (
        ran.code == 0
        and {"what": "the order of messages", "why": "you ignored it"} in ran.json["not_compared"]
    )
    assert "did you mean key?" in compared(rows, rows, "--order", "kee").err


def test_memories_with_a_session_have_no_order(compared):
    rows = [{"id": f"m{n}", "user_id": "ann", "run_id": "r1", "text": f"fact {n}"} for n in range(5)]
    assert compared(rows, rows[::-1]).code == 0
    rows = [row | {"source": ("user", "assistant")[n % 2]} for n, row in enumerate(rows)]
    assert compared(rows, rows[::-1]).code == 0
    rows = [mem0(f"m{n}", run_id="r1", role=("user", "assistant")[n % 2]) for n in range(5)]
    assert compared(rows, rows[::-1]).code == 0


@pytest.mark.parametrize(
    "rows", [without("role", chat()), without("session_id", chat(user_id=lambda at: "ann"))]
)
def test_rows_that_may_be_messages_are_asked_about_only_if_their_order_changed(compared, rows):
    assert compared(rows, rows).code == 0
    ran = compared(rows, rows[::-1])
    assert ran.code == 2 and "reverse order" in ran.err
    assert compared(rows, rows[::-1], "--conversation", "file").causes == {"reversed"}


def test_a_serial_id_that_was_the_only_order_is_not_lost_in_silence(compared):
    rows = [{"user_id": "ann", "text": f"fact {n}"} for n in range(5)]
    minted = [row | {"id": f"{hash:x}-id"} for hash, row in zip((91, 17, 55, 203, 8), rows, strict=True)]
    assert compared(numbered(rows), minted).code == 0
    ran = compared(numbered(rows), picked(minted, "30142"))
    assert ran.code == 2 and compared(numbered(rows), picked(minted, "30142"), *answers(ran)).code == 0


def test_times_that_go_backwards_in_a_file_are_a_question(compared):
    rows = chat(created_at=lambda at: TIME + (0, 1, 3, 2, 4, 5)[at])
    for before, after, side in (rows, numbered(rows), "--order"), (numbered(rows), rows, "--after-order"):
        assert answers(compared(before, after)) == [side, "file"]
        assert compared(before, after, side, "file").code == 0


def test_conversations_with_new_names_must_still_be_the_same_ones(compared):
    one, two = chat("s1", texts=["ok"] * 5 + ["a"]), chat("s2", texts=["b"] + ["ok"] * 5)
    aside = ("--ignore", "session_id", "--after-ignore", "session_id")

    def named(name, rows):
        return [row | {"session_id": name} for row in rows]

    assert compared(one + two, named("y", two) + named("x", one), *aside).code == 0
    assert compared(one + two, named("x", one + two), *aside).causes == {"regrouped"}
    assert "regrouped" in compared(one + two, named("x", one[:3]) + named("z", one[3:]) + two, *aside).causes


def test_a_declared_store_is_served_as_listed_and_rows_outside_conversations_have_no_order():
    rows = chat(created_at=lambda at: TIME - at)
    blocks = [{"content": f"block {n}"} for n in range(3)]
    assert parity_between(declared(rows + blocks), declared(blocks[::-1] + rows)).passed
    assert [each.cause for each in parity_between(declared(rows), declared(rows[::-1])).differences] == [
        "reversed"
    ]


def test_a_side_that_cannot_show_the_order_is_a_question():
    def postgres(rows):
        return Store(rows, "table", "Postgres")

    [asked] = parity_between(declared(TIED), postgres(TIED)).questions
    assert "the new store return" in asked.question and "`created_at`" in asked.question
    assert parity_between(declared(TIED), postgres(numbered(TIED)[::-1])).passed
    assert parity_between(postgres(TIED), postgres(TIED)).passed
    assert parity_between(postgres(TIED), postgres(picked(TIED, "102345"))).verdict == "undecided"


def test_every_report_names_it_and_none_holds_text(compared):
    before = chat("s1") + chat("s2")
    ran = compared(before, before[5::-1] + before[8:], "--html", "r.html", "--junit", "r.xml")
    assert "1 conversation reordered" in ran.err and len(ran.json["reordered"]) == 1
    failures = {
        case.get("name"): case[0].text for case in ElementTree.parse("r.xml").iter("testcase") if len(case)
    }
    assert "session_id=s1, where message 6 of 6" in failures["reversed"]
    page = Path("r.html").read_text()
    assert page.count('<figure class="thread">') == 2 and page.count('<g class="gone') == 2
    saved(Path("memconform.toml"), '[parity]\nrows = "a.jsonl"\nafter = "b.jsonl"\n')
    gate = run("gate", "--json", "-")
    assert gate.code == 1 and "1 conversation reordered" in gate.out
    assert "private" not in ran.out + ran.err + page + Path("r.xml").read_text() + gate.out


def test_a_title_that_names_a_conversation_is_in_no_report_or_snapshot(compared):
    rows = without("session_id", chat(title=lambda at: "Divorce") + chat("s2", title=lambda at: "My debts"))
    ran = compared(rows, rows[::-1], "--conversation", "title")
    assert ran.causes == {"reversed"} and "Divorce" not in ran.out + ran.err
    assert (
        run("snapshot", "take", "a.jsonl", "s.parquet", "--conversation", "title", "--levels", "none").code
        == 0
    )
    ran = run("parity", "s.parquet", "--after", "b.jsonl", "--show-values")
    assert "[reversed]" in ran.out and "Divorce" not in ran.out


def test_one_conversation_can_be_waived(compared):
    before = chat("s1") + chat("s2")
    saved(Path("w.toml"), '[[waiver]]\nkind = "reordered"\nconversation = "s1"\nreason = "Agreed."\n')
    assert compared(before, before[5::-1] + before[6:], "--waivers", "w.toml").code == 0
    ran = compared(before, before[::-1], "--waivers", "w.toml")
    assert [each["conversation"]["name"] for each in ran.json["reordered"]] == [[["session_id", "s2"]]]


@pytest.mark.parametrize("name", ["position", "nummer"])
def test_a_snapshot_of_csv_keeps_its_positions(compared, name):
    rows = chat(**{name: lambda at: at})
    compared(rows[::-1], numbered(rows), suffixes=("csv", "jsonl"))
    assert run("snapshot", "take", "a.csv", "s.parquet").code == 0
    ran = run("parity", "s.parquet", "--after", "b.jsonl", "--json", "-")
    assert ran.code == 0 and f"by {name}" in json.dumps(ran.json["compared"])


def test_links_tell_the_equal_ends_of_a_reversed_conversation_apart(compared):
    def linked(ids):
        columns = {"id": lambda at: f"{ids}{at}", "parent_id": lambda at: f"{ids}{at - 1}" if at else None}
        return chat(size=3, texts=["ok", "fine", "ok"], **columns)

    assert compared(linked("a"), linked("b")[::-1]).causes == {"reversed"}
