"""Cases are written once, for any store. Here their values become ones that this store takes."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import Any

from memconform_suite.answers import Record, Scope, as_held
from memconform_suite.store_model.conditions import LIST_KEY, SCALAR_KEYS
from memconform_suite.store_model.contents import SHORT_TTL, Identity, identity
from memconform_suite.store_model.latitude import has_long_integer
from memconform_suite.store_model.visibility import sees
from memconform_suite.traits import Traits

_Levels = tuple[tuple[str, ...], ...]


_THREE_DAYS = 3 * 24 * 3600  # further from now than a clock in days may be off


def with_kept_fields(record: Record, traits: Traits, *, long_integers: bool) -> Record:
    """The record with the fields, the metadata and the expiry that the store can be asked to keep."""
    given: Any = record
    fitted = as_held(record, traits)
    metadata = {
        key: value
        for key, value in (given.get("metadata") or {}).items()
        if traits.metadata or (traits.filters and _is_filtered_by(key, value, traits))
        if long_integers or not has_long_integer(value)
    }
    fitted.pop("metadata", None)
    if metadata:
        fitted["metadata"] = metadata
    if (ttl := given.get("ttl")) is not None and traits.expires != "never":
        in_days = min(ttl, -_THREE_DAYS) if ttl <= SHORT_TTL else max(ttl, _THREE_DAYS)
        fitted["ttl"] = in_days if traits.expires == "days" else ttl
    kept: Record = fitted
    return kept


def _is_filtered_by(key: str, value: Any, traits: Traits) -> bool:
    if key == LIST_KEY:
        return "contains" in traits.filters and bool(value)
    return key in SCALAR_KEYS and isinstance(value, str | int | float)


def _spellings(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{number}" for number in count(2))


class Scopes:
    """The scopes of one example. Ids stay as they are, so that scopes that looked alike still do."""

    def __init__(self, traits: Traits) -> None:
        self._visibility, self._kinds = traits.visibility, traits.kinds
        self._trims = traits.trims == "whitespace"
        self._fitted: dict[_Levels, _Levels] = {}
        self._taken: set[_Levels] = set()
        self._orders: dict[_Levels, Scope] = {}

    def fit(self, scope: Scope) -> Scope:
        """The scope in the declared kinds. One that fits already is unchanged."""
        if self._trims:
            scope = [[part.strip() for part in level] for level in scope]
        if self._kinds is not None:
            scope = [list(level) for level in self._in_kinds(tuple(map(tuple, scope)), self._kinds)]
            if self._visibility == "exact":
                scope += [[kind, "main"] for kind in self._kinds[len(scope) :]]
        return self.in_known_order(scope)

    def in_known_order(self, scope: Scope) -> Scope:
        """Tags have no order, so each set of them keeps the order in which it was first met."""
        if self._visibility != "tags":
            return scope
        return self._orders.setdefault(tuple(sorted(map(tuple, scope))), scope)

    def sees(self, query: Scope, stored_at: Scope) -> bool:
        return sees(self._visibility, self.fit(query), self.fit(stored_at))

    def widest(self, scopes: Sequence[Scope]) -> Scope:
        """The first of these that sees the most of them."""
        return max(scopes, key=lambda query: sum(self.sees(query, scope) for scope in scopes))

    def seen_from(self, query: Scope, *choices: Scope) -> Scope:
        """The first choice that the query sees, or else its own scope."""
        return next((scope for scope in choices if self.sees(query, scope)), query)

    def hidden_from(self, query: Scope, *choices: Scope) -> Scope:
        """The first choice that the query does not see. The last must be one under every model."""
        return next((scope for scope in choices if not self.sees(query, scope)), choices[-1])

    def onlookers(self, scope: Scope) -> list[Scope]:
        """Other scopes that see this one. Under `exact` there are none, so these are the nearest misses."""
        scope = self.fit(scope)
        others = [[*scope, ["thread", "t1"]]] if self._visibility in ("ancestors", "exact") else []
        if self._visibility != "ancestors":
            others += [scope[:-1], scope[:1]]
        if self._visibility == "tags":
            for level in scope[:2] + scope[-1:]:
                others += [[level], [each for each in scope if each != level]]
        others = [self.fit(other) for other in others if other]
        return [other for at, other in enumerate(others) if other != scope and other not in others[:at]]

    def _in_kinds(self, scope: _Levels, kinds: tuple[str, ...]) -> _Levels:
        if not scope or not kinds:
            return ()
        if scope not in self._fitted:
            self._fitted[scope] = scope if self._has_kinds(scope, kinds) else self._renamed(scope, kinds)
            self._taken.add(self._fitted[scope])
        return self._fitted[scope]

    def _has_kinds(self, scope: _Levels, kinds: tuple[str, ...]) -> bool:
        used = [kind for kind, _ in scope]
        allowed = [kind for kind in kinds if kind in used] if self._visibility == "tags" else kinds
        return used == list(allowed[: len(used)])

    def _renamed(self, scope: _Levels, kinds: tuple[str, ...]) -> _Levels:
        """The last level goes below its fitted parent, or beside it if no kind is left."""
        parent = self._in_kinds(scope[:-1], kinds)
        left = kinds[kinds.index(parent[-1][0]) + 1 :] if parent else kinds
        if not left:
            parent, left = parent[:-1], kinds[-1:]
        usable = left if self._visibility == "tags" else left[:1]
        choices = ((*parent, (kind, id)) for id in _spellings(scope[-1][1]) for kind in usable)
        return next(choice for choice in choices if choice not in self._taken)


class Ids:
    """The ids of one example. None is written again unless the store promises what then happens."""

    def __init__(self, traits: Traits) -> None:
        self._traits, self._rewrites = traits, "rewrites" in traits.promises
        self._held_as: dict[Identity, str] = {}
        self._newest: dict[str, str] = {}  # in whichever scope
        self._taken: set[Identity] = set()
        self._spellings: dict[Identity, Iterator[str]] = {}  # so that a long churn does not start each again

    def for_writing(self, scope: Scope, record_id: str) -> str:
        if self._traits.ids == "minted":
            return record_id
        if self._rewrites and identity(scope, record_id) in self._held_as:
            return self._held_as[identity(scope, record_id)]
        later = self._spellings.setdefault(self._key(scope, record_id), _spellings(record_id))
        free = next(id for id in chain([record_id], later) if self._key(scope, id) not in self._taken)
        self.note(scope, record_id, held_as=free)
        return free

    def note(self, scope: Scope, record_id: str, *, held_as: str) -> None:
        self._held_as[identity(scope, record_id)] = self._newest[record_id] = held_as
        self._taken.add(self._key(scope, held_as))

    def for_deleting(self, scope: Scope, record_ids: list[str]) -> list[str]:
        """An id that only another scope has still names that scope's record, which must stay."""
        if self._traits.ids == "minted":  # an id of our own making could be malformed
            record_ids = [id for id in record_ids if id in self._newest]
        return [self._held_as.get(identity(scope, id), self._newest.get(id, id)) for id in record_ids]

    def release(self, scope: Scope, held_as: str) -> None:
        if not self._rewrites:
            self._taken.discard(self._key(scope, held_as))

    def _key(self, scope: Scope, record_id: str) -> Identity:
        return identity(scope if self._traits.ids == "scoped" else [], record_id)
