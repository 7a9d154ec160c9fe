"""`--only` and `--where`: waves, and targets that are shared."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from langgraph.store.memory import InMemoryStore

from memconform.stores.sql.sqlite import SqliteDatabase
from memconform_suite.embedding import embed
from tests.memconform.parity.dumps import item, mem0
from tests.support.rows import record, run

USERS = ["ida", "max", "uma"] * 3
BEFORE = [mem0(f"m{n}", user) for n, user in enumerate(USERS)]
IDAS = [item(f"m{n}", "memories", "ida") for n in (0, 3, 6)]
STRANGERS = [item(f"z{n}", "memories", "zed", plan="gold") for n in range(4)]
ONLY = "--only", "user=ida"


def test_a_wave_passes_and_says_that_it_is_one(compared):
    ran = compared(BEFORE, IDAS + STRANGERS, *ONLY)
    assert (ran.code, ran.json["rows"], ran.json["part"]) == (0, 3, "only user=ida")
    assert "only user=ida" in ran.err.splitlines()[-1]


@pytest.mark.parametrize(
    ("after", "kind", "id"),
    [
        (IDAS[1:], "lost", "m0"),
        ([*IDAS, item("m9", "memories", "ida")], "extra", "m9"),
        ([*IDAS, item("m3", "memories", "zed")], "widened", "m3"),
        ([*IDAS, item("new", "memories", "zed", text="text of m3")], "widened", "m3"),
        ([*IDAS[:2], item("m6", "memories", "max")], "widened", "m6"),
    ],
)
def test_a_fault_in_the_wave_or_a_copy_outside_it_fails(compared, after, kind, id):
    assert [row["record_id"] for row in compared(BEFORE, after + STRANGERS, *ONLY).json[kind]] == [id]


WAIVED = '[[waiver]]\nkind = "extra"\nreason = "new"\n[[waiver]]\nkind = "changed"\nreason = "edited"\n'


@pytest.mark.parametrize("part", [ONLY, ("--where", "user_id=ida", "--levels", "user_id=user")])
@pytest.mark.parametrize(
    "after",
    [
        [*IDAS, item("m1", "memories", "ida")],
        [*IDAS, item("new", "memories", "ida", text="text of m1")],
        [*IDAS[1:], item("m0", "memories", "ida", text="text of m1")],
    ],
    ids=["moved", "copied", "overwritten"],
)
def test_a_strangers_text_inside_the_part_is_a_leak_that_no_other_waiver_covers(compared, part, after):
    Path("w.toml").write_text(WAIVED)
    ran = compared(BEFORE, after, *part, "--waivers", "w.toml", "--repair", "r.jsonl")
    [leak] = ran.json["widened"]
    assert (ran.code, leak["record_id"]) == (1, "m1")
    assert (leak["before"], leak["after"]) == ([["user", "max"]], [["user", "ida"]])
    assert "max" not in Path("r.jsonl").read_text()


def test_a_new_text_or_one_that_the_owner_had_outside_the_part_is_no_leak(compared):
    Path("w.toml").write_text(WAIVED)
    before = rows_in("notes", range(9)) + rows_in("drafts", [9])
    after = rows_in("notes", [*range(10), 12])
    ran = compared(before, after, "--where", "set=notes", "--waivers", "w.toml")
    assert (ran.code, len(ran.json["waived"])) == (0, 2)


def test_another_owner_may_have_had_the_same_text(compared):
    before = [*BEFORE, mem0("twin", "max", "text of m3")]
    twin = item("twin", "memories", "max", text="text of m3")
    assert compared(before, [*IDAS, twin], *ONLY).code == 0
    assert compared(before, [*IDAS, twin, twin | {"key": "again"}], *ONLY).code == 1


def test_a_wave_is_named_by_its_new_org_and_a_namesake_in_another_org_is_left_alone(compared):
    Path("o.csv").write_text(
        "before.user,after.org,after.user\nida,north,ida\nmax,south,max\numa,south,uma\n"
    )
    after = [item(row["key"], "memories", "north", "ida") for row in IDAS]
    after.append(item("z", "memories", "west", "ida"))
    for only in "org=north", "user=ida":
        assert compared(BEFORE, after, "--owners", "o.csv", "--only", only).code == 0
    assert compared(BEFORE, after, "--owners", "o.csv", "--only", "org=south").code == 1
    after.append(item("m1", "memories", "north", "max"))
    assert compared(BEFORE, after, "--owners", "o.csv", "--only", "org=north").code == 1


def test_a_text_of_the_wave_at_a_stranger_with_other_fields_is_a_question(compared):
    before, after = (
        [row | {"n": 1} for row in BEFORE],
        [row | {"value": row["value"] | {"n": 1}} for row in IDAS],
    )
    after.append(item("z", "memories", "zed", text="text of m3", n=2))
    [question] = compared(before, after, *ONLY).json["questions"]
    assert "Are they those owners' own?" in question["question"]
    assert compared(before, after, *ONLY, *question["flags"]).code == 0


def test_whoever_goes_to_the_same_place_is_in_the_wave(compared):
    Path("o.csv").write_text("before.user,after.user\nida,u1\nmax,u1\numa,u2\n")
    after = [item(f"m{n}", "memories", "u1") for n in (0, 1, 3, 4, 6, 7)]
    [question] = compared(BEFORE, after, "--owners", "o.csv", *ONLY).json["questions"]
    assert "gives one id to 2 owners" in question["question"]


@pytest.mark.parametrize(
    ("line", "words"), [("Max,north,max", "lacks 1 owner"), ("max,north ,max", "also has")]
)
def test_a_slip_in_the_table_does_not_drop_an_owner_from_the_wave(compared, line, words):
    Path("o.csv").write_text(f"before.user,after.org,after.user\nida,north,ida\n{line}\numa,south,uma\n")
    after = [item(row["key"], "memories", "north", "ida") for row in IDAS]
    ran = compared(BEFORE, after, "--owners", "o.csv", "--only", "org=north")
    assert ran.code == 2 and words in ran.json["questions"][0]["question"]


def test_shared_rows_that_the_owner_sees_are_in_the_wave(compared):
    tenant = ("tenant", "north")
    rows = [record("all", (tenant,), "the office opens at nine")]
    rows += [record(user, (tenant, ("user", user)), f"a note of {user}") for user in ("ida", "max")]
    assert compared(rows, rows[:2], *ONLY).code == 0
    assert compared(rows, rows[1:], *ONLY).code == 1
    assert compared(rows, [*rows[:2], rows[2] | {"scope": [list(tenant)]}], *ONLY).code == 1


@pytest.mark.parametrize("link", ["m1", "new m1"])
def test_a_link_that_leaves_a_wave_with_new_ids_is_a_question(compared, link):
    before = [BEFORE[0] | {"parent_id": "m1"}, *BEFORE[1:]]
    after = [row | {"id": f"new {row['id']}"} for row in [BEFORE[0] | {"parent_id": link}, *BEFORE[1:]]]
    [question] = compared(before, after, *ONLY).json["questions"]
    assert "names rows outside this wave" in question["question"]
    assert compared(before, after, *ONLY, *question["flags"]).code == 0


def test_a_saved_mapping_is_not_of_one_wave(compared):
    assert compared(BEFORE, IDAS, *ONLY, "--write-mapping", "m.toml").code == 0
    assert compared(BEFORE, IDAS, "--mapping", "m.toml").code == 1


def rows_in(collection, ids, **more):
    return [
        {"id": f"m{n}", "text": f"text of m{n}", "user_id": USERS[n % 9], "set": collection} | more
        for n in ids
    ]


def test_only_the_rows_that_the_application_selects_are_the_store(compared):
    others = rows_in("faq", range(20, 24), page=7)
    assert compared(BEFORE, rows_in("notes", range(9)) + others, "--after-where", "set=notes").code == 0
    assert compared(rows_in("notes", range(9)) + others, BEFORE, "--where", "set=notes").code == 0
    astray = rows_in("notes", range(8)) + rows_in("faq", [8])
    assert [
        row["record_id"] for row in compared(BEFORE, astray, "--after-where", "set=notes").json["lost"]
    ] == ["m8"]


@pytest.mark.parametrize(
    ("kept", "gone", "word"), [(False, True, "false"), (0, 1, "false"), (None, "x", "null"), (7, 8, "7")]
)
def test_a_condition_takes_truth_values_null_and_numbers(compared, kept, gone, word):
    before = rows_in(kept, range(9)) + rows_in(gone, [30])
    assert compared(before, BEFORE, "--where", f"set={word}").code == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--only", "user=eve"), "--only user=eve selects no row"),
        ((*ONLY, "--only", "user=eve"), "--only user=eve selects no row"),
        (("--only", "org=ida"), "its levels are user"),
        (("--only", "user_id=ida"), "write user for user_id"),
        (("--only", "ida"), "--only takes KIND=ID"),
        (("--where", "user_id=eve"), "--where user_id=eve selects no row"),
        (("--where", "user_id=ida", "--where", "user_id=mxa"), "--where user_id=mxa selects no row"),
        (("--after-where", "kee=m0"), "did you mean key?"),
        (("--after-where", "key"), "--after-where takes FIELD=VALUE"),
    ],
)
def test_an_option_that_selects_nothing_is_an_error(compared, options, words):
    ran = compared(BEFORE, IDAS, *options)
    assert (ran.code, ran.out) == (2, "") and words in ran.err


def database(path, rows, owner="user_id"):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE notes (id TEXT PRIMARY KEY, {owner} TEXT, content TEXT, user TEXT)")
        connection.executemany("INSERT INTO notes VALUES (?, ?, ?, NULL)", rows)
    return path


@pytest.fixture
def rows_read(monkeypatch):
    counts, pages = [], SqliteDatabase.pages

    def counting(*arguments):
        for page in pages(*arguments):
            counts.append(len(page["id"]))
            yield page

    monkeypatch.setattr(SqliteDatabase, "pages", counting)
    return counts


MANY = [(f"m{n}", f"u{n % 100}", f"the note {n}") for n in range(500)]


def test_a_table_is_asked_only_for_the_wave_and_its_texts(tmp_path, rows_read):
    old, new = database(tmp_path / "a.db", MANY), database(tmp_path / "b.db", MANY)
    assert run("parity", old, "--after", new, "--only", "user=u7").code == 0 and sum(rows_read) < 30
    leaky = database(tmp_path / "c.db", [*MANY, ("x", "u8", "the note 107")])
    ran = run("parity", old, "--after", leaky, "--only", "user=u7", "--json", "-")
    assert [row["record_id"] for row in ran.json["widened"]] == ["m107"]


@pytest.mark.parametrize(
    "part",
    [("--only", "user=u8"), ("--only", "user=u8", "--live", "--settle", "0.1"), ("--recheck", "r.jsonl")],
)
def test_a_table_is_asked_for_a_text_that_is_new_to_the_part(tmp_path, monkeypatch, part):
    monkeypatch.chdir(tmp_path)
    old, new = database("a.db", MANY), database("b.db", [*MANY, ("x", "u8", "the note 1007")])
    assert run("parity", old, "--after", new, "--repair", "r.jsonl").code == 1
    more = [(f"n{n}", "u7", f"the note {n}") for n in range(500, 1600)]
    old, new = database("c.db", MANY + more), database("d.db", [*MANY, *more, ("x", "u8", "the note 1507")])
    ran = run("parity", old, "--after", new, *part, "--json", "-")
    assert [row["record_id"] for row in ran.json["widened"]] == ["n1507"]


@pytest.mark.parametrize(
    ("after", "repair"),
    [
        ([*MANY, ("x", "u8", "the note 7")], "delete x"),
        ([*MANY[:8], ("m8", "u8", "the note 7"), *MANY[9:]], "copy m8"),
    ],
    ids=["copied", "overwritten"],
)
def test_a_leak_is_repaired_and_read_again_by_the_row_that_holds_it(tmp_path, monkeypatch, after, repair):
    monkeypatch.chdir(tmp_path)
    Path("w.toml").write_text(WAIVED)
    command = "parity", database("a.db", MANY), "--after", database("b.db", after), "--waivers", "w.toml"
    assert run(*command, "--repair", "r.jsonl").code == 1
    lines = map(json.loads, Path("r.jsonl").read_text().splitlines())
    assert [f"{line['action']} {line['id']}" for line in lines] == [repair]
    for again in ("--recheck", "r.jsonl"), ("--live", "--settle", "0.1"):
        assert [row["record_id"] for row in run(*command, *again, "--json", "-").json["widened"]] == ["m7"]


def test_a_table_that_was_filtered_by_the_wrong_column_is_read_whole(tmp_path):
    old = database(tmp_path / "a.db", MANY)
    new = database(tmp_path / "b.db", [*MANY, ("x", "u7", "was deleted long ago")], "wer")
    ran = run("parity", old, "--after", new, "--only", "user=u7", "--json", "-")
    assert [row["record_id"] for row in ran.json["extra"]] == ["x"]


@pytest.mark.parametrize(
    ("column", "usual", "odd", "kind"),
    [("TEXT COLLATE NOCASE", "notes", "Notes", "changed"), ("", 7, "7", "lost")],
)
def test_a_condition_selects_what_the_table_would(tmp_path, column, usual, odd, kind):
    old, new = database(tmp_path / "a.db", MANY[:5]), tmp_path / "b.db"
    with closing(sqlite3.connect(new)) as connection, connection:
        connection.execute(
            f"CREATE TABLE notes (id TEXT PRIMARY KEY, user_id TEXT, content TEXT, app {column})"
        )
        rows = [*((*row, usual) for row in MANY[:4]), (*MANY[4][:2], "another text", odd)]
        connection.executemany("INSERT INTO notes VALUES (?, ?, ?, ?)", rows)
    ran = run("parity", old, "--after", new, "--after-where", f"app={usual}", "--json", "-")
    assert [row["record_id"] for row in ran.json[kind]] == ["m4"]


def test_a_search_is_made_with_the_applications_filter(app):
    def store(*sets):
        made = InMemoryStore(
            index={"dims": 64, "embed": lambda texts: [embed(t, 64) for t in texts], "fields": ["text"]}
        )
        for name, (n, user) in ((name, each) for name in sets for each in enumerate(USERS)):
            made.put(("memories", user), f"{name}{n}", {"text": f"the {name} {n} of {user}", "set": name})
        return made

    app.old, app.new = store("notes"), store("notes", "faq")
    aside = "--ignore", "created_at", "--ignore", "updated_at"
    ran = run("parity", "app:old", "--after", "app:new", "--after-where", "value.set=notes", *aside)
    assert ran.code == 0 and "a search for 9 rows" in ran.out
