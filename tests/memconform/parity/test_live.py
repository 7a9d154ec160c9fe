"""`--live`, `--repair` and `--recheck`. Writes happen between readings, so nothing depends on timing."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memconform.parity.rollout import live
from memconform.stores import copies
from memconform.stores.sql.sqlite import SqliteDatabase
from tests.memconform.parity.dumps import item, mem0
from tests.memconform.parity.test_parts import rows_read  # noqa: F401 - a fixture
from tests.support.rows import run, saved

ROWS = [(f"m{n}", f"u{n % 7}", f"the note {n} is here") for n in range(60)]
WRITES = [
    "INSERT INTO notes VALUES ('new', 'u1', 'a fresh note')",
    "UPDATE notes SET content = 'edited since' WHERE id = 'm5'",
    "DELETE FROM notes WHERE id = 'm9'",
]


class Table:
    def __init__(self, location, connect):
        self.location, self._connect = location, connect

    def write(self, *statements):
        with closing(self._connect()) as connection:
            for statement in statements:
                connection.execute(statement)
            connection.commit()

    def filled(self, rows=ROWS):
        values = ", ".join(map(repr, rows))
        self.write(
            "CREATE TABLE notes (id TEXT PRIMARY KEY, user_id TEXT, content TEXT)",
            f"INSERT INTO notes VALUES {values}",
        )
        return self


def on_sqlite(path, rows=ROWS):
    return Table(str(path), lambda: sqlite3.connect(path)).filled(rows)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.needs("postgres"))])
def tables(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old = on_sqlite(tmp_path / "old.db")
    if request.param == "sqlite":
        return old, on_sqlite(tmp_path / "new.db")
    import psycopg

    url = request.getfixturevalue("postgres_url")
    return old, Table(url, lambda: psycopg.connect(url)).filled()


@pytest.fixture
def pauses(monkeypatch):
    """What happens in each pause between two readings. Only a pause takes time."""
    steps, now = [], [0.0]

    def sleep(seconds):
        now[0] += seconds
        if steps:
            steps.pop(0)()

    monkeypatch.setattr(live, "time", type("Clock", (), {"sleep": sleep, "monotonic": lambda: now[0]}))
    return steps


def parity(old, new, *options):
    ran = run("parity", old.location, "--after", new.location, "--json", "-", *options)
    ran.causes = {cause["cause"] for cause in ran.json["causes"]} if ran.out else None
    return ran


def test_a_writer_that_lags_passes(tables, pauses):
    old, new = tables
    old.write(*WRITES)
    pauses += [lambda: None, lambda: new.write(*WRITES)]
    ran = parity(old, new, "--live")
    assert (ran.code, ran.json["left_behind"]) == (0, [])
    assert "3 rows differed at first, and 3 agreed within 2 more readings" in ran.json["compared"][-1]


@pytest.mark.parametrize(
    ("missed", "cause"), list(enumerate(["missed-write", "missed-edit", "missed-delete"]))
)
def test_a_write_that_never_arrives_fails_with_its_cause(tables, pauses, missed, cause):
    old, new = tables
    old.write(*WRITES)
    pauses.append(lambda: new.write(*WRITES[:missed], *WRITES[missed + 1 :]))
    ran = parity(old, new, "--live", "--settle", "3")
    assert (ran.code, ran.causes) == (1, {cause})


def test_a_row_that_never_holds_still_is_a_question(tmp_path, pauses):
    old, new = on_sqlite(tmp_path / "a"), on_sqlite(tmp_path / "b")
    edit = "UPDATE notes SET content = content || '!' WHERE id = 'm5'"
    old.write(edit)
    pauses += [lambda: old.write(edit)] * 20
    ran = parity(old, new, "--live", "--settle", "1")
    assert ran.json["verdict"] == "undecided" and "1 row never agreed" in ran.json["questions"][0]["question"]


def test_with_new_ids_rows_are_known_by_their_texts(tmp_path, pauses):
    old = on_sqlite(tmp_path / "a")
    new = on_sqlite(tmp_path / "b", [(f"x{id}", *rest) for id, *rest in ROWS])
    old.write(*WRITES[:2])
    pauses.append(lambda: new.write(WRITES[0].replace("'new'", "'xnew'")))
    ran = parity(old, new, "--live", "--settle", "0")
    assert ran.code == 1 and {row["record_id"] for kind in ("lost", "changed") for row in ran.json[kind]} == {
        "m5"
    }


def test_a_store_that_vanishes_between_readings_gives_no_verdict(tmp_path, pauses):
    old, new = on_sqlite(tmp_path / "a"), on_sqlite(tmp_path / "b")
    old.write(*WRITES)
    pauses.append((tmp_path / "b").unlink)
    ran = parity(old, new, "--live")
    assert (ran.code, ran.out) == (2, "") and "is gone" in ran.err


@pytest.mark.parametrize("is_one_object", [True, False])
def test_a_dump_that_changes_its_shape_between_readings_gives_no_verdict(compared, pauses, is_one_object):
    rows = [{"id": f"m{n}", "user_id": "ann", "text": f"the note {n}"} for n in range(4)]
    nested = {"ann": rows} if is_one_object else [{"session_id": "s", "messages": rows}] * 2
    pauses.append(lambda: saved(Path("a.jsonl"), nested))
    ran = compared(rows, rows[1:], "--live")
    assert (ran.code, ran.out) == (2, "") and "another shape than at the first reading" in ran.err


def test_without_the_flag_a_store_that_changed_is_a_question_that_proposes_it(tables, monkeypatch):
    old, new = tables
    old.write(WRITES[0])
    assert parity(old, new).code == 1
    waiting, pages = [WRITES[1]], SqliteDatabase.pages

    def with_a_write(*arguments):
        old.write(*waiting)
        waiting.clear()
        return pages(*arguments)

    monkeypatch.setattr(SqliteDatabase, "pages", with_a_write)
    ran = parity(old, new)
    assert (ran.json["verdict"], ran.json["questions"][0]["flags"]) == ("undecided", ["--live"])


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_a_sqlite_file_that_is_written_while_it_is_copied_is_read_at_one_instant(
    tmp_path, monkeypatch, journal
):
    old, in_child = on_sqlite(tmp_path / "a.db"), copies._in_child
    with closing(sqlite3.connect(old.location, isolation_level=None)) as writer:
        writer.execute(f"PRAGMA journal_mode = {journal}")

        def with_a_write(code, given):
            if code == copies._COPY:
                writer.execute(WRITES[0])
            return in_child(code, given)

        monkeypatch.setattr(copies, "_in_child", with_a_write)
        assert "Took 61 rows" in run("snapshot", "take", old.location, tmp_path / "s.parquet").out


def mend(old, new, file):
    with closing(sqlite3.connect(old.location)) as source:
        for line in map(json.loads, Path(file).read_text().splitlines()):
            new.write(f"DELETE FROM notes WHERE id = '{line['id']}'")
            if line["action"] == "copy":
                [row] = source.execute("SELECT * FROM notes WHERE id = ?", [line["id"]])
                new.write(f"INSERT INTO notes VALUES {row!r}")


def test_the_repair_list_mends_the_store_and_a_recheck_says_that_it_is_only_that(tables):
    old, new = tables
    old.write(*WRITES)
    new.write("UPDATE notes SET user_id = 'u0' WHERE id = 'm1'")
    assert parity(old, new, "--repair", "r.jsonl").code == 1
    lines = list(map(json.loads, Path("r.jsonl").read_text().splitlines()))
    assert {(line["action"], line["id"], line["scope"][0][1]) for line in lines} == {
        *[("delete", "m1", "u0"), ("delete", "m9", "u2")],
        *[("copy", "m1", "u1"), ("copy", "m5", "u5"), ("copy", "new", "u1")],
    }
    assert "note" not in Path("r.jsonl").read_text()
    assert parity(old, new, "--recheck", "r.jsonl", "--repair", "again.jsonl").code == 1
    assert len(Path("again.jsonl").read_text().splitlines()) == len(lines)
    mend(old, new, "r.jsonl")
    assert parity(old, new, "--repair", "again.jsonl").code == 0 and not Path("again.jsonl").read_text()
    new.write("DELETE FROM notes WHERE id = 'm30'")
    ran = parity(old, new, "--recheck", "r.jsonl")
    assert ran.code == 0 and "4 rows in r.jsonl, and not of the whole store" in ran.err.splitlines()[-1]


def test_a_recheck_sees_a_copy_of_a_listed_row_under_any_id(tmp_path):
    rows = [*ROWS, ("twin", "u3", ROWS[1][2])]
    old, new = on_sqlite(tmp_path / "a", rows), on_sqlite(tmp_path / "b", rows)
    (listed := tmp_path / "r.jsonl").write_text('{"action": "copy", "id": "m1"}\n')
    assert parity(old, new, "--recheck", listed).code == 0
    new.write(f"INSERT INTO notes VALUES ('x', 'u4', '{ROWS[1][2]}')")
    assert parity(old, new, "--recheck", listed).causes == {"copied-to-owner"}


def test_a_row_without_an_id_is_named_by_its_line(compared):
    rows = [{"user_id": user, "text": text} for _, user, text in ROWS[:4]]
    compared(rows, [*rows, rows[0] | {"user_id": "u1"}], "--repair", "r.jsonl")
    [line] = map(json.loads, Path("r.jsonl").read_text().splitlines())
    assert (line["action"], line["id"], line["source"], line["line"]) == ("delete", None, "b.jsonl", 5)


def test_a_reordered_conversation_is_written_again_whole(compared):
    rows = [
        {"session_id": "s1", "role": role, "content": f"says {n}"}
        for n, role in enumerate(["user", "assistant"] * 2)
    ]
    compared(rows, rows[::-1], "--repair", "r.jsonl")
    lines = map(json.loads, Path("r.jsonl").read_text().splitlines())
    assert [(line["action"], line["conversation"]) for line in lines] == [
        (action, [["session_id", "s1"]]) for action in ("delete", "copy")
    ]
    assert [compared(rows, after, "--recheck", "r.jsonl").code for after in (rows[1:] + rows[:1], rows)] == [
        1,
        0,
    ]


def test_a_recheck_sees_a_link_that_the_mending_broke(compared):
    before = [{"id": id, "user_id": "ida", "text": text} for id, _, text in ROWS[:3]]
    before[1]["parent_id"], before[2]["parent_id"] = "m0", "m1"
    after = [row | {name: f"x{row[name]}" for name in ("id", "parent_id") if name in row} for row in before]
    Path("r.jsonl").write_text('{"action": "copy", "id": "m0"}')
    assert compared(before, after, "--recheck", "r.jsonl").code == 0
    assert compared(before, [after[0] | {"id": "again"}, *after[1:]], "--recheck", "r.jsonl").code == 1


def test_a_row_under_a_wrong_part_of_the_namespace_is_deleted_there(compared):
    topics = ["food", "work", "pets", "sport", "music"]
    before = [mem0(f"m{n}", "ida", topic=topic) for n, topic in enumerate(topics)]
    after = [item(f"m{n}", "ida", topic) for n, topic in enumerate([*topics[:4], "other"])]
    compared(before, after, "--after-levels=user,-", "--repair", "r.jsonl")
    lines = map(json.loads, Path("r.jsonl").read_text().splitlines())
    assert [(line["action"], line["id"]) for line in lines] == [("delete", "m4"), ("copy", "m4")]


def test_a_recheck_asks_a_table_for_few_rows(tmp_path, rows_read):  # noqa: F811
    rows = [(f"m{n}", f"u{n % 50}", f"the note {n}") for n in range(8000)]
    old, new = on_sqlite(tmp_path / "a", rows), on_sqlite(tmp_path / "b", rows[:-1])
    (listed := tmp_path / "r.jsonl").write_text('{"action": "copy", "id": "m7999"}\n')
    assert parity(old, new, "--recheck", listed).causes == {"absent"} and sum(rows_read) < 4000


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "lists no row"),
        ('{"action": "move", "id": "m1"}', "line 1: this is no line of a repair list"),
        ("id,action", "line 1: this is no line of a repair list"),
        ('{"version": 2, "action": "copy", "id": "m1"}', "from a newer release"),
        ('{"action": "copy", "id": "of another store"}', "has none of the rows"),
    ],
)
def test_a_wrong_list_is_an_error(tmp_path, content, words):
    (listed := tmp_path / "r.jsonl").write_text(content)
    ran = parity(on_sqlite(tmp_path / "a"), on_sqlite(tmp_path / "b"), "--recheck", listed)
    assert (ran.code, ran.out) == (2, "") and words in ran.err
