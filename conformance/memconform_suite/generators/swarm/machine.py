"""The steps of one history."""

from collections import Counter
from random import Random
from typing import Any

from hypothesis import strategies as st

from memconform_suite.generators.races import plans
from memconform_suite.generators.swarm.settings import LONG, PAST_TTLS, Change, Reading, Swarm
from memconform_suite.generators.swarm.values import FIELDS, Values
from memconform_suite.store_model import history as ops
from memconform_suite.store_model.contents import Identity, identity_of
from memconform_suite.store_model.history import History, Operation, WrittenRecord

# A chunk or a page goes wrong when it is exactly full, or has one more.
_ROUND_SIZES = (100, 128, 200, 250, 256, 500, 512, 1000, 1024)
_WEIGHTS: dict[Change, float] = {"add": 2, "reopen": 0.4, "forget": 0.3, "expire": 0.5}


def histories(swarm: Swarm) -> st.SearchStrategy[History]:
    return plans(lambda chance: _Machine(chance, swarm).history())


class _Machine:
    def __init__(self, chance: Random, swarm: Swarm) -> None:
        self._chance, self._swarm, self._values = chance, swarm, Values(chance, swarm)
        self._operations: list[Operation] = []
        self._live: dict[Identity, WrittenRecord] = {}
        self._gone: list[WrittenRecord] = []
        self._asked: list[Operation] = []
        self._numbers = Counter[int]()
        self._first_number = 0
        self._were_large: set[Change] = set()
        self._sizes = chance.choice(((1,), (1, 1, 2, 3), (1, 2, 5, 12)))
        self._numbering = chance.choice(
            ("overall", "few", "some", *["in each scope"] * (6 if swarm.bulk else 2))
        )
        self._batch_has_one_scope = chance.random() < (0.2 if swarm.bulk else 0.4)
        self._readings: list[Reading] = self._some_of(swarm.readings) or [*swarm.readings[:1]]

    def history(self) -> History:
        """In phases, each with its own mix. Later ones mostly leave the records of earlier ones alone."""
        chance, steps = self._chance, self._chance.choice(self._swarm.steps)
        phases = 1 if self._swarm.bulk else chance.choice((1, 2, 3) if steps < LONG else (2, 3))
        for phase in range(phases):
            is_long = phase == phases - 1
            self._phase(steps if is_long else min(steps, 20), keeps_to_its_own=chance.random() < 0.7)
            if not is_long and self._readings and chance.random() < 0.3:
                self._operations.append(ops.Look())
        if "reopen" in self._swarm.changes and chance.random() < 0.5:
            self._operations.append(ops.Reopen())
        if "list" in self._swarm.readings:
            self._operations += map(ops.Listing, self._values.scopes[:6])
        return History(
            self._operations, look_after_each=steps < 5 and not self._swarm.bulk and chance.random() < 0.4
        )

    def _phase(self, steps: int, *, keeps_to_its_own: bool) -> None:
        chance = self._chance
        if keeps_to_its_own:
            self._live, self._gone, self._first_number = {}, [], self._first_number + 40
        changes: list[Change] = self._some_of(self._swarm.changes) or ["add"]
        weights = [_WEIGHTS.get(change, 1) * chance.choice((0.3, 1, 1, 3)) for change in changes]
        if steps >= LONG:  # long enough between reopenings for a log or a cache to fill
            weights = [
                weight / 8 if change == "reopen" else weight
                for change, weight in zip(changes, weights, strict=True)
            ]
        watched = chance.choice((0, 0.3, 1) if steps < LONG else (0.05, 0.2)) if self._readings else 0
        sequence = chance.choices(changes, weights, k=steps)
        if self._swarm.is_large:  # so that each comes at least once
            sequence += chance.sample(changes, len(changes))
        for change in sequence:
            is_first = not self._live
            self._step("add" if is_first else change, is_watched=chance.random() < watched)
            if is_first and self._swarm.bulk:
                self._read_in_each_way()
            if self._readings and chance.random() < min(0.3, 10 / steps):
                self._read_anything()

    def _some_of(self, choices: tuple[Any, ...]) -> list[Any]:
        share = 0.75 if self._swarm.is_large else 0.6
        return [each for each in choices if each in self._swarm.always or self._chance.random() < share]

    def _step(self, change: Change, *, is_watched: bool) -> None:
        """A watched step has the same reads before and after it, so that a stale cache shows."""
        operations, touched = self._change(change)
        reads = [self._read(each) for each in touched[:1] + touched[1:][-1:]] if is_watched else []
        self._operations += [*reads * (self._chance.random() < 0.7), *operations, *reads]

    def _change(self, change: Change) -> tuple[list[Operation], list[WrittenRecord]]:
        """The operations, and records that they bear on."""
        chance = self._chance
        match change:
            case "add":
                return self._publish(self._new(self._size(change)))
            case "rewrite":
                old = self._some_live(self._size(change))
                operations, new = self._publish(self._rewritten(old))
                return operations, [old[0], new[-1]]
            case "revive" if self._gone:
                gone = (
                    self._gone[-self._size(change) :]
                    if chance.random() < 0.5
                    else [chance.choice(self._gone)]
                )
                return self._publish(chance.choice((list, self._rewritten))(gone))
            case "stage" | "discard":
                records = (
                    self._new(self._size(change))
                    if chance.random() < 0.5
                    else self._rewritten(self._some_live(self._size(change)))
                )
                self._gone += records[:3]
                is_at_once = change == "discard" and chance.random() < 0.7
                return [ops.Write(records), *[ops.Discard()] * is_at_once], records
            case "settle":
                settle = (
                    ops.Discard if "discard" in self._swarm.changes and chance.random() < 0.3 else ops.Flush
                )
                return [settle(chance.choice((0, 0, 1, 2, 3, chance.randrange(999))))], self._gone[-1:]
            case "delete":
                return self._delete()
            case "forget":
                return self._forget()
            case "expire":
                ttl = chance.choice(PAST_TTLS)
                expired: list[WrittenRecord] = [
                    {**each, "ttl": ttl} for each in self._rewritten(self._some_live(self._size(change)))
                ]
                self._remove(expired)
                return [ops.Publish(expired), *[ops.Sweep()] * chance.randint(0, 1)], expired
            case "reopen":
                return [ops.Reopen()] * chance.choice((1, 1, 1, 2)), self._some_live(1)
        return [], []

    def _size(self, change: Change) -> int:
        """In a history with large batches, each kind of change has one."""
        chance, bulk = self._chance, self._swarm.bulk
        if not bulk or change in self._were_large:
            return chance.choice(self._sizes)
        self._were_large.add(change)
        fitting = [size for size in _ROUND_SIZES if size <= bulk]
        size = chance.choice(fitting[-3:] if change in ("add", "delete") else fitting)
        return size + chance.choice((0, 0, 1, 1, 7))

    def _new(self, size: int) -> list[WrittenRecord]:
        chance, scopes = self._chance, self._values.scopes
        places = chance.choices(range(len(scopes)), k=1 if self._batch_has_one_scope else size)
        return [self._values.record(scopes[at], self._number(at, size)) for at in (places * size)[:size]]

    def _number(self, scope: int, size: int) -> int:
        if self._numbering in ("few", "some"):  # so a batch may hold two versions of a record
            return self._first_number + self._chance.randrange(
                max(size, 3 if self._numbering == "few" else 30)
            )
        counter = scope if self._numbering == "in each scope" else -1
        self._numbers[counter] += 1
        return self._numbers[counter]

    def _some_live(self, size: int) -> list[WrittenRecord]:
        """The oldest, the newest, or any."""
        live = list(self._live.values())
        return self._chance.choice(
            (live[:size], live[-size:], self._chance.sample(live, min(size, len(live))))
        )

    def _rewritten(self, records: list[WrittenRecord]) -> list[WrittenRecord]:
        fields = self._chance.choice((FIELDS, ("text",), ("text",), (), (self._chance.choice(FIELDS),)))
        changed: list[Any] = [
            {**each, **{field: self._values.value(field) for field in fields}} for each in records
        ]
        return changed

    def _publish(self, records: list[WrittenRecord]) -> tuple[list[Operation], list[WrittenRecord]]:
        self._live |= {identity_of(each): each for each in records}
        return [ops.Publish(records)], records

    def _remove(self, records: list[WrittenRecord]) -> None:
        self._gone += [held for each in records if (held := self._live.pop(identity_of(each), None))]

    def _delete(self) -> tuple[list[Operation], list[WrittenRecord]]:
        chance, scope = self._chance, self._some_live(1)[0]["scope"]
        own = [each for each in self._live.values() if each["scope"] == scope]
        size = len(own) if chance.random() < 0.2 else self._size("delete")
        doomed = chance.choice((own[:size], own[-size:], chance.sample(own, min(size, len(own)))))
        ids = [each["record_id"] for each in doomed]
        if chance.random() < 0.2:  # one that is not there, or not any more
            ids.insert(chance.randint(0, len(ids)), self._values.name(chance.randrange(40)))
        ids = list(dict.fromkeys(ids))
        if not self._swarm.is_plain and chance.random() < 0.1:
            ids.append(chance.choice(ids))
        if chance.random() < 0.1:
            scope = chance.choice(self._values.scopes)
        self._remove([each for each in doomed if each["scope"] == scope])
        return [ops.Delete(scope, ids)], doomed

    def _forget(self) -> tuple[list[Operation], list[WrittenRecord]]:
        [record], bystander = self._some_live(1), self._some_live(1)
        scope = record["scope"][: self._chance.choice((None, None, -1))] or record["scope"]
        self._remove([each for each in self._live.values() if each["scope"][: len(scope)] == scope])
        return [ops.Forget(scope, by_last_tag=self._chance.random() < 0.3)], [record, *bystander]

    def _read_anything(self) -> None:
        chance = self._chance
        if self._asked and chance.random() < 0.4:
            self._operations.append(chance.choice(self._asked))
        elif known := (self._gone if chance.random() < 0.3 else list(self._live.values())):
            self._operations.append(self._read(chance.choice(known)))

    def _read_in_each_way(self) -> None:
        """From the narrowest scope and from the widest, since one of them sees the most under any design."""
        text, scopes = self._some_live(1)[0]["text"], self._values.scopes
        cue = max(text.split()[:5], key=len) if self._chance.random() < 0.5 else text
        for scope in (max(scopes, key=len), min(scopes, key=len)):
            self._operations += [
                self._read_from(ops.Search(scope, cue), each) for each in self._swarm.readings
            ]

    def _read(self, record: WrittenRecord) -> Operation:
        is_dear = len(self._live) > 100 and self._chance.random() < 0.6  # to read all that a scope holds
        reading = self._readings[0] if is_dear else self._chance.choice(self._readings)
        return self._read_from(self._search(record), reading)

    def _read_from(self, search: ops.Search, reading: Reading) -> Operation:
        chance = self._chance
        limit = chance.choice((None, None, None, 1, 2, 3, 10))
        read: Operation = ops.Recall(search.scope, search.cue, limit)
        match reading:
            case "list":
                read = ops.Listing(search.scope)
            case "filter":
                read = ops.Recall(search.scope, search.cue, limit, self._values.labels.condition())
            case "page":
                searches = [search, ops.Search(chance.choice(self._values.scopes), search.cue)][
                    : chance.choice((1, 1, 2))
                ]
                read = ops.Paging(searches, chance.choice((1, 2, 3, 10, 50)) + len(self._live) // 10)
        self._asked.append(read)
        return read

    def _search(self, record: WrittenRecord) -> ops.Search:
        """From the record's scope, from one above or below it, or from any; by its text, or a part of it."""
        chance, own, words = self._chance, record["scope"], record["text"].split()
        related = [each for each in self._values.scopes if each[: len(own)] == own[: len(each)]]
        scope = chance.choice((own, own, chance.choice(related), chance.choice(self._values.scopes)))
        is_part = len(words) > 1 and chance.random() < 0.15
        return ops.Search(scope, chance.choice(words) if is_part else record["text"])
