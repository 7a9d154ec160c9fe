"""Comparing an adapter's records and exclusions with what the rows say must become of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Flag, auto
from typing import Any

from hypothesis.strategies import SearchStrategy

from memconform_suite.answers import Admission, Record
from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, Level
from memconform_suite.expect import aside, expect, expect_that
from memconform_suite.generators.rows import Batch, Expected, Row
from memconform_suite.rule import Drawn, Enumerated

ALL_FIELDS = ("layer", "text", "scope", "origin")
UNIDENTIFIED = "<unidentified>"
_SHOWN = 8


class Mismatch(Flag):
    """How records differ from those that are due. A rule names the ways that it is about."""

    LOST = auto()
    EXTRA = auto()
    CHANGED = auto()
    REORDERED = auto()
    NONE = 0
    ANY = LOST | EXTRA | CHANGED | REORDERED


def each_alone(rows: Callable[[], Iterable[Row]], level: Level = CORE) -> Enumerated:
    """A batch of one for each row, so that a failure shows the smallest call."""
    return Enumerated(lambda: (Batch([row]) for row in rows()), level)


def drawn_alone(rows: SearchStrategy[Row], examples: int = 40) -> Drawn:
    return Drawn(rows.map(lambda row: Batch([row])), examples)


def admit(adapter: Adapter, rows: Sequence[Row]) -> Admission:
    answer: Admission = adapter.call("admit", [row.entry for row in rows])
    return answer


def due(rows: Iterable[Row], given: Sequence[Record]) -> list[Expected]:
    """The records that the rows must yield, once the adapter has chosen about the optional ones."""
    ids = {record["record_id"] for record in given}
    return [row.record for row in rows if row.record and (not row.optional or row.record.record_id in ids)]


def expect_records(
    given: Sequence[Record],
    wanted: Sequence[Expected],
    *fields: str,
    about: str,
    ordered: bool = False,
    subject: Mismatch = Mismatch.ANY,
) -> None:
    """Compare only the ids and these fields, so that a defect fails the rule that is about it."""
    names = ("record_id", *fields)
    actual = [_only(names, record) for record in given]
    expected = [{name: getattr(record, name) for name in names} for record in wanted]
    if actual == expected:
        return
    is_aside = not _mismatch(actual, expected) & subject
    if not ordered:
        actual, expected = sorted(actual, key=repr), sorted(expected, key=repr)
    if actual != expected and max(len(actual), len(expected)) > _SHOWN:
        pairs = enumerate(zip(actual, expected, strict=False))
        start = next((at for at, (one, other) in pairs if one != other), min(len(actual), len(expected)))
        about += f", from the first difference on ({len(expected)} expected, {len(actual)} given)"
        actual, expected = actual[start : start + _SHOWN], expected[start : start + _SHOWN]
    with aside(lambda: is_aside):
        expect(actual, equals=expected, about=about)


def _mismatch(actual: Sequence[Mapping[str, Any]], expected: Sequence[Mapping[str, Any]]) -> Mismatch:
    given, wanted = (Counter(record["record_id"] for record in records) for records in (actual, expected))
    if given - wanted:
        return Mismatch.EXTRA
    if wanted - given:
        return Mismatch.LOST
    is_same = sorted(map(repr, actual)) == sorted(map(repr, expected))
    return Mismatch.REORDERED if is_same else Mismatch.CHANGED


def _only(names: Sequence[str], record: Mapping[str, Any]) -> dict[str, Any]:
    return {name: record[name] for name in names}


def expect_admitted(
    adapter: Adapter, batch: Batch, *fields: str, ordered: bool = False, subject: Mismatch = Mismatch.ANY
) -> Admission:
    """Just the good entries must be admitted, right in these fields, and the rest be counted."""
    answer = admit(adapter, batch.rows)
    wanted = due(batch.rows, answer["admitted"])
    expect_records(
        answer["admitted"], wanted, *fields, about="the admitted records", ordered=ordered, subject=subject
    )
    expect(len(answer["excluded"]), equals=len(batch.rows) - len(wanted), about="the number of exclusions")
    return answer


def expect_named(rows: Sequence[Row], answer: Admission) -> None:
    """Each entry that was not admitted has an exclusion of its own, with its name and a reason."""
    admitted = [_names(row) for row in rows if row.optional and due([row], answer["admitted"])]
    owed = [_names(row) for row in rows if row.record is None or row.optional]
    unclaimed = Counter(repr(exclusion["id"]) for exclusion in answer["excluded"])
    # Match entries with one possible name first, or an entry with two could take their exclusion.
    for names in sorted((names for names in owed if names not in admitted), key=len):
        name = max(names, key=lambda name: unclaimed[name] > 0)
        expect_that(
            unclaimed[name],
            about="the exclusions",
            expected=f"one more with the id {' or '.join(names)}",
            actual=answer["excluded"][:_SHOWN],
        )
        unclaimed[name] -= 1
    for exclusion in answer["excluded"]:
        expect_that(exclusion["reason"], about="an exclusion", expected="a reason", actual=exclusion)


def _names(row: Row) -> list[str]:
    """The ids that the entry's exclusion may carry, as they are printed."""
    entry = row.entry or {}
    metadata = entry.get("metadata")
    record_id = metadata.get("record_id") if isinstance(metadata, dict) else None
    return [repr(name) for name in (entry.get("id") or UNIDENTIFIED, record_id) if name]
