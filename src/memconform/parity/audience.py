"""Which queries gain or lose a row, under each side's own model.

The queries are the shapes of owner that occur in the data, or those that the user lists, filled with the
data's ids. If some rows have a user, and others a user and an agent, then each user asks alone and with
each of their agents.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from memconform.parity.scopes import kinds_of
from memconform.stores.source import Scope
from memconform_suite.store_model.visibility import Visibility, sees

# Under `ancestors`, every query sees a row that has no level. No other row is seen by both of these.
_OUTSIDERS: tuple[Scope, ...] = ((("tenant", "anyone"),), (("tenant", "anyone-else"),))


@dataclass(frozen=True)
class VisibilityModel:
    visibility: Visibility
    order: tuple[str, ...] = ()  # of the kinds, where the store fixes it
    filters: frozenset[str] = frozenset()  # kinds that are tags, whatever the visibility

    def sees(self, query: Scope, scope: Scope | None) -> bool:
        if scope is None:
            return False
        if self.filters:
            if not sees("tags", [level for level in query if level[0] in self.filters], scope):
                return False
            query, scope = (tuple(x for x in levels if x[0] not in self.filters) for levels in (query, scope))
        if self.order and len(query) > 1:
            query = tuple(sorted(query, key=lambda level: (*self.order, level[0]).index(level[0])))
        return sees(self.visibility, query, scope)


def _shapes_of(scopes: Iterable[Scope]) -> set[frozenset[str]]:
    return set(map(frozenset, set(map(kinds_of, scopes))))


def _two_roots(scopes: Iterable[Scope]) -> list[Scope]:
    roots = (scope[:1] for scope in scopes if scope)
    first = list(islice(roots, 1))
    return [*first, *islice((root for root in roots if root not in first), 1)]


class Audience:
    def __init__(
        self,
        models: tuple[VisibilityModel, VisibilityModel],
        scopes: tuple[Collection[Scope], Collection[Scope]],
        listed: Iterable[Iterable[str]] = (),
        may_be_new: Callable[[str], bool] = lambda kind: True,
    ) -> None:
        self.before, self.after = models
        self._two_roots = _two_roots(scopes[0])
        self._scopes, self.may_be_new = scopes, may_be_new
        old, new = map(_shapes_of, scopes)
        self._staying: dict[tuple[str, ...], bool] = {}
        self.old_kinds, self.new_kinds = frozenset[str]().union(*old), frozenset[str]().union(*new)
        if self.before.visibility != "ancestors":
            # Nobody could ask for a level that was not there, so such a query neither gains nor loses.
            new = {shape for shape in new if shape <= self.old_kinds}
        shapes = {frozenset(shape) for shape in listed} or old | new
        self.shapes = sorted(shapes, key=lambda shape: (-len(shape), sorted(shape)))

    def is_unchanged(self, old: Scope, new: Scope) -> bool:
        if old != new or "ancestors" in (self.before.visibility, self.after.visibility):
            return self._is_unchanged(old, new)
        # These models ask only with the row's own levels, so all that stay are alike if their kinds are.
        if (found := self._staying.get(kinds := kinds_of(old))) is None:
            found = self._is_unchanged(old, new)
            if len(set(kinds)) == len(kinds):
                self._staying[kinds] = found
        return found

    def _is_unchanged(self, old: Scope, new: Scope) -> bool:
        changes = chain(self.gaining(old, new), self.losing(old, new))
        return self.keeps_owner(old, new) and next(changes, None) is None

    def keeps_owner(self, old: Scope | None, new: Scope | None) -> bool:
        """Levels of a kind that no row had before take nothing from it, if that kind may be new."""
        if old is None or new is None:
            return old is new
        return set(old) == {
            level for level in new if level[0] in self.old_kinds or not self.may_be_new(level[0])
        }

    def gaining(self, old: Scope | None, new: Scope | None) -> Iterator[Scope]:
        if old == new and self.models_agree:
            return iter(())
        seeing = self.seeing(new, self.after, self.before)
        if (
            old
            and new is not None
            and old[0][0] not in self.new_kinds
            and self.after.visibility != "ancestors"
        ):
            # With the level gone, no application can ask for it, and its other owners are served the row too.
            seeing = chain(seeing, (root for root in self._two_roots if root[0][0] == old[0][0]))
        return (query for query in seeing if not self.before.sees(query, old))

    def losing(self, old: Scope | None, new: Scope | None) -> Iterator[Scope]:
        if old == new and self.models_agree:
            return iter(())
        return (
            query for query in self.seeing(old, self.before, self.after) if not self.after.sees(query, new)
        )

    def seeing(self, scope: Scope | None, model: VisibilityModel, other: VisibilityModel) -> Iterator[Scope]:
        """Queries that see a row. If the other side hides it from any query, one such is among them."""
        if scope is None:
            return
        if not scope:  # only for such a row is the query without an owner asked
            yield from _OUTSIDERS if model.visibility == "ancestors" else [()]
            return
        yield from (query for query in self._queries_within(scope) if model.sees(query, scope))
        if model.visibility == "ancestors" and (
            other.visibility != "ancestors" or frozenset(kinds_of(scope)) not in self.shapes
        ):
            yield from self._below.get(scope, ())

    @cached_property
    def models_agree(self) -> bool:
        return self.before == self.after or self.before.visibility == self.after.visibility == "tags"

    def _queries_within(self, scope: Scope) -> Iterator[Scope]:
        kinds = set(kinds_of(scope))
        for shape in self.shapes:
            if shape and shape <= kinds:
                yield tuple(level for level in scope if level[0] in shape)

    @cached_property
    def _below(self) -> dict[Scope, list[Scope]]:
        below: dict[Scope, list[Scope]] = {}
        for query in dict.fromkeys(
            query for scope in chain(*self._scopes) for query in self._queries_within(scope)
        ):
            for depth in range(1, len(query)):
                below.setdefault(query[:depth], []).append(query)
        return below
