"""The differences of one row, once it is known which row it became."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain
from typing import Any

from memconform.admission import UNIDENTIFIED
from memconform.parity.audience import Audience
from memconform.parity.causes import Cause
from memconform.parity.causes.owners import Absences, OwnerChanges
from memconform.parity.causes.values import field_cause, text_cause
from memconform.parity.differences import Difference, Kind
from memconform.parity.flat_rows import FlatRow, Served
from memconform.parity.keys import AFTER, BEFORE, Keys
from memconform.parity.levels import with_parts
from memconform.parity.values import id_of, sealed_length
from memconform.parity.vectors import Vectors
from memconform.stores.source import Scope

TEXT, VECTOR, OWNER = "text", "vector", "owner"  # as a difference's `field`, whatever the store calls them


class RowJudge:
    def __init__(
        self,
        keys: Keys,
        audience: Audience,
        owners: Callable[[], OwnerChanges],  # these two cost much, and most checks need neither
        absences: Callable[[], Absences],
        vectors: Vectors,
        *,
        show_values: bool,
    ) -> None:
        self._keys, self._mapping, self._audience = keys, keys.mapping, audience
        self._owners, self._absences, self._vectors = owners, absences, vectors
        self._show_values = show_values

    def of_pair(self, old: FlatRow, new: FlatRow, copies: Collection[Scope]) -> Iterator[Difference]:
        """`copies` are other places that serve this row's id with its text."""
        was, now = self._keys.served_at(BEFORE, old), self._keys.served_at(AFTER, new)
        if was is None and now is None:
            return
        yield from self._of_audience(old, new, was, now, copies)
        one, other = old.fields.get(self._mapping.before.text), new.fields.get(self._mapping.after.text)
        has_same_text = self._keys.text_of(one) == self._keys.text_of(other)
        if not has_same_text:
            cause = text_cause(one, other, self._mapping.seal)
            yield self.difference("changed", old, now, None, cause, TEXT, (one, other))
        olds, news = (
            with_parts(row.fields, side.layout)
            for row, side in zip((old, new), self._keys.sides, strict=True)
        )
        for pair in self._mapping.fields:
            if pair.hides and was is None:
                continue
            one, other = olds.get(pair.before or ""), news.get(pair.after or "")
            if (one is not None or other is not None) and (found := field_cause(pair, one, other)):
                yield self.difference("changed", old, now, None, found, pair.name, (one, other))
        if (
            was is not None
            and now is not None
            and (found := self._vectors.cause(old, new, has_same_text=has_same_text))
        ):
            is_lost = found.code in ("vector-absent", "vector-malformed")
            yield self.difference(
                "lost" if is_lost else "changed", old, now, was if is_lost else None, found, VECTOR
            )

    def of_absent(self, old: FlatRow, copies: Collection[Scope]) -> Iterator[Difference]:
        was = self._keys.served_at(BEFORE, old)
        if was is not None and not any(self._audience.after.sees(was, copy) for copy in copies):
            cause = Cause("excluded", old.note) if old.note else self._absences().cause(was)
            yield self.difference("lost", old, None, was, cause)

    def extra(self, new: FlatRow, cause: Cause) -> Difference:
        id = id_of(new.fields.get(self._mapping.after.shared_id or self._mapping.after.own_id or ""))
        now, layer = self._keys.served_at(AFTER, new), id_of(new.fields.get("layer"))
        values = self._shown((None, new.fields.get(self._mapping.after.text)))
        return Difference(
            "extra",
            id or UNIDENTIFIED,
            new.source,
            new.line,
            None,
            now,
            None,
            cause.phrase,
            cause.code,
            None,
            layer,
            values,
        )

    def of_copy(self, old: FlatRow, new: FlatRow, earlier: Collection[Scope]) -> Iterator[Difference]:
        """`new` has the text of `old`, and is not its partner. That text was served at `earlier`."""
        now, before = self._keys.served_at(AFTER, new), self._audience.before
        if now in earlier and not new.served:
            return
        served = new.served or Served()
        queries = chain(self._audience.gaining(None, now), served.leaks_to)
        for query in queries:
            if query not in served.hidden_from and not any(before.sees(query, scope) for scope in earlier):
                cause = (
                    Cause("copied-to-owner", "its text is also served to another owner")
                    if earlier
                    else _revived(old)
                )
                yield self.difference("widened", old, now, query, cause)
                return

    def difference(
        self,
        kind: Kind,
        old: FlatRow,
        now: Scope | None,
        query: Scope | None,
        cause: Cause,
        field: str | None = None,
        values: tuple[Any, Any] | None = None,
    ) -> Difference:
        was, layer = self._keys.served_at(BEFORE, old), id_of(old.fields.get("layer"))
        values = self._shown(values or (old.fields.get(self._mapping.before.text), None))
        return Difference(
            kind,
            self.id_of(old),
            old.source,
            old.line,
            was,
            now,
            query,
            cause.phrase,
            cause.code,
            field,
            layer,
            values,
        )

    def id_of(self, old: FlatRow) -> str:
        return id_of(old.fields.get(self._mapping.before.own_id or "")) or UNIDENTIFIED

    def _shown(self, values: tuple[Any, Any]) -> tuple[Any, Any] | None:
        one, other = values
        is_sealed = isinstance(one, str) and sealed_length(one) is not None
        return (
            ("(a snapshot holds only its digest)" if is_sealed else one, other) if self._show_values else None
        )

    def _of_audience(
        self, old: FlatRow, new: FlatRow, was: Scope | None, now: Scope | None, copies: Collection[Scope]
    ) -> Iterator[Difference]:
        audience, served = self._audience, new.served or Served()
        gained = next(
            (query for query in audience.gaining(was, now) if query not in served.hidden_from), None
        )
        losing = (
            q for q in audience.losing(was, now) if not any(audience.after.sees(q, at) for at in copies)
        )
        lost = next(losing, None)
        if gained is not None:
            yield self.difference("widened", old, now, gained, self._move(old, new, was, now))
        elif leak := next((query for query in served.leaks_to if not audience.before.sees(query, was)), None):
            yield self.difference(
                "widened", old, now, leak, Cause("store-leaks", "the store serves it outside its scope")
            )
        if lost is not None:
            yield self.difference("lost", old, now, lost, self._move(old, new, was, now))
        elif blind := next((query for query in served.hidden_from if audience.before.sees(query, was)), None):
            cause = (
                Cause("excluded", new.note)
                if new.note
                else Cause("not-found", "the store does not return it")
            )
            yield self.difference("lost", old, now, blind, cause)
        if gained is None and lost is None and not copies and not audience.keeps_owner(was, now):
            # No query of those that count can tell, but the row has another owner all the same.
            kind: Kind = "lost" if now is None else "widened" if was is None else "changed"
            yield self.difference(kind, old, now, None, self._move(old, new, was, now), OWNER)

    def _move(self, old: FlatRow, new: FlatRow, was: Scope | None, now: Scope | None) -> Cause:
        if was is None:
            return _revived(old)
        if now is None:
            return Cause(
                "hidden", f"it is now {new.hidden}" if new.hidden else "the migrated row is served to nobody"
            )
        if self._audience.keeps_owner(was, now):
            models = self._audience.before.visibility, self._audience.after.visibility
            if len(was) == len(now):
                return Cause(
                    "other-model",
                    "its owner is the same, but the store's model was `{}` and is `{}`".format(*models),
                )
        return self._owners().cause(was, now)


def _revived(old: FlatRow) -> Cause:
    return Cause(
        "revived",
        f"it was {old.hidden}, and is served again" if old.hidden else "the legacy store served it to nobody",
    )
