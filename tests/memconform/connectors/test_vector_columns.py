"""A table shows which of its columns hold vectors."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from memconform_suite.embedding import embed
from tests.support.rows import run


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ("ALTER TABLE notes RENAME embedding TO vec", 0),
        ("ALTER TABLE notes ADD vec BLOB; UPDATE notes SET vec = embedding, embedding = NULL", 2),
    ],
)
def test_vectors_beside_their_old_column_are_a_question(tmp_path, change, code):
    rows = [(n, f"fact{n}", f"u{n % 2}", np.float32(embed(f"fact{n}")).tobytes()) for n in range(6)]
    for name, script in ("a.db", ""), ("b.db", change):
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, text, user_id, embedding BLOB)")
            database.executemany("INSERT INTO notes VALUES (?, ?, ?, ?)", rows)
            database.executescript(script)
    ran = run("parity", tmp_path / "a.db", "--after", tmp_path / "b.db")
    assert ran.code == code and ("vector.columns" in ran.out) == bool(code)
