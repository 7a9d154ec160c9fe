"""Documents that hold their rows: parity asks where, and then nothing in them goes unseen."""

import copy
import json
import sqlite3
from contextlib import closing

import psycopg
import pytest

from memconform.parity import open_source
from memconform.rows import RowMapping, envelopes, object_walker
from tests.support.rows import as_csv, run, saved

TEXTS = ["keeps bees", "cycles to work", "plays the oboe", "moved to Porto", "grows chillies", "likes tea"]


def sessions():
    return [
        {
            "session_id": f"s{at}",
            "user_id": user,
            "messages": [
                {
                    "id": f"m{at}{n}",
                    "role": ("user", "assistant")[n % 2],
                    "content": f"{user} {TEXTS[3 * at + n]}",
                }
                for n in range(3)
            ],
        }
        for at, user in enumerate(["ann", "bob"])
    ]


def flat(documents):
    return [
        {name: value for name, value in document.items() if name != "messages"} | message
        for document in documents
        for message in document["messages"]
    ]


def flags_of(ran):
    return [word for question in ran.json["questions"] for word in question["flags"]]


def rows_in(path, *places):
    with open_source(str(path), RowMapping(rows_at=places)) as source:
        return [row.fields for row in source.rows()], source


def by_user():
    return {each["user_id"]: each["messages"] for each in sessions()}


SHAPES = {
    "messages": (sessions(), flat(sessions())),
    "chat.messages": (
        [{"user_id": each["user_id"], "chat": {"messages": each["messages"]}} for each in sessions()],
        [{k: v for k, v in row.items() if k != "session_id"} for row in flat(sessions())],
    ),
    "sessions.messages": ({"sessions": sessions()}, flat(sessions())),
    "{group}": (by_user(), [{k: v for k, v in row.items() if k != "session_id"} for row in flat(sessions())]),
    "{id}": (
        {row["id"]: {k: v for k, v in row.items() if k != "id"} for row in flat(sessions())},
        flat(sessions()),
    ),
    "below-header": (
        [{"session_id": "s0", "user_id": "ann"}, *sessions()[0]["messages"]],
        flat(sessions()[:1]),
    ),
}


@pytest.mark.parametrize("place", SHAPES)
@pytest.mark.parametrize("side", ["before", "after"])
def test_the_place_is_proposed_and_then_every_row_counts(compared, place, side):
    nested, rows = SHAPES[place]
    option = "--rows-at" if side == "before" else "--after-rows-at"

    def against(rows, *options):
        return compared(*((nested, rows) if side == "before" else (rows, nested)), *options)

    asked = against(rows)
    assert (asked.code, asked.json["verdict"], flags_of(asked)) == (2, "undecided", [option, place])
    assert against(rows, option, place).code == 0
    assert against(rows[1:], option, place).code == 1


def test_both_sides_are_asked_about_at_once(compared):
    [session, _] = sessions()
    lines = [{"session_id": "s0", "user_id": "ann"}, *session["messages"]]
    asked = compared(session, lines)
    assert flags_of(asked) == ["--rows-at", "messages", "--after-rows-at", "below-header"]
    assert compared(session, lines, *flags_of(asked)).code == 0
    lines[0]["user_id"] = "bob"
    assert compared(session, lines, *flags_of(asked)).json["widened"]


def test_a_list_that_was_dropped_from_memories_fails_without_a_question(compared):
    rows = [
        {"id": f"m{n}", "text": text, "history": [{"text": text, "by": "a b"}]}
        for n, text in enumerate(TEXTS)
    ]
    ran = compared(rows, [{"id": row["id"], "text": row["text"]} for row in rows])
    assert (ran.code, ran.causes) == (1, {"dropped"})


@pytest.mark.parametrize("line", ['{"id": "m1", "text": ', '{"results": [{"id": "m1", "text": "a b"}]}'])
def test_a_bad_line_among_the_first_is_named_although_the_sample_missed_it(compared, monkeypatch, line):
    monkeypatch.setattr("memconform.parity.side.SAMPLED_ROWS", 2)
    lines = [json.dumps({"id": f"m{n}", "text": f"likes tea {n}"}) for n in range(200)]
    ran = compared("\n".join([lines[0], line, *lines[2:]]), "\n".join(lines))
    assert ran.code == 2
    assert "a.jsonl, line 2" in ran.err


def test_the_blocks_of_a_message_are_not_proposed_as_rows(compared):
    rows = [row | {"content": [{"type": "text", "text": row["content"]}]} for row in flat(sessions())]
    assert "--rows-at" not in flags_of(compared(rows, rows))


def test_whole_documents_are_asked_about_only_if_all_their_items_were_rewritten(compared):
    titled = [each | {"title": f"the chat of {each['user_id']}"} for each in sessions()]
    assert compared(titled, titled[::-1]).code == 0
    renamed = json.loads(json.dumps(titled).replace('"content"', '"text"'))
    asked = compared(titled, renamed)
    assert flags_of(asked) == ["--rows-at", "messages", "--after-rows-at", "messages"]
    assert compared(titled, renamed, *flags_of(asked)).code == 0
    assert compared(titled, renamed, "--rows-at", "none", "--after-rows-at", "none").code == 1


BOTH = ("--rows-at", "messages", "--after-rows-at", "messages")


def test_the_order_inside_a_list_counts_and_that_of_the_documents_does_not(compared):
    after = sessions()[::-1]
    assert compared(sessions(), after, *BOTH).code == 0
    after[0]["messages"].reverse()
    assert compared(sessions(), after, *BOTH).causes == {"reversed"}
    assert compared(sessions(), flat(after), "--rows-at", "messages").causes == {"reversed"}


def test_lists_without_an_id_are_still_told_apart(compared):
    before = [{"messages": each["messages"]} for each in sessions()]
    assert compared(before, before[::-1], *BOTH).code == 0
    after = copy.deepcopy(before)
    after[1]["messages"].insert(0, after[0]["messages"].pop())
    assert compared(before, after, *BOTH).code == 1


def test_a_list_of_other_rows_than_messages_cannot_change_its_order_unseen(compared):
    runs = [{"id": f"r{n}", "content": text, "created_at": 1770000000} for n, text in enumerate(TEXTS)]
    before, after = ([{"session_id": "s", "messages": each}] for each in (runs, runs[::-1]))
    assert compared(before, after, *BOTH).code != 0
    assert compared(before, after, *BOTH, "--conversation", "none").code == 0


def test_a_document_without_rows_counts(compared):
    empty = {"session_id": "s2", "user_id": "cy", "messages": []}
    before = [*sessions(), empty]
    assert compared(before, before[::-1], *BOTH).code == 0
    assert compared(before, sessions(), *BOTH).code == 1
    assert compared(before, [*sessions(), empty | {"user_id": "ann"}], *BOTH).code == 2
    assert flags_of(compared(before, flat(before), "--rows-at", "messages")) == [
        "--ignore",
        "documents:empty",
    ]


@pytest.mark.parametrize(
    "part", [("--only", "user=ann"), ("--where", "user_id=ann", "--after-where", "user_id=ann")]
)
def test_a_document_without_rows_counts_in_its_owners_part(compared, part):
    anns, bobs = ({"session_id": f"new {user}", "user_id": user, "messages": []} for user in ("ann", "bob"))
    before = [*sessions(), anns, bobs]
    assert compared(before, [sessions()[0], anns], *BOTH, *part).code == 0
    lost = compared(before, [*sessions(), bobs], *BOTH, *part)
    assert lost.code == 1 and "documents without rows went from 1 to 0" in lost.json["objections"][0]


def test_a_lost_document_without_rows_or_an_owner_is_a_question_in_a_wave(compared):
    before = [*sessions(), {"session_id": "s2", "messages": []}]
    assert compared(before, before[::-1], *BOTH, "--only", "user=ann").code == 0
    ran = compared(before, sessions(), *BOTH, "--only", "user=ann")
    assert flags_of(ran) == ["--ignore", "documents:empty"]


def test_a_repair_list_names_each_row_inside_a_document(compared, tmp_path):
    before = [
        each | {"messages": [{"content": m["content"]} for m in each["messages"]]} for each in sessions()
    ]
    after = [before[0], before[1] | {"messages": before[1]["messages"][:1]}]
    assert compared(before, after, *BOTH, "--repair", "repair.jsonl").code == 1
    lines = map(json.loads, (tmp_path / "repair.jsonl").read_text().splitlines())
    assert [(line["action"], line["line"], line["position"]) for line in lines] == [
        ("copy", 2, 2),
        ("copy", 2, 3),
    ]


@pytest.mark.parametrize("size", [1, 500])
def test_members_beside_the_list_count(compared, size):
    before = [each | {"state": {"cart": [{"item": n} for n in range(size)]}} for each in sessions()]
    after = copy.deepcopy(before)
    assert compared(before, after, *BOTH).code == 0
    after[1]["state"]["cart"][-1]["item"] = "other"
    assert {each["field"] for each in compared(before, after, *BOTH).json["changed"]} == {"state.cart"}


def test_a_row_that_goes_to_another_list_has_changed(compared):
    places = ("--rows-at", "facts,doubts", "--after-rows-at", "facts,doubts")
    one, two, three = ({"id": f"m{n}", "text": TEXTS[n]} for n in range(3))
    before = {"facts": [one, two], "doubts": [three]}
    assert compared(before, {"doubts": [three], "facts": [one, two]}, *places).code == 0
    assert compared(before, {"facts": [one], "doubts": [two, three]}, *places).code == 1


def test_an_inherited_field_has_one_name_in_all_rows(tmp_path):
    documents = [
        {"id": "c1", "time": 1, "messages": ["hi there"]},
        {"id": "c2", "time": 2, "messages": [{"text": "bye now", "time": 3}]},
    ]
    rows, source = rows_in(saved(tmp_path / "a.jsonl", documents), "messages")
    assert rows == [
        {"outer_id": "c1", "outer_time": 1, "text": "hi there"},
        {"outer_id": "c2", "outer_time": 2, "text": "bye now", "time": 3},
    ]
    assert source.layout.conversation == ("outer_id",)


def test_a_key_that_is_not_the_rows_own_id_is_kept(tmp_path):
    content = {"a": {"id": "b", "text": "x"}, "c": {"id": "c", "text": "y"}, "d": "z"}
    rows, source = rows_in(saved(tmp_path / "a.json", content), "{id}")
    assert rows == [
        {"outer_id": "a", "id": "b", "text": "x"},
        {"id": "c", "text": "y"},
        {"id": "d", "text": "z"},
    ]
    assert source.layout.conversation == ()


def test_joined_files_each_keep_their_header(tmp_path):
    lines = [{"session": "a"}, {"text": "x"}, {"session": "b"}, {"session": "c"}, {"text": "y"}]
    rows, source = rows_in(saved(tmp_path / "a.jsonl", lines), "below-header")
    assert [(row["session"], row["text"]) for row in rows] == [("a", "x"), ("c", "y")]
    assert [each.count for each in source.companions] == [1]


@pytest.mark.parametrize("place", ["sessions.messages", "users.{user_id}", "{name}.{user_id}"])
def test_a_document_larger_than_a_row_is_streamed(tmp_path, monkeypatch, place):
    path = saved(
        tmp_path / "a.json", {"sessions": sessions()} if "sessions" in place else {"users": by_user()}
    )
    whole, _ = rows_in(path, place)
    monkeypatch.setattr(object_walker, "HELD_CHARS", 50)
    for module in envelopes, object_walker:
        monkeypatch.setattr(module, "MAX_ROW_CHARS", 100)
    assert rows_in(path, place)[0] == whole
    assert len(whole) == 6


def test_rows_of_a_known_store_keep_their_format_and_have_no_order(compared):
    before = {
        user: {"results": [{"id": f"{user}{n}", "memory": TEXTS[n], "user_id": user} for n in range(3)]}
        for user in ("ann", "bob")
    }
    after = [row for listing in before.values() for row in listing["results"]][::-1]
    assert compared(before, after, "--rows-at", "{group}.results", "--ignore", "group").code == 0


def test_an_export_of_documents_may_still_be_one_page(compared):
    for place in "messages", "results.messages":
        ran = compared({"results": sessions(), "next": "page2"}, flat(sessions()), "--rows-at", place)
        assert ran.code == 2
        assert "only a part" in ran.err


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("mesages", "no document has rows at mesages"),
        ("user_id", "line 1: user_id is not a list"),
        ("messages,messages.parts", "inside another"),
        ("messages.*", "users.{user_id}"),
        ("messages,below-header", "alone"),
    ],
)
def test_a_wrong_place_is_named(compared, place, cause):
    ran = compared(sessions(), flat(sessions()), "--rows-at", place)
    assert ran.code == 2
    assert cause in ran.err


def test_json_in_a_cell_of_csv_keeps_its_types(compared):
    documents = [each | {"messages": [m | {"tokens": "7"} for m in each["messages"]]} for each in sessions()]
    table = as_csv([each | {"messages": json.dumps(each["messages"])} for each in documents])
    options = {"suffixes": ("csv", "jsonl")}
    assert compared(table, flat(documents), "--rows-at", "messages", **options).code == 0
    numbers = [row | {"tokens": 7} for row in flat(documents)]
    assert compared(table, numbers, "--rows-at", "messages", **options).causes == {"retyped"}


@pytest.fixture(params=["sqlite", "encoded twice", "postgres"])
def table(request, tmp_path):
    """A table with a list of messages in each row."""
    encode = (lambda value: json.dumps(json.dumps(value))) if request.param == "encoded twice" else json.dumps
    rows = [(each["session_id"], each["user_id"], encode(each["messages"])) for each in sessions()]
    if request.param == "postgres":
        with psycopg.connect(url := request.getfixturevalue("postgres_url")) as database:
            database.execute("CREATE TABLE chats (session_id text PRIMARY KEY, user_id text, messages jsonb)")
            database.cursor().executemany("INSERT INTO chats VALUES (%s, %s, %s)", rows)
        return url
    with closing(sqlite3.connect(tmp_path / "old.db")) as database, database:
        database.execute("CREATE TABLE chats (session_id TEXT PRIMARY KEY, user_id TEXT, messages JSON)")
        database.executemany("INSERT INTO chats VALUES (?, ?, ?)", rows)
    return tmp_path / "old.db"


def test_a_column_holds_the_rows(table, tmp_path):
    whole, short = (saved(tmp_path / f"{n}.jsonl", flat(sessions())[n:]) for n in (0, 1))
    assert flags_of(run("parity", table, "--after", whole, "--json", "-")) == ["--rows-at", "messages"]
    assert run("parity", table, "--after", whole, "--rows-at", "messages").code == 0
    assert run("parity", table, "--after", short, "--rows-at", "messages").code == 1


def test_a_snapshot_keeps_the_inner_rows(tmp_path):
    file, snapshot = saved(tmp_path / "chats.jsonl", sessions()), tmp_path / "before.parquet"
    assert "--after-rows-at messages" in run("snapshot", "take", file, snapshot, "--rows-at", "messages").out
    assert flags_of(run("parity", snapshot, "--after", file, "--json", "-")) == [
        "--after-rows-at",
        "messages",
    ]
    assert run("parity", snapshot, "--after", file, *BOTH).code == 0
    after = sessions()
    del after[1]["messages"][1]
    assert run("parity", snapshot, "--after", saved(file, after), *BOTH).code == 1


def test_the_gate_asks_in_its_own_words_and_takes_the_answer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "old.jsonl", sessions())
    saved(tmp_path / "new.jsonl", flat(sessions()))
    config = 'format = "memconform-config"\nversion = 1\n[parity]\nrows = "old.jsonl"\nafter = "new.jsonl"\n'
    saved(tmp_path / "memconform.toml", config)
    asked = run("gate")
    assert asked.code == 2
    assert 'rows_at=["messages",]' in "".join(asked.out.split())
    saved(tmp_path / "memconform.toml", config + '[parity.mapping]\nrows_at = ["messages"]\n')
    assert run("gate").code == 0


def test_a_mapping_file_keeps_the_place_and_the_number_of_rows(compared):
    options = ("--rows-at", "messages", "--expect-rows", "6", "--write-mapping", "m.toml")
    assert compared(sessions(), flat(sessions()), *options).code == 0
    assert compared(sessions(), flat(sessions()), "--mapping", "m.toml").code == 0
    fewer = sessions()[:1], flat(sessions()[:1]), "--mapping", "m.toml"
    assert "you expect 6" in compared(*fewer).err
    assert compared(*fewer, "--expect-rows", "3").code == 0


@pytest.mark.parametrize(("spell", "code"), [(int, 0), (str, 1)])
def test_a_part_in_csv_leaves_the_json_parts_their_types(tmp_path, spell, code):
    rows = [{"id": f"m{n}", "text": text, "uses": n + 7} for n, text in enumerate(TEXTS)]
    parts = as_csv(rows[:3]), [row | {"uses": spell(row["uses"])} for row in rows[3:]]
    afters = [saved(tmp_path / name, part) for name, part in zip(("a.csv", "b.jsonl"), parts, strict=True)]
    ran = run(
        "parity",
        saved(tmp_path / "old.jsonl", rows),
        "--after",
        afters[0],
        "--after",
        afters[1],
        "--json",
        "-",
    )
    assert (ran.code, len(ran.json["changed"])) == (code, 3 * code)
