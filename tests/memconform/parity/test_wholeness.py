"""Input that is only a part of its store, or is the other side again, is never a pass."""

import pytest

from tests.memconform.parity.dumps import item, mem0
from tests.support.rows import run, saved


def users(*counts):
    return [mem0(f"{user}-{n}", f"u{user}") for user, count in enumerate(counts) for n in range(count)]


@pytest.mark.parametrize("counts", [(20,), (20, 20, 20), (20, 20, 3)])
def test_a_default_page_for_each_owner_is_doubted_until_the_count_is_stated(compared, counts):
    rows = users(*counts)
    ran = compared(rows, rows)
    assert ran.code == 2 and "exactly 20 rows, mem0's default page" in ran.err
    assert compared(rows, rows, "--expect-rows", sum(counts)).code == 0
    assert compared(rows, rows, "--allow-row-warnings").code == 0


@pytest.mark.parametrize("counts", [(20, 21), (20, 3, 4), (19, 19)])
def test_other_counts_raise_no_doubt(compared, counts):
    assert compared(users(*counts), users(*counts)).code == 0


def test_another_count_than_expected_stops_every_route(compared):
    assert "has 3 rows, and you expect 4" in compared(users(3), users(3), "--expect-rows", 4).err
    assert run("parity", "a.jsonl", "--expect-rows", 4).code == 2


@pytest.mark.parametrize(
    ("after", "title"),
    [
        (users(10, 10, 4), "only the first 10 of each user arrived"),
        (users(31, 19), "only the first 50 rows arrived"),
        (users(31, 25), "the row is gone, with all rows of its owner"),
        ([], "no row arrived"),
    ],
)
def test_a_short_copy_is_explained(compared, after, title):
    assert [cause["title"] for cause in compared(users(31, 25, 4), after).json["causes"]] == [title]


def test_one_file_under_two_names_is_one_store(tmp_path):
    rows = saved(tmp_path / "rows.jsonl", [item("a", "ann")])
    (tmp_path / "link.jsonl").symlink_to(rows)
    (tmp_path / "hard.jsonl").hardlink_to(rows)
    for other in ("rows.jsonl", "link.jsonl", "hard.jsonl"):
        ran = run("parity", rows, "--after", tmp_path / other)
        assert ran.code == 2 and "the same store" in ran.err


def test_temporary_data_is_removed(compared, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    assert compared(users(3), users(2)).code == 1
    assert compared(users(3), users(2), "--expect-rows", 1).code == 2
    assert not list(scratch.iterdir())
