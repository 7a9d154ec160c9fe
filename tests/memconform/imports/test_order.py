"""Where the order of an import comes from, and when it cannot be known."""

import pytest

from tests.memconform.imports.material import edited, faults
from tests.support.rows import saved


def in_store(rows):
    """As a dump of LangGraph's store, which lists the newest first."""
    return [
        {"namespace": ["history"], "key": str(at), "value": row, "created_at": f"2026-01-01T00:00:{at:02}Z"}
        for at, row in enumerate(rows)
    ][::-1]


def timed(rows):
    return [row | {"timestamp": f"2026-01-01T10:00:{at:02}Z"} for at, row in enumerate(rows)]


def not_compared(ran):
    assert faults(ran) == []
    is_said = "was not compared" in ran.err and "VERIFIED (partial)" in ran.err
    assert is_said == (ran.json["verdict"] == "partial") == bool(ran.json["order_not_compared"])
    return ran.json["order_not_compared"]


@pytest.mark.parametrize("spelled", [int, lambda position: str(position * 5)])
def test_a_position_gives_the_order_whatever_the_listing(audited, spelled):
    rows = [row | {"position": spelled(row["position"])} for row in audited.rows("position")]
    for listed in (in_store, lambda rows: rows[::-1], list):
        assert not_compared(audited.verify(listed(rows))) == []
        moved = edited(rows, "a1", position=spelled(9))
        assert faults(audited.verify(listed(moved))) == [("out_of_order", "ann", 1)]


def test_the_listing_of_a_store_neither_fails_nor_proves_an_order(audited):
    rows = audited.rows()
    for dump in (in_store(rows), in_store(rows)[::-1]):
        assert not_compared(audited.verify(dump)) == ["ann", "bob"]
    assert not_compared(audited.verify(rows[::-1], "--unordered")) == ["ann", "bob"]
    assert not_compared(audited.verify(in_store(rows), "--order-field", "created_at")) == []
    assert faults(audited.verify(in_store(rows[::-1]), "--order-field", "created_at"))


def test_positions_that_tie_or_are_missing_prove_no_order(audited):
    rows = audited.rows("position")
    for position in (0, None, "first"):
        assert not_compared(audited.verify(in_store(edited(rows, "b2", position=position)))) == ["bob"]


def test_times_confirm_an_order_but_may_go_backwards_as_in_a_transcript(audited):
    rows = timed(audited.rows())
    assert not_compared(audited.verify(in_store(rows))) == []
    assert not_compared(audited.verify(rows[::-1], "--unordered")) == []
    rows = edited(rows, "a4", timestamp="2026-01-01T09:00:00Z")
    assert not_compared(audited.verify(rows)) == []
    assert not_compared(audited.verify(in_store(rows))) == ["ann"]
    assert faults(audited.verify(in_store(rows), "--order-field", "timestamp")) == [
        ("out_of_order", "ann", 4)
    ]


def test_neither_times_nor_tied_positions_excuse_a_wrong_listing(audited):
    first, *rest = audited.rows()
    dated = timed([first, *rest])
    for rows in (
        timed([*rest, first]),
        [*dated[1:], dated[0]],
        [*dated[1:], first],
        [row | {"position": 0} for row in [*rest, first]],
    ):
        ran = audited.verify(rows)
        assert faults(ran) == [("out_of_order", "ann", 0)] and "--unordered" in ran.err


def test_a_connector_of_the_users_own_lists_in_order(audited):
    first, *rest = audited.rows()
    code = "class History:\n    def rows(self):\n        return {!a}\ndef history():\n    return History()\n"
    ran = audited.verify(f"{saved(audited.folder / 'own_history.py', code.format([*rest, first]))}:history")
    assert faults(ran) == [("out_of_order", "ann", 0)]
