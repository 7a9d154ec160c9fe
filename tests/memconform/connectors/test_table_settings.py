"""Equal rows are not served alike if their tables are defined otherwise."""

import sqlite3
import struct
from contextlib import closing

import psycopg
import pytest

from memconform_suite.embedding import embed
from tests.support.rows import run

NAMES, ALIKE, NUMBERS = ("ann", "bob", "cyd"), ("ann", "bob", "Ann"), (1, 2, 3)
SECURED = "ALTER TABLE @ ENABLE ROW LEVEL SECURITY;"
POLICY = SECURED + "CREATE POLICY of_@ ON @ USING (user_id = current_setting('app.user'));"
CITEXT = "CREATE EXTENSION IF NOT EXISTS citext; ALTER TABLE @ ALTER user_id TYPE citext;"
WITH_ANN = "UPDATE @ SET user_id = 'Ann' WHERE id = 3;"
LONG = "ALTER TABLE @ ADD n numeric; UPDATE @ SET n = 12345678901234567890.12 + id;"
IN_JSON = """ALTER TABLE @ ADD j jsonb DEFAULT '{"x": 0.12345678901234567890123}';"""
DOUBLES = "ALTER TABLE @ ADD n float8, ADD ns float8[]; UPDATE @ SET n = id / 7.0, ns = ARRAY[id / 3.0];"


@pytest.fixture(params=["live", "snapshot"])
def judged(request, tmp_path):
    """The verdict, and the name that then makes it a pass."""

    def judged(before, after):
        if request.param == "snapshot":
            assert run("snapshot", "take", before, tmp_path / "s.parquet").code == 0
            before = tmp_path / "s.parquet"
        command = "parity", before, "--after", after, "--json", "-"
        report = run(*command).json
        names = [each["flags"][-1] for each in report["questions"]]
        names += [each.split()[-1] for each in report["objections"]]
        if names:
            assert run(*command, "--ignore", *names).code == 0
        return " ".join([report["verdict"], *names, *(each["cause"] for each in report["causes"])])

    return judged


def sqlite_file(path, column, owners, number="f"):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE m (id INTEGER PRIMARY KEY, user_id {column}, text, embedding BLOB)")
        for id in range(9):
            vector = embed(text := f"note number {id}")
            blob = struct.pack(f"{len(vector)}{number}", *vector)
            connection.execute("INSERT INTO m VALUES (?, ?, ?, ?)", (id, owners[id % 3], text, blob))
    return path


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (("TEXT", ALIKE), ("TEXT COLLATE NOCASE", ALIKE), "failed owner-matching"),
        (("TEXT COLLATE NOCASE", ALIKE), ("TEXT", ALIKE), "failed owner-matching"),
        (("TEXT", NAMES), ("TEXT COLLATE NOCASE", NAMES), "undecided owner-matching"),
        (("TEXT COLLATE NOCASE", ALIKE), ("TEXT COLLATE NOCASE", ALIKE), "passed"),
        (("TEXT", ("a", "a ", "b")), ("TEXT COLLATE RTRIM", ("a", "a ", "b")), "failed owner-matching"),
        (("", NUMBERS), ("", "123"), "failed retyped"),
        (("", NUMBERS), ("", (1, 2, "3")), "failed retyped"),
        (("", (1, 2, "cyd")), ("", (1, 2, "cyd")), "passed"),
        (("INTEGER", NUMBERS), ("TEXT", NUMBERS), "undecided owner-type"),
        (("TEXT", NAMES), ("TEXT", NAMES, "d"), "undecided vector.blobs"),
        (("TEXT", NAMES, "d"), ("", NAMES, "d"), "passed"),
    ],
)
def test_sqlite(judged, tmp_path, before, after, expected):
    assert judged(sqlite_file(tmp_path / "a", *before), sqlite_file(tmp_path / "b", *after)) == expected


@pytest.mark.needs("postgres")
@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (POLICY, POLICY, "passed"),
        (POLICY, "", "failed row-security"),
        ("", SECURED, "undecided row-security"),
        ("", POLICY, "undecided row-security"),
        (POLICY, POLICY + "CREATE POLICY open ON @ USING (true)", "undecided row-security"),
        (WITH_ANN, WITH_ANN + CITEXT, "failed owner-matching"),
        (DOUBLES, DOUBLES + "ALTER TABLE @ ALTER n TYPE real, ALTER ns TYPE real[]", "passed"),
        (LONG, LONG + "ALTER TABLE @ ALTER n TYPE numeric(30, 5)", "passed"),
        (LONG, LONG + "UPDATE @ SET n = n + 0.5 WHERE id = 2", "undecided long-numbers"),
        (IN_JSON, IN_JSON + """UPDATE @ SET j = '{"x": 0.12345678901234568}'""", "undecided long-numbers"),
    ],
    ids=range(10),
)
def test_postgres(judged, postgres_url, before, after, expected):
    table = """
        CREATE TABLE @ (id int PRIMARY KEY, user_id text, content text);
        INSERT INTO @
        SELECT n, (ARRAY['ann', 'bob'])[n % 2 + 1], 'note number ' || n FROM generate_series(1, 9) n;
    """
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        for name, change in ("one", before), ("two", after):
            connection.execute((table + change).replace("@", name))
    assert judged(f"{postgres_url}#one", f"{postgres_url}#two") == expected
