"""Searches of a live store, and snapshots that stand in for one."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pytest

from memconform.parity import parity_after
from memconform.rows import RowReader
from memconform_suite.embedding import embed
from tests.support.rows import run, saved

ROWS = [
    {
        "id": f"m{n}",
        "text": f"note {n} of many",
        "user_id": ("ann", "anna", "Ann", "bob")[n % 4],
        "pin": f"p{n}x",
    }
    for n in range(48)
]


def other_embed(text):
    return embed(text[::-1].upper())


class Store:
    """A connector as a user would write one."""

    def __init__(self, rows=ROWS, stored_with=embed, asks_with=None, is_owner=str.__eq__):
        self._rows = [row | {"vector": stored_with(row["text"])} for row in rows]
        self._embed, self._is_owner, self.asked = asks_with or stored_with, is_owner, []

    def rows(self):
        return self._rows

    def search(self, scope, cue, limit):
        self.asked.append((scope["user_id"], cue))
        own = [row for row in self._rows if self._is_owner(row["user_id"], scope["user_id"])]
        return sorted(own, key=lambda row: -np.dot(row["vector"], self._embed(cue)))[:limit]


@pytest.mark.parametrize(
    ("new", "causes"),
    [
        (Store(), set()),
        (Store(stored_with=other_embed), set()),
        (Store(asks_with=other_embed), {"not-found"}),
        (Store(stored_with=other_embed, asks_with=embed), {"not-found"}),
        (Store(is_owner=lambda stored, asking: False), {"not-found"}),
        (Store(is_owner=str.startswith), {"store-leaks"}),
        (Store(is_owner=lambda stored, asking: stored.lower() == asking.lower()), {"store-leaks"}),
        (Store(asks_with=lambda cue: [1.0]), {"search-fails"}),
        (Store([row | {"text": row["text"][:9]} for row in ROWS]), {"cut"}),
        (Store([row | {"pin": "other"} for row in ROWS]), {"changed"}),
    ],
)
def test_a_store_is_judged_by_what_it_finds(parity, new, causes):
    ran = parity(Store(), new)
    assert (ran.code, ran.causes) == (bool(causes), causes)


@pytest.mark.parametrize(
    ("varies", "ahead", "verdict"), [(True, 2, "undecided"), (True, 3, "failed"), (False, 1, "failed")]
)
def test_a_row_that_slips_never_passes(parity, varies, ahead, verdict):
    rows = [{"id": f"m{n}", "text": f"word{n}", "user_id": "ann"} for n in range(12)]

    class Slipping(Store):
        def search(self, scope, cue, limit):
            own, *others = super().search(scope, cue, limit)
            others.insert(ahead if cue == "word5" else 0, own)
            best = 0.8 + varies * int(cue.split()[0][4:]) / 100
            return [row | {"score": best - place / 20} for place, row in enumerate(others)]

    assert parity(Store(rows), Slipping(rows)).verdict == verdict


def test_what_was_not_found_before_is_no_loss(parity):
    assert parity(Store(asks_with=other_embed), Store(asks_with=other_embed)).code == 0


def test_equal_texts_do_not_crowd_each_other_out(parity):
    rows = [{"id": f"m{n}", "text": "continue", "user_id": "ann"} for n in range(230)]
    assert parity(Store(rows), Store(rows[::-1]), "--searches", "all").code == 0


def test_a_sample_covers_every_owner_and_follows_its_seed(parity):
    samples = []
    for options in (["4"], ["4"], ["4", "--seed", "1"], ["all"]):
        ran = parity(Store(), new := Store(), "--searches", *options)
        owner_of = {row["text"]: row["user_id"] for row in ROWS}
        samples.append({(user, cue) for user, cue in new.asked if owner_of.get(cue) == user})
        assert len({user for user, _ in samples[-1]}) == 4
        assert any("sample" in line["why"] for line in ran.json["not_compared"]) == (options != ["all"])
    assert samples[0] == samples[1] != samples[2] and [len(sample) for sample in samples] == [4, 4, 4, 48]


def test_new_vectors_are_a_question_if_no_search_judges_them(parity):
    stores = Store(), Store(stored_with=other_embed)
    ran = parity(*stores, "--searches", "0")
    assert (ran.verdict, ran.causes, ran.flags) == ("undecided", set(), ["--after-ignore", "vector.values"])
    ran = parity(*stores, "--searches", "0", *ran.flags)
    assert ran.verdict == "passed" and "the values of vectors: you ignored them" in ran.not_compared


def test_an_embedder_that_gives_every_row_one_vector_fails(parity):
    assert "vector-malformed" in parity(Store(), Store(stored_with=lambda text: embed("one"))).causes


@pytest.mark.parametrize("spoiled", [{}, {"embedding": "[0.1 0.7]"}], ids=["left out", "unreadable"])
def test_vectors_that_the_rows_after_do_not_show_are_a_question(compared, spoiled):
    before = [row | {"embedding": embed(row["text"], 8)} for row in ROWS]
    after = [row | spoiled for row in ROWS]
    from_dumps = parity_after(
        *(RowReader(saved(Path(f"{n}.jsonl"), rows)) for n, rows in enumerate((before, after)))
    )
    assert from_dumps.verdict == "undecided"
    assert ("--after-ignore", "vector") in [question.flags for question in from_dumps.questions]
    assert compared(before, ROWS, "--after-ignore", "vector").code == 0


def test_own_cues_report_their_overlap_and_can_have_a_floor(parity, tmp_path):
    cues = ["--cues", saved(tmp_path / "cues.txt", "\ufeffwhat of it\r\n\r\nsome note\r\n")]
    assert parity(Store(), Store(), *cues, "--min-overlap", "1").json["overlap"] == 1
    ran = parity(Store(), Store(stored_with=other_embed), *cues)
    assert ran.code == 0 and 0.5 < ran.json["overlap"] < 1
    assert parity(Store(), Store(stored_with=other_embed), *cues, "--min-overlap", "1").code == 1


def test_one_object_from_two_functions_is_one_store(app):
    store = Store()
    app.old, app.new = lambda: store, lambda: store
    assert "the same store" in run("parity", "app:old", "--after", "app:new").err


@pytest.mark.parametrize(
    ("source", "name", "cause"),
    [
        ("", "mine.py", "as in mine.py:store"),
        ("", "mine.py:store", "nothing named store"),
        ("def store(path): ...", "mine.py:store", "without arguments"),
        ("def store(): raise OSError('no disk')", "mine.py:store", "no disk"),
        ("def store(): pass", "mine.py:store", "returned None"),
    ],
)
def test_a_function_that_gives_no_store_is_explained(app, tmp_path, monkeypatch, source, name, cause):
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    saved(tmp_path / "mine.py", source)
    app.new = Store
    ran = run("parity", name, "--after", "app:new")
    assert ran.code == 2 and cause in ran.err


def test_a_snapshot_holds_no_text_and_replaces_nothing(app, tmp_path):
    app.old = Store
    assert run("snapshot", "take", "app:old", "s.parquet").code == 0
    queries = ("FROM 's.parquet'", "SELECT decode(value) FROM parquet_kv_metadata('s.parquet')")
    held = json.dumps([duckdb.execute(query).fetchall() for query in queries])
    assert "m47" in held and "of many" not in held and "p47x" not in held
    content = (tmp_path / "s.parquet").read_bytes()
    assert run("snapshot", "take", "app:old", "s.parquet").code == 2
    assert "give it as the old store" in run("parity", "app:old", "--after", "s.parquet").err
    assert (tmp_path / "s.parquet").read_bytes() == content
    saved(tmp_path / "cut.parquet", content[:-100])
    ran = run("parity", "cut.parquet", "--after", "app:old")
    assert ran.code == 2 and "damaged" in ran.err


def test_the_gate_takes_it_all_from_its_config(app, tmp_path):
    app.old, app.new = (
        Store,
        lambda: Store([row | {"user_id": row["user_id"] + "!"} for row in ROWS], other_embed),
    )
    saved(tmp_path / "cues.txt", "some note")
    saved(
        tmp_path / "map.toml",
        "[owners.user]\n" + "".join(f'{id} = "{id}!"\n' for id in ("ann", "anna", "Ann", "bob")),
    )
    config = (
        '[parity]\nrows = "app:old"\nafter = "app:new"\nmapping_file = "map.toml"\nqueries = ["user"]\n'
        'expect_rows = 48\nsearches = "all"\nseed = 3\ncues = "cues.txt"\n[policy]\nmin_overlap = '
    )
    for floor, code in ((0.5, 0), (1, 1)):
        saved(tmp_path / "memconform.toml", f"{config}{floor}")
        ran = run("gate")
        assert ran.code == code and "48 rows by their own text" in ran.out and "min_overlap" in ran.out


def test_different_texts_that_newly_share_a_vector_are_a_question(compared):
    in_batches = [row | {"embedding": embed(f"batch{n // 8}", 8)} for n, row in enumerate(ROWS)]
    ran = compared(ROWS, in_batches, *(unknown := ("--after-ignore", "vector.values")))
    [question] = ran.json["questions"]
    assert (ran.code, question["flags"]) == (2, ["--after-ignore", "vector.shared"])
    assert compared(ROWS, in_batches, *unknown, *question["flags"]).code == 0
    assert compared(in_batches, in_batches).code == 0


def test_a_row_that_gains_a_vector_is_a_question(compared):
    rows = [row | {"embedding": embed(row["text"])} for row in ROWS]
    before = [*rows[:-1], ROWS[-1]]
    [question] = compared(before, rows).json["questions"]
    assert question["flags"] == ["--after-ignore", "vector.added"]
    assert compared(before, rows, *question["flags"]).code == 0


def test_blobs_with_another_type_of_number_are_a_question(app):
    for number in "f4", "f8":
        rows = [
            (*row.values(), np.array(embed(row["text"]) + np.array(0.1), number).tobytes()) for row in ROWS
        ]
        with closing(sqlite3.connect(f"{number}.db")) as database, database:
            database.execute("CREATE TABLE notes (id TEXT, text TEXT, user_id TEXT, pin TEXT, vector BLOB)")
            database.executemany("INSERT INTO notes VALUES (?, ?, ?, ?, ?)", rows)
    assert run("snapshot", "take", "f4.db", "s.parquet").code == 0
    for before in "f4.db", "s.parquet":
        [question] = run("parity", before, "--after", "f8.db", "--json", "-").json["questions"]
        assert "held float32, and hold float64" in question["question"]
        assert run("parity", before, "--after", "f8.db", *question["flags"]).code == 0


def test_an_owner_is_asked_for_as_the_integer_that_it_was(parity):
    def is_owner(stored, asking):
        return repr(stored) == repr(asking)

    whole, floats = (
        Store([row | {"user_id": kind(n % 3)} for n, row in enumerate(ROWS)], is_owner=is_owner)
        for kind in (int, float)
    )
    assert parity(whole, floats).causes == {"not-found"}
    assert parity(floats, Store(floats.rows(), is_owner=is_owner)).verdict == "passed"
