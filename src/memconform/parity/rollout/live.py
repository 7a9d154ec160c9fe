"""`--live`: the rows that differ are read again, in rounds, until each agrees or has had its time."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import msgspec

from memconform.base.progress import Progress
from memconform.base.spool import Spool
from memconform.base.text import counted
from memconform.parity.differences import Difference
from memconform.parity.questions import Question
from memconform.parity.result import Parity

DEFAULT_SETTLE, LONGEST_SETTLE = 10.0, 86_400
_LONGEST_PAUSE = 2.0
# A row that is written again and again gets several chances to agree or to hold still.
_SETTLINGS, _FEWEST_ROUNDS = 3, 3
# What is known of a difference that outlasts the writer's lag.
_MISSED = {
    ("lost", "absent"): "missed-write",
    ("lost", "page-cap"): "missed-write",
    ("extra", "new-row"): "missed-delete",
    ("changed", "changed"): "missed-edit",
}
_PHRASES = {
    "missed-write": "the new store still lacks it, as after a missed write",
    "missed-delete": "only the new store still has it, as after a missed delete",
}

Reread = Callable[[Sequence[Difference]], Iterable[Difference]]  # of those rows, and maybe of others


@dataclass
class _Pending:
    differences: list[Difference]
    state: tuple[int, ...]  # of the row before
    since: float


def wait_until_settled(first: Parity, read_again: Reread, settle: float, progress: Progress) -> Parity:
    started = time.monotonic()
    pending = {key: _Pending(each, _state(each), started) for key, each in _by_row(first.differences).items()}
    standing, at_first, rounds = list[Difference](), len(pending), 0
    while pending and (rounds < _FEWEST_ROUNDS or time.monotonic() - started <= _SETTLINGS * settle):
        longest = time.monotonic() - min(row.since for row in pending.values())
        progress(f"Rows that still differ, for up to {longest:.0f} s", len(pending), at_first)
        time.sleep(min(settle / 4, _LONGEST_PAUSE))
        began, rounds = time.monotonic(), rounds + 1
        found = _by_row(read_again([each for row in pending.values() for each in row.differences]))
        for key, row in list(pending.items()):
            if key not in found:
                del pending[key]
            elif _state(found[key]) != row.state:
                pending[key] = _Pending(found[key], _state(found[key]), time.monotonic())
            elif began - row.since >= settle:
                standing += map(_as_missed, _still_shown(pending.pop(key).differences, found[key]))
    return _with(first, standing, len(pending), at_first, rounds, settle)


def _by_row(differences: Iterable[Difference]) -> dict[object, list[Difference]]:
    rows: dict[object, list[Difference]] = {}
    for each in differences:
        row = each.rows[0] or each.rows[1]
        rows.setdefault(row.key if row else (each.record_id, each.home), []).append(each)
    return rows


def _state(differences: Iterable[Difference]) -> tuple[int, ...]:
    return tuple(sorted({old.state for old, _ in (each.rows for each in differences) if old}))


def _still_shown(earlier: list[Difference], now: list[Difference]) -> list[Difference]:
    """The first reading saw all rows, so it knows best why one differs."""
    is_same = [(each.kind, each.field) for each in earlier] == [(each.kind, each.field) for each in now]
    return earlier if is_same else now


def _as_missed(difference: Difference) -> Difference:
    if not (cause := _MISSED.get((difference.kind, difference.cause))):
        return difference
    detail = _PHRASES.get(cause, f"{difference.detail}, as after a missed edit")
    return msgspec.structs.replace(difference, cause=cause, detail=detail)


def _with(
    first: Parity, standing: list[Difference], restless: int, at_first: int, rounds: int, settle: float
) -> Parity:
    asked = first.asked
    if restless:
        question = (
            f"{counted(restless, 'row')} never agreed, and changed too often to judge within {settle:g} s. "
            "Does a write reach the new store faster than that? If so, give a shorter --settle, or check "
            "again at a quieter time."
        )
        asked = (*asked, Question(question))
    agreed = at_first - restless - len(_by_row(standing))
    line = (
        f"the stores while in use: {counted(at_first, 'row')} differed at first, "
        f"and {agreed:,} agreed within {counted(rounds, 'more reading')}"
    )
    passing = {(each.source, each.line) for each in first.differences} - {
        (each.source, each.line) for each in standing
    }
    return replace(
        first,
        differences=Spool(standing).settled(),
        left_behind=Spool(
            row for row in first.left_behind if (row.source, row.line) not in passing
        ).settled(),
        asked=asked,
        coverage=replace(first.coverage, compared=(*first.coverage.compared, line)),
    )
