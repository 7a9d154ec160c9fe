"""Values that look alike in two spellings, although the side could have kept the first."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from hashlib import md5

import duckdb
import pytest

from tests.memconform.parity.dumps import item, mem0
from tests.support.rows import run, saved

ROWS = [{"id": f"m{n}", "text": f"the note {n}", "user_id": f"u{n % 2}"} for n in range(6)]


def having(name, value, rows=ROWS):
    return [row | {name: value(n)} for n, row in enumerate(rows)]


def question_of(ran):
    assert ran.json["verdict"] == "undecided", ran.err
    [question] = ran.json["questions"]
    return question["question"], question["flags"]


@pytest.mark.parametrize("name", ["phone", "contacts", "created_at", "lastSeen", "ts"])
def test_a_number_that_became_a_date_needs_the_name_of_a_time(compared, name):
    before = having(name, lambda n: 4155550100 + n)
    after = having(name, lambda n: datetime.fromtimestamp(4155550100 + n, UTC).isoformat())
    if name in ("phone", "contacts"):
        assert f"Is `{name}` a time?" in question_of(compared(before, after))[0]
        assert compared(before, after, "--field", f"{name}={name}").code == 0
    else:
        assert compared(before, after).code == 0
    assert compared(after, before).code == 0  # the old store shows that it is a time


@pytest.mark.parametrize("options", [(), ("--only", "user=u1")])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_an_empty_object_that_became_null_is_a_question(compared, options, is_reversed):
    before = having("prefs", lambda n: {"tone": f"tone {n}"} if n < 3 else {})
    after = [row | {"prefs": row["prefs"] or None} for row in before]
    before, after = (after, before) if is_reversed else (before, after)
    assert compared(before, before, *options).code == 0
    question, flags = question_of(compared(before, after, *options))
    assert f"in {2 if options else 3} rows, and is now {'`{}`' if is_reversed else 'null'}" in question
    assert compared(before, after, *options, *flags).code == 0


def test_a_snapshot_keeps_its_empty_objects(tmp_path):
    before = saved(tmp_path / "a.jsonl", having("prefs", lambda n: {}))
    after = saved(tmp_path / "b.jsonl", having("prefs", lambda n: None))
    assert run("snapshot", "take", before, snapshot := tmp_path / "a.parquet").code == 0
    assert run("parity", snapshot, "--after", before).code == 0
    assert "`prefs` was `{}`" in question_of(run("parity", snapshot, "--after", after, "--json", "-"))[0]


def test_a_store_may_give_its_own_empty_object_as_null(compared):
    before = [mem0(f"m{n}", metadata={}) for n in range(3)]
    assert compared(before, having("metadata", lambda n: None, before)).code == 0
    assert compared(before, [item(f"m{n}", "memories", "ann") for n in range(3)]).code == 0


def test_a_rare_object_is_not_hidden_behind_an_empty_one(compared):
    many = [{"id": f"m{n}", "text": f"the note {n}", "user_id": "ann", "prefs": None} for n in range(9000)]
    after = [*many[:4000], many[4000] | {"prefs": {}}, many[4001] | {"prefs": {"hidden": True}}, *many[4002:]]
    questions = compared(many, after).json["questions"]
    assert any("`prefs.hidden`" in each["question"] for each in questions)


def with_binary_owner(tmp_path, name, kind):
    path = tmp_path / f"{name}.{kind}"
    if kind == "parquet":
        rows = saved(tmp_path / "rows.jsonl", ROWS)
        duckdb.sql(f"SELECT * REPLACE (user_id::BLOB AS user_id) FROM '{rows}'").write_parquet(str(path))
        return path
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE notes (id TEXT PRIMARY KEY, text TEXT, user_id BLOB)")
        connection.executemany("INSERT INTO notes VALUES (:id, :text, CAST(:user_id AS BLOB))", ROWS)
    return path


@pytest.mark.parametrize("kind", ["parquet", "db"])
def test_an_owner_that_became_bytes_is_a_question(tmp_path, kind):
    before, after = saved(tmp_path / "a.jsonl", ROWS), with_binary_owner(tmp_path, "b", kind)
    question, flags = question_of(run("parity", before, "--after", after, "--json", "-"))
    assert "`user_id` is now a column of bytes" in question
    assert run("parity", before, "--after", after, *flags).code == 0
    assert run("parity", with_binary_owner(tmp_path, "c", kind), "--after", after).code == 0


def test_the_hash_of_mem0_is_that_of_the_text_or_stays_as_it_was(compared):
    rows = [mem0(f"m{n}") for n in range(4)]
    right = having("hash", lambda n: md5(rows[n]["memory"].encode()).hexdigest(), rows)
    stale = having("hash", lambda n: f"stale{n}", rows)
    assert [compared(*pair).code for pair in [(right, right), (stale, stale), (stale, right)]] == [0, 0, 0]
    overwritten = [*right[:3], right[3] | {"hash": right[0]["hash"]}]
    for before in right, [item(f"m{n}", "memories", "ann") for n in range(4)]:
        assert [
            (row["record_id"], row["field"]) for row in compared(before, overwritten).json["changed"]
        ] == [("m3", "hash")]
    assert compared(right, overwritten, "--ignore", "hash").code == 0


def test_a_serial_number_that_became_text_is_not_taken_for_a_new_id(compared):
    rows = [{"text": row["text"], "user_id": row["user_id"]} for row in ROWS]
    ran = compared(having("seq", lambda n: n + 1, rows), having("seq", lambda n: str(n + 1), rows))
    assert (ran.causes, ran.json["questions"]) == ({"retyped"}, [])


@pytest.mark.parametrize("odd", [float("nan"), float("-inf")])
@pytest.mark.parametrize("beside", [1, 10**30])
def test_a_number_that_json_lacks_is_not_spooled_as_null(compared, odd, beside):
    before, after = (
        {"rows": [row | {"n": beside, "score": value} for row, value in zip(ROWS, [0.5, last], strict=False)]}
        for last in (odd, None)
    )
    assert compared(before, before).code == 0
    assert compared(before, after).causes == {"dropped"}
