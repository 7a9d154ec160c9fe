"""The verdict on a store's history. Each version of a record has a text of its own, which tells them apart.

No owner in such a history may see another's records, whatever the store's visibility.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from memconform_suite.answers import Record
from memconform_suite.expect import Described
from memconform_suite.failures import WrongAnswer
from memconform_suite.races.history import KILL, TimedCall, overlap, require_answer, show
from memconform_suite.races.register import Access, Change, Look, contradiction
from memconform_suite.store_model.contents import Identity, identity, identity_of

_LOST = "an acknowledged write that was lost"
_UNDELETED = "a deleted record that came back"
_REVERTED = "a replaced version that came back"
_HIDDEN = "an acknowledged write that one recall missed, and a later one found"
_UNORDERED = "the versions of one record, which fit no order of the calls"
_WORST_FIRST = (_LOST, _UNDELETED, _REVERTED, _HIDDEN, _UNORDERED)


@dataclass(frozen=True)
class _Version:
    record: Record
    calls: list[TimedCall]  # its write, and then any flush


class StoreJudge:
    def __init__(self, history: Sequence[TimedCall], *, flushes: bool, mints_ids: bool = False) -> None:
        self._history, self._flushes, self._mints_ids = history, flushes, mints_ids
        self._versions: dict[str, _Version] = {}
        self._accesses: defaultdict[Identity, dict[Access, list[TimedCall]]] = defaultdict(dict)

    def judge(self) -> None:
        """Raises `WrongAnswer`, having marked the calls that explain it, or `Undecided`."""
        for call in self._calls_of("write"):
            self._take_write(call)
        for call in self._calls_of("recall"):
            require_answer(self._history, call)
            self._take_recall(call)
        for call in self._calls_of("delete"):
            self._take_delete(call)
        found = {key: few for key, each in self._accesses.items() if (few := contradiction(list(each)))}
        if faults := {key: self._fault(key, few) for key, few in found.items()}:
            worst = min(faults, key=lambda key: (_WORST_FIRST.index(faults[key]), self._batch_size(key)))
            raise self._explained(worst, found[worst], faults)

    def _batch_size(self, key: Identity) -> int:
        """A record that was written alone is the easiest to read about."""
        writes = (calls[0] for calls in self._accesses[key].values() if calls[0].method == "write")
        return max((len(write.arguments[0]) for write in writes), default=0)

    def _calls_of(self, method: str) -> list[TimedCall]:
        return [call for call in self._history if call.method == method]

    def _take_write(self, write: TimedCall) -> None:
        require_answer(self._history, write)
        calls = [write]
        if self._flushes:
            later = (
                call for call in self._history[self._history.index(write) + 1 :] if call.lane == write.lane
            )
            calls += [call for call in [next(later, None)] if call and call.method == "flush"]
        last = calls[-1]
        has_ended = last.reply is not None and len(calls) == 1 + self._flushes
        # The contract leaves open what a delete does to a batch that is pending.
        met_a_delete = self._flushes and any(
            call.start <= last.end and write.start <= call.end for call in self._calls_of("delete")
        )
        if not met_a_delete:
            require_answer(self._history, last)
        for record in write.arguments[0]:
            self._versions[record["text"]] = _Version(record, calls)
            change = Change(
                write.start,
                last.end if has_ended else math.inf,
                record["text"],
                has_ended and not met_a_delete,
            )
            self._accesses[identity_of(record)][change] = calls

    def _take_delete(self, call: TimedCall) -> None:
        if call.refusal:  # a store may refuse an id that another call has just deleted
            return
        scope, [record_id] = call.arguments
        key = identity(scope, record_id)
        if self._mints_ids:  # the lane has just recalled the record by its text, to learn its id
            earlier = reversed(self._history[: self._history.index(call)])
            recall = next(each for each in earlier if each.lane == call.lane)
            key = identity_of(self._versions[recall.arguments[1]].record)
        change = Change(call.start, call.end if call.reply else math.inf, None, call.is_acknowledged)
        self._accesses[key][change] = [call]

    def _take_recall(self, call: TimedCall) -> None:
        if call.reply is None:
            return
        scope, cue, _ = call.arguments
        seen: dict[Identity, str] = {}
        for record in call.answer:
            key = self._written_as(record, call)
            if key in seen:
                calls = [*self._versions[seen[key]].calls, *self._versions[record["text"]].calls]
                raise self._wrong(call, record, calls, "a record that was recalled twice", "each record once")
            seen[key] = record["text"]
            self._accesses[key][Look(call.start, call.end, record["text"], True)] = [call]
        asked = self._versions.get(cue)
        if asked and asked.record["scope"] == scope and cue not in seen.values():
            self._accesses[identity_of(asked.record)][Look(call.start, call.end, cue, False)] = [call]

    def _written_as(self, record: Record, recall: TimedCall) -> Identity:
        version = self._versions.get(record["text"])
        if version is None:
            raise self._wrong(recall, record, [], "a recalled record", "one that was written")
        written = version.record
        if written["scope"] != recall.arguments[0]:
            expected = f"only {written['scope']!r} to see {written['record_id']!r}"
            raise self._wrong(
                recall, record, version.calls, "a record that crossed to another scope", expected
            )
        # Sorted, since tags have no order.
        if sorted(record["scope"]) != sorted(written["scope"]) or not (
            self._mints_ids or record["record_id"] == written["record_id"]
        ):
            expected = f"this text in {written['record_id']!r} at {written['scope']!r}"
            raise self._wrong(
                recall, record, version.calls, "a text that came back in another record", expected
            )
        return identity_of(written)

    def _wrong(
        self, recall: TimedCall, record: Record, writes: list[TimedCall], about: str, expected: str
    ) -> WrongAnswer:
        recall.remark = f"gives {record['record_id']!r} with the text {record['text'][:40]!r}"
        self._show(writes, [recall])
        return WrongAnswer(about, Described(expected), record)

    def _fault(self, key: Identity, few: list[Access]) -> str:
        looks = [access for access in few if isinstance(access, Look)]
        last = max(looks, key=lambda look: look.start)
        if not any(look.was_found for look in looks):
            later = (each for each in self._accesses[key] if isinstance(each, Look) and each.start > last.end)
            return _HIDDEN if any(each.was_found and each.value == last.value for each in later) else _LOST
        others = [each for each in few if isinstance(each, Change) and each.value != last.value]
        if len(looks) > 1 or not others:
            return _UNORDERED
        return _UNDELETED if others[-1].value is None else _REVERTED

    def _explained(self, key: Identity, few: list[Access], faults: dict[Identity, str]) -> WrongAnswer:
        calls_of, name = self._accesses[key], repr(key[1])
        looks = [access for access in few if isinstance(access, Look)]
        for look in looks:
            verb = "gives" if look.was_found else "lacks"
            calls_of[look][0].remark = f"{verb} {name} with the text {look.value[:40]!r}"
        changes = [call for access in few if isinstance(access, Change) for call in calls_of[access]]
        recalls = [calls_of[look][0] for look in looks]
        self._show(changes, recalls)
        fault, alike = faults[key], list(faults.values()).count(faults[key])
        expected = {
            _LOST: f"{name} to be recalled",
            _HIDDEN: f"{name} in every recall that starts after its write has ended",
            _UNDELETED: f"{name} to stay deleted",
            _REVERTED: f"the newer version of {name}",
            _UNORDERED: f"each call to change or read {name} at one instant between its start and its end",
        }[fault]
        actual = "; ".join(f"a recall by {call.lane} {call.remark}" for call in recalls)
        actual += f" ({alike} records in all)" * (alike > 1)
        return WrongAnswer(
            fault + self._circumstance(changes, recalls), Described(expected), Described(actual)
        )

    def _circumstance(self, changes: list[TimedCall], recalls: list[TimedCall]) -> str:
        first, last = min(call.start for call in changes + recalls), max(call.start for call in recalls)
        return ", after a kill" * any(first < kill.start < last for kill in self._calls_of(KILL))

    def _show(self, changes: list[TimedCall], recalls: list[TimedCall]) -> None:
        """The likely culprits are the calls that overlap the last change, or else the recall."""
        suspects = [*sorted(changes, key=lambda call: -call.start), *recalls]
        raced = (call for call in suspects if any(overlap(call, other) for other in self._history))
        show(self._history, changes + recalls, beside=next(raced, None))
