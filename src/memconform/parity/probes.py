"""Where a store is asked for a row: from scopes that must see it, and from those that might by mistake."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from typing import Any, TypeVar

from xxhash import xxh3_64_intdigest

from memconform.parity.values import id_of
from memconform.stores.source import Query, Scope

_OTHER = "memconform-probe"
_UNUSED_NUMBER, _UNUSED_ID = 2_147_483_629, "6d656d63-6f6e-466f-826d-70726f626521"
_TWINS = 3  # lookalikes that search for one owner's row; a careless match shows with the first
_NEARBY = 20  # owners on each side in sorted order, among whom a prefix is sought
_OWNERS_TRIED = 100  # for one who must not see a row; a shared row has none
_PROBED_WHOLE = 20  # scopes of each depth
_LEVELS_PROBED = 4  # of the others

_Row = TypeVar("_Row")


class Probes:
    def __init__(self, scopes: Iterable[Scope]) -> None:
        self._ordered = sorted(set(scopes))
        self._position = {scope: position for position, scope in enumerate(self._ordered)}
        self._patterns = [scope for scope in self._ordered if scope and scope[0][1] in ("*", "%")][:1]
        self._twins: dict[str, list[Scope]] = {}
        self._turns: dict[Scope, int] = {}  # among the scopes of its depth
        of_depth: defaultdict[int, Iterator[int]] = defaultdict(count)
        for scope in self._ordered:
            self._turns[scope] = next(of_depth[len(scope)])
            self._twins.setdefault(_squashed(scope), []).append(scope)

    def brief(self, scope: Scope) -> list[Scope]:
        """For every row: its own scope, its parent and another tenant."""
        return _distinct([scope, scope[:-1], ((scope[0][0], _OTHER),)])

    def thorough(self, scope: Scope) -> list[Scope]:
        """List the scopes to ask for one row of each scope. The data's own scopes come first."""
        position, depths = self._position[scope], self._probed_depths(scope)
        return _distinct(
            [
                scope,
                *(scope[:depth] for depth in reversed(depths)),
                *self._ordered[max(position - 1, 0) : position + 2],
                *self._twins[_squashed(scope)][: _TWINS + 1],
                (*scope, (_OTHER, _OTHER)),
                *self.brief(scope),
                *_lookalikes(scope, depths),
            ]
        )

    def confusable(self, scope: Scope) -> list[Scope]:
        """The data's other owners that a prefix, a pattern or a folded case would take for this one."""
        at, squashed = self._position.get(scope, 0), _squashed(scope)
        nearby = self._ordered[max(at - _NEARBY, 0) : at + _NEARBY]
        shorter = [
            other for other in nearby if other[:1] != scope[:1] and squashed.startswith(_squashed(other))
        ]
        found = _distinct([*self._twins.get(squashed, ()), *shorter, *self._patterns])
        return [other for other in found if other != scope][:_TWINS]

    def _probed_depths(self, scope: Scope) -> Sequence[int]:
        """Deep scopes take turns with their inner levels, or the work would be the square of the depth."""
        turn, inner = self._turns[scope], len(scope) - _LEVELS_PROBED + 1
        if inner <= 1 or turn < _PROBED_WHOLE:
            return range(len(scope))
        return [0, 1, 2 + turn % inner, len(scope) - 1]


def lookalike_searches(
    askers: Mapping[Scope, _Row], sought: Mapping[Scope, _Row]
) -> Iterator[tuple[_Row, _Row]]:
    """Each owner's row is sought by the owners that a careless match would take for its own."""
    probes = Probes(filter(None, askers))
    for scope, row in sought.items():
        yield from ((askers[lookalike], row) for lookalike in (probes.confusable(scope) if scope else ()))


def strangers_searches(
    askers: Sequence[_Row], sought: Iterable[tuple[int, _Row]], sees: Callable[[_Row, _Row], bool]
) -> Iterator[tuple[_Row, _Row]]:
    """Each row is sought by one owner who must not see it, as a leak of one row shows only for its own text.

    The row's number before chooses the owner, so that a snapshot makes the same searches.
    """
    for number, row in sought:
        first = xxh3_64_intdigest(str(number).encode())
        in_turn = (askers[(first + turn) % len(askers)] for turn in range(min(len(askers), _OWNERS_TRIED)))
        yield from ((asker, row) for asker in islice((each for each in in_turn if not sees(each, row)), 1))


def without_rows(query: Query) -> dict[str, Query]:
    """Queries near this one that may have no row of their own: a new owner's, and the level above."""
    ids, queries = [id for _, id in query.scope], dict[str, Query]()
    if not ids or len(set(ids)) < len(ids):
        return queries
    # The new id has the old one's type, as a filter may refuse another.
    is_number = ids[0].isdigit()
    new = str(_UNUSED_NUMBER) if is_number else _UNUSED_ID

    def renamed(id: Any) -> Any:
        return id if id_of(id) != ids[0] else new if isinstance(id, str) else _UNUSED_NUMBER

    fields = {name: renamed(id) for name, id in query.fields.items()}
    scope = ((query.scope[0][0], new), *query.scope[1:])
    queries["an owner without rows"] = Query(scope, fields, tuple(map(renamed, query.namespace)))
    if len(ids) > 1 and (ids[-1] not in query.namespace or query.namespace[-1] == ids[-1]):
        fields = {name: id for name, id in query.fields.items() if id_of(id) != ids[-1]}
        above = tuple(id for id in query.namespace if id != ids[-1])
        queries["the level above an owner"] = Query(query.scope[:-1], fields, above)
    return queries


def _lookalikes(scope: Scope, depths: Iterable[int]) -> Iterator[Scope]:
    """One level changed in the ways that fool prefix matches, patterns, trimming and case folding."""
    for depth in depths:
        kind, id = scope[depth]
        ids = (_OTHER, id + "2", id[:-1], id + " ", id.strip(), id.swapcase(), "*", "%", "_" + id[1:])
        for level in (*((kind, other) for other in ids if other.strip()), (_OTHER, id)):
            yield (*scope[:depth], level, *scope[depth + 1 :])


def _squashed(scope: Scope) -> str:
    return "".join(filter(str.isalnum, "".join(id for _, id in scope))).casefold()


def _distinct(scopes: list[Scope]) -> list[Scope]:
    return [scope for scope in dict.fromkeys(scopes) if scope]
