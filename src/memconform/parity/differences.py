"""What a migration did to each row.

The queries that see a row are those at or below its scope. So a row is widened exactly when a query at its
new scope did not see it before, and lost exactly when a query at its old scope no longer does. A row that
moved sideways is both.
"""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any, Final, Literal, get_args

import msgspec

from memconform.parity.pairing import Pairing, grouped, pair
from memconform.parity.sides import Scope, Side, prefixes, sees

Kind = Literal["widened", "lost", "changed", "extra", "ambiguous"]
KINDS: Final[tuple[Kind, ...]] = get_args(Kind)


class Difference(msgspec.Struct, frozen=True, gc=False):
    """`source` and `line` locate the legacy row, or for an extra one, the migrated row."""

    kind: Kind
    record_id: str
    source: str | None
    line: int | None
    before: Scope | None  # None: nobody
    after: Scope | None
    query: Scope | None  # one that newly sees the row, or no longer does
    detail: str

    def to_json(self) -> dict[str, Any]:
        fields = msgspec.structs.asdict(self)
        for name in ("before", "after", "query"):
            fields[name] = None if fields[name] is None else [list(level) for level in fields[name]]
        return fields


def compare(before: Iterable[Side], after: Iterable[Side]) -> tuple[list[Difference], list[Side]]:
    """The differences, and the legacy rows with no partner. Linear, also where all rows share one id."""
    by_id = attrgetter("record_id")
    legacy, migrated = grouped(before, by_id), grouped(after, by_id)
    differences: list[Difference] = []
    unpaired: list[Side] = []
    for record_id, olds in legacy.items():
        news = migrated.pop(record_id, [])
        if len(olds) == len(news) == 1:
            differences += _of_pair(olds[0], news[0], set())
        else:
            pairing = pair(olds, news)
            differences += _of_namesakes(olds, news, pairing)
            unpaired += pairing.before
    for news in migrated.values():
        differences += (_extra(new, "no legacy row has this id") for new in news)
    return differences, unpaired


def _of_namesakes(olds: list[Side], news: list[Side], pairing: Pairing) -> Iterator[Difference]:
    # A stray is a surplus copy of a row, or its text written over a namesake's. It shows the row as well.
    strays = pairing.after + [new for old, new in pairing.pairs if old.digest != new.digest]
    stray_places = {(stray.digest, stray.scope) for stray in strays if not stray.hidden_from}
    for old, new in pairing.pairs:
        yield from _of_pair(old, new, stray_places)
    old_places = {(old.digest, old.scope) for old in olds}
    new_places = {(new.digest, new.scope) for new in news}
    for old in pairing.before:
        if old.scope is not None and not _shown(old.digest, old.scope, stray_places):
            merged = (old.digest, old.scope) in new_places
            cause = "it was merged with a row of the same id, scope and text" if merged else "it is gone"
            yield _difference("lost", old, None, old.scope, old.note or cause)
    owners = {old.digest: old for old in reversed(olds)}
    for stray in strays:
        queries = (query for query in _queries(stray) if not _shown(stray.digest, query, old_places))
        if stray.digest in owners and (query := next(queries, None)):
            cause = "its text is also served under the same id at another scope"
            yield _difference("widened", owners[stray.digest], stray.scope, query, cause)
    yield from (_extra(new, "the legacy rows with this id have other partners") for new in pairing.after)
    for old, new in pairing.guesses:
        basis = "equal text" if old.digest == new.digest else "order"
        cause = f"{len(olds):,} legacy and {len(news):,} migrated rows share this id; paired by {basis}"
        yield _difference("ambiguous", old, new.scope, None, cause)


def _of_pair(old: Side, new: Side, stray_places: set[tuple[bytes, Scope | None]]) -> Iterator[Difference]:
    if old.scope != new.scope or new.leaks_to or new.hidden_from:
        yield from _of_visibility(old, new, stray_places)
    if (old.digest != new.digest or old.layer != new.layer) and (old.scope, new.scope) != (None, None):
        causes = ["the text differs"] if old.digest != new.digest else []
        causes += [f"the layer was {old.layer}, and is {new.layer}"] if old.layer != new.layer else []
        yield _difference("changed", old, new.scope, None, "; ".join(causes))


def _of_visibility(
    old: Side, new: Side, stray_places: set[tuple[bytes, Scope | None]]
) -> Iterator[Difference]:
    if leak := next((query for query in _queries(new) if not sees(query, old.scope)), None):
        by_store = not sees(leak, new.scope)
        cause = "the store serves it outside its scope" if by_store else _move(old.scope, new.scope)
        yield _difference("widened", old, new.scope, leak, cause)
    if old.scope is None:
        return
    witness = old.scope or _outsider(new.scope)
    if not sees(witness, new.scope) and not _shown(old.digest, witness, stray_places):
        yield _difference("lost", old, new.scope, witness, _move(old.scope, new.scope))
    elif blind := next((query for query in new.hidden_from if sees(query, old.scope)), None):
        yield _difference("lost", old, new.scope, blind, new.note or "the store does not return it")


def _queries(new: Side) -> Iterator[Scope]:
    """Queries that see the row. Any other that does lies below one of them."""
    if new.scope == ():
        yield from _OUTSIDERS
    elif new.scope is not None and new.scope not in new.hidden_from:
        yield new.scope
    yield from new.leaks_to


# A scope with no levels is a prefix of every query. No other scope is seen by both of these.
_OUTSIDERS: Final[tuple[Scope, ...]] = ((("tenant", "anyone"),), (("tenant", "anyone-else"),))


def _outsider(scope: Scope | None) -> Scope:
    return _OUTSIDERS[sees(_OUTSIDERS[0], scope)]


def _shown(digest: bytes, query: Scope, places: set[tuple[bytes, Scope | None]]) -> bool:
    return any((digest, prefix) in places for prefix in prefixes(query))


def _move(before: Scope | None, after: Scope | None) -> str:
    if before is None:
        return "the legacy store served it to nobody"
    if after is None:
        return "the migrated row is served to nobody"
    if sees(before, after):
        return "it moved up"
    return "it moved down" if sees(after, before) else "it moved sideways"


def _difference(kind: Kind, old: Side, after: Scope | None, query: Scope | None, detail: str) -> Difference:
    return Difference(kind, old.record_id, old.source, old.line, old.scope, after, query, detail)


def _extra(new: Side, detail: str) -> Difference:
    return Difference("extra", new.record_id, new.source, new.line, None, new.scope, None, detail)
