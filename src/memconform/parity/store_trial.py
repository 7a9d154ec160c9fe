"""Writing records to a scratch store, and finding out by recall who sees each of them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from memconform.parity.probes import Probes
from memconform.stores.source import RecallFaults, Scope, StoredRow
from memconform_suite.answers import Record
from memconform_suite.calling import Adapter, Refusal
from memconform_suite.failures import Crashed
from memconform_suite.store_model.visibility import sees

WRITE_BATCH = 50  # a store may embed each text, within the timeout of one call
# Room beyond the texts that equal the cue; the second is tried before a row is called lost.
_SPARE, _AMPLE = 5, 500


class _Identity(NamedTuple):
    """What parity compares of a record."""

    record_id: str
    scope: Scope
    text: str
    layer: str

    @classmethod
    def of(cls, record: Record) -> "_Identity":
        return cls(record["record_id"], tuple(map(tuple, record["scope"])), record["text"], record["layer"])  # type: ignore[arg-type]

    def as_row(self, note: str = "", served: RecallFaults | None = None, **others: Any) -> StoredRow:
        fields = {
            "id": self.record_id,
            "text": self.text,
            "layer": self.layer,
            "scope": list(map(list, self.scope)),
        }
        return StoredRow(None, None, fields | others, note=note, served=served)


def row_of_record(record: Record) -> StoredRow:
    return _Identity.of(record).as_row(**_others(record))


def _others(record: Record) -> dict[str, Any]:
    return {"salience": record["salience"], "origin": record["origin"] or None}


@dataclass
class _Written:
    """One distinct record, and what recall has shown of it."""

    record: Record
    identity: _Identity
    scope: Scope
    copies: int = 0
    altered: _Identity | None = None
    served_with: dict[str, Any] = field(default_factory=dict)  # a salience or origin that was not written
    note: str = ""
    leaks_to: dict[Scope, None] = field(default_factory=dict)
    hidden_from: list[Scope] = field(default_factory=list)

    def observed(self) -> StoredRow:
        served = RecallFaults(tuple(self.leaks_to), tuple(self.hidden_from))
        return (
            (self.altered or self.identity)
            ._replace(scope=self.scope)
            .as_row(self.note, served if any(served) else None, **_others(self.record) | self.served_with)
        )


class StoreTrial:
    def __init__(self, adapter: Adapter, records: list[Record]) -> None:
        self._adapter = adapter
        self.recalls = 0
        self._written: dict[_Identity, _Written] = {}
        self._unwritten: list[_Identity] = []
        for record in records:
            identity = _Identity.of(record)
            if identity.scope and all(len(level) == 2 for level in identity.scope):
                self._written.setdefault(identity, _Written(record, identity, identity.scope)).copies += 1
            else:
                self._unwritten.append(identity)  # no store takes it, and comparing scopes reports it
        self._by_text: dict[tuple[str, str], dict[Scope, _Written]] = {}
        self._by_identity: dict[tuple[str, Scope], _Written] = {}
        self._equal_texts: Counter[tuple[str, Scope]] = Counter()
        self._strangers: dict[_Identity, None] = {}

    def run(self) -> Iterator[StoredRow]:
        """Each record as the store serves it, then whatever else the store served."""
        written = list(self._written.values())
        stored = [
            item
            for start in range(0, len(written), WRITE_BATCH)
            for item in self._write(written[start : start + WRITE_BATCH])
        ]
        by_scope: dict[Scope, dict[str, list[_Written]]] = {}
        for item in stored:
            self._index(item)
            by_scope.setdefault(item.scope, {}).setdefault(item.record["text"], []).append(item)
        probes = Probes(by_scope)
        for scope, by_cue in by_scope.items():
            first, *others = by_cue.items()
            troubled = [query for query in probes.thorough(scope) if not self._holds(query, *first)]
            for query in dict.fromkeys(probes.brief(scope) + troubled):
                for cue, items in others:
                    self._holds(query, cue, items)
        for item in written:
            yield from [item.observed()] * item.copies
        yield from (identity.as_row() for identity in (*self._unwritten, *self._strangers))

    def _write(self, items: list[_Written]) -> list[_Written]:
        """Return the records that the store took. A refusal writes nothing, so halving finds its cause."""
        batch = self._adapter.attempt("write", [item.record for item in items])
        if not isinstance(batch, Refusal):
            if self._adapter.has("flush"):
                self._adapter.call("flush", batch)
            self._adapter.calls.clear()
            return items
        if len(items) > 1:
            return self._write(items[: len(items) // 2]) + self._write(items[len(items) // 2 :])
        items[0].hidden_from.append(items[0].scope)
        items[0].note = f"the store refused it: {batch.error_class}"
        return []

    def _index(self, item: _Written) -> None:
        identity = item.identity
        if replaced := self._by_identity.get((identity.record_id, item.scope)):
            replaced.note = "a later row with the same id and scope replaced it"
        self._by_identity[identity.record_id, item.scope] = item
        self._by_text.setdefault((identity.record_id, identity.text), {})[item.scope] = item
        self._equal_texts[identity.text, item.scope] += 1

    def _holds(self, query: Scope, cue: str, items: list[_Written]) -> bool:
        """Whether the store does right by these records, which share a scope and the cue as their text."""
        due = sum(self._equal_texts[items[0].identity.text, prefix] for prefix in _prefixes(query))
        must_see = sees("ancestors", query, items[0].scope)
        try:
            served, is_full = self._recall(query, cue, due + _SPARE)
        except Crashed:
            if must_see:
                raise
            return True  # a store may reject a made-up scope such as `*`, which leaks nothing
        if not must_see:
            return not any(id(item) in served for item in items)
        if is_full and not all(id(item) in served for item in items):
            served, _ = self._recall(query, cue, due + _AMPLE)
        missing = [item for item in items if id(item) not in served]
        for item in missing:
            item.hidden_from.append(query)
        return not missing

    def _recall(self, query: Scope, cue: str, limit: int) -> tuple[set[int], bool]:
        self.recalls += 1
        self._adapter.calls.clear()  # the log is for short examples
        answer = self._adapter.attempt("recall", [list(level) for level in query], cue, limit)
        records = [] if isinstance(answer, Refusal) else answer
        served = {id(self._account_for(record, query)) for record in records}
        return served, len(records) >= limit

    def _account_for(self, record: Record, query: Scope) -> _Written | None:
        """The record that this is. Its id and text tell first, since a store may relabel the scope."""
        served = _Identity.of(record)
        if places := self._by_text.get((served.record_id, served.text)):
            known = (scope for scope in (served.scope, *reversed(_prefixes(query))) if scope in places)
            item = places[next(chain(known, places))]
        elif same_identity := self._by_identity.get((served.record_id, served.scope)):
            item = same_identity
        else:
            self._strangers[served] = None
            return None
        if (served.text, served.layer) != (item.identity.text, item.identity.layer):
            item.altered = served
        for name, value in _others(record).items():
            if name in self._adapter.traits.fields and value != _others(item.record)[name]:
                item.served_with[name] = value
        if not sees("ancestors", query, item.scope):
            item.leaks_to[query] = None
        return item


def _prefixes(scope: Scope) -> list[Scope]:
    return [scope[:depth] for depth in range(len(scope) + 1)]
