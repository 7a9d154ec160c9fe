"""Where the order of an import comes from, and when it cannot be known."""

import pytest

from tests.memconform.imports.material import NO_ROWS, Audited, answers, dropping, edited, faults
from tests.support.audit_material import raw, user
from tests.support.rows import saved
from tests.support.tables import in_sqlite

SOURCES = ["ann", "bob", "cleaned", "evicted", "torn"]


def in_store(rows):
    """As a dump of LangGraph's store, which lists the newest first."""
    return [
        {"namespace": ["history"], "key": str(at), "value": row, "created_at": f"2026-01-01T00:00:{at:02}Z"}
        for at, row in enumerate(rows)
    ][::-1]


def at_times(folder, *seconds):
    lines = (user(f"u{at}", timestamp=f"2026-01-01T10:00:{second:02}Z") for at, second in enumerate(seconds))
    audited = Audited(folder, {"ann": raw(*lines)})
    return audited, [row for row in audited.rows() if row["source"] == "ann"]


def not_compared(ran):
    if ran.json["order_not_compared"]:
        assert set(answers(ran)) == {"--ignore order"}
    else:
        assert faults(ran) == []
    return ran.json["order_not_compared"]


@pytest.mark.parametrize("spelled", [int, lambda position: str(position * 5)])
def test_a_position_gives_the_order_whatever_the_listing(audited, spelled):
    rows = [row | {"position": spelled(row["position"])} for row in audited.rows(with_position=True)]
    for listed in (in_store, lambda rows: rows[::-1], list):
        assert (
            not_compared(audited.verify(listed(rows), *["--ignore", "text-order"] * (spelled is not int)))
            == []
        )
        moved = edited(rows, "a1", position=spelled(9))
        assert faults(audited.verify(listed(moved))) == [("out_of_order", "ann", 1)]


def test_positions_as_text_fail_in_a_table_and_ask_in_a_dump_where_they_sort_otherwise(tmp_path):
    audited, rows = at_times(tmp_path, 1, 2, 3)
    right, wrong = ([row | {"seq": str(at), "tools": ""} for at, row in enumerate(rows, n)] for n in (1, 8))
    assert faults(audited.verify(in_sqlite(tmp_path / "right.db", right), *NO_ROWS)) == []
    assert faults(audited.verify(right, *NO_ROWS)) == []
    table = in_sqlite(tmp_path / "wrong.db", wrong)
    ran = audited.verify(table, *NO_ROWS)
    assert faults(ran) == [("out_of_order", "ann", 2)] and "sorted as text" in ran.err
    assert faults(audited.verify(table, *NO_ROWS, "--ignore", "text-order")) == []
    assert answers(audited.verify(wrong, *NO_ROWS)) == ["--ignore text-order"]
    lines = [",".join(wrong[0]), *(",".join(map(str, row.values())) for row in wrong)]
    assert faults(audited.verify(saved(tmp_path / "wrong.csv", "\n".join(lines)), *NO_ROWS)) == []


def test_times_in_two_zones_confirm_no_order_in_a_store(tmp_path):
    audited, rows = at_times(tmp_path, 1, 2, 3)
    rows = edited(rows, "u0", timestamp="2026-01-01T11:00:01+01:00")
    assert answers(audited.verify(in_store(rows), *NO_ROWS)) == ["--ignore text-order"]


def test_the_listing_of_a_store_neither_fails_nor_proves_an_order(audited):
    rows = audited.rows()
    for dump in (in_store(rows), in_store(rows)[::-1]):
        assert not_compared(audited.verify(dump)) == SOURCES
    assert not_compared(audited.verify(rows[::-1], "--unordered")) == SOURCES
    assert not_compared(audited.verify(in_store(rows), "--order-field", "created_at")) == []
    assert faults(audited.verify(in_store(rows[::-1]), "--order-field", "created_at"))
    ran = audited.verify(in_store(rows), "--ignore", "order")
    assert faults(ran) == [] and "order not compared" in ran.err


def test_positions_that_tie_or_are_missing_prove_no_order(audited):
    rows = audited.rows(with_position=True)
    for position in (0, None, "first"):
        for listed in (in_store, list):
            assert not_compared(audited.verify(listed(edited(rows, "b2", position=position)))) == ["bob"]


def test_times_confirm_an_order_but_may_go_backwards_as_in_a_transcript(tmp_path):
    audited, rows = at_times(tmp_path / "rising", 1, 2, 3)
    assert not_compared(audited.verify(in_store(rows), *NO_ROWS)) == []
    assert not_compared(audited.verify(rows[::-1], "--unordered", *NO_ROWS)) == []
    audited, rows = at_times(tmp_path / "falling", 1, 2, 0)
    assert not_compared(audited.verify(rows, *NO_ROWS)) == []
    assert not_compared(audited.verify(in_store(rows), *NO_ROWS)) == ["ann"]
    ran = audited.verify(in_store(rows), "--order-field", "timestamp", *NO_ROWS)
    assert faults(ran) == [("out_of_order", "ann", 2)]


def test_neither_times_nor_tied_positions_excuse_a_wrong_listing(tmp_path):
    audited, (first, *rest) = at_times(tmp_path, 1, 2, 3)
    for rows in ([*rest, first], [row | {"position": 0} for row in [*rest, first]]):
        ran = audited.verify(rows, *NO_ROWS)
        assert faults(ran) == [("out_of_order", "ann", 0)] and "--unordered" in ran.err


@pytest.mark.parametrize(
    ("served", "cause"),
    [
        ((3, 2, 1, 0), "reversed"),
        ((0, 2, 1, 3), "equal times changed places"),
        ((2, 3), "only the last 2 arrived"),
    ],
)
def test_the_cause_is_named(tmp_path, served, cause):
    audited, rows = at_times(tmp_path, 1, 2, 2, 3)
    ran = audited.verify([rows[at] for at in served], *NO_ROWS)
    assert faults(ran) and cause in ran.json["faults"][0]["detail"]


def test_order_is_checked_without_uuids_among_repeated_texts(tmp_path):
    audited = Audited(tmp_path, {"s": raw(*(user(f"u{at}", text) for at, text in enumerate("abab")))})
    *others, a, b, _, _ = dropping(audited.rows(), "uuid")
    assert faults(audited.verify([*others, a, b, a, b], "--ignore", "uuid")) == []
    assert faults(audited.verify([*others, a, a, b, b], "--ignore", "uuid"))[0][0] == "out_of_order"


def test_a_connector_of_the_users_own_lists_in_order(audited):
    first, *rest = audited.rows()
    code = "class History:\n    def rows(self):\n        return {!a}\ndef history():\n    return History()\n"
    ran = audited.verify(f"{saved(audited.folder / 'own_history.py', code.format([*rest, first]))}:history")
    assert faults(ran) == [("out_of_order", "ann", 0)]
