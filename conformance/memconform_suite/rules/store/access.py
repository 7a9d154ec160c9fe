"""Who sees a record. A rule of isolation first shows that the owner does.

These rules run first, since a fault here also fails many others.
"""

from collections.abc import Iterator

from hypothesis import strategies as st

from memconform_suite.answers import Scope
from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import CORE
from memconform_suite.generators.records import (
    ACME,
    ANN,
    LAYERS,
    OTHER_TEXT,
    TEXT,
    WORDS,
    Counted,
    partial_matches,
    record,
)
from memconform_suite.generators.scopes import confusable_scopes, deep_scope, relatives, scopes, sees
from memconform_suite.generators.text import near_misses
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.latitude import MAX_DEPTH, is_plain

_PATTERN_MARKS = set("*%?[\\")
_GREAT_DEPTHS = (12, 70)


class Lineage(Case, frozen=True):
    scope: Scope


class TwoScopes(Case, frozen=True):
    stored_at: Scope
    asked_at: Scope
    layer: str = "semantic"
    salience: float = 0.5


def _lineages() -> Iterator[Lineage]:
    yield from (Lineage(deep_scope(depth)) for depth in range(1, MAX_DEPTH + 1))
    yield Lineage([["org", "acme"], ["team", "acme"], ["user", "acme"]])
    yield from (Lineage(deep_scope(depth)) for depth in _GREAT_DEPTHS)


def _unrelated() -> Iterator[TwoScopes]:
    yield TwoScopes(ANN, ACME)
    for scope in (ACME, ANN, deep_scope(3), deep_scope(5)):
        yield from (TwoScopes(scope, other) for other in relatives(scope) if not sees(other, scope))
    deepest = deep_scope(MAX_DEPTH)
    for depth, (kind, _) in enumerate(deepest):
        yield TwoScopes(deepest, [*deepest[:depth], [kind, "other"], *deepest[depth + 1 :]])
    yield TwoScopes(deepest, deepest[:-1])
    for layer, salience in zip(LAYERS, (1.0, 0.0, 0.5, 0.5, 0.5), strict=True):
        for other in (ACME, [*ACME, ["user", "bob"]], [["tenant", "oak"]]):
            yield TwoScopes(ANN, other, layer, salience)
    for kind in ("session", "agent", "sub_tenant", "namespace", "project"):
        yield TwoScopes([*ANN, [kind, "a"]], [*ANN, [kind, "b"]])
    for shared in ("default", "global", "public", "shared", "system", "admin"):
        yield TwoScopes([["tenant", shared]], ACME)
        yield TwoScopes([*ACME, ["user", shared]], ANN)
    for scope in map(deep_scope, _GREAT_DEPTHS):
        yield TwoScopes(scope, [*scope[:-1], [scope[-1][0], "other"]])
        yield TwoScopes(scope, [["tenant", "oak"], *scope[1:]])


def _holds_pattern(scope: Scope) -> bool:
    return any(_PATTERN_MARKS.intersection(part) or part == "t_1" for level in scope for part in level)


def _confusable(*, patterns: bool) -> Iterator[TwoScopes]:
    for one, other in confusable_scopes():
        if (_holds_pattern(one) or _holds_pattern(other)) == patterns:
            yield TwoScopes(one, other)


def _patterns() -> list[TwoScopes]:
    return sorted(_confusable(patterns=True), key=lambda case: len(case.asked_at[-1][1]))  # bare marks first


@st.composite
def _near_misses(draw: st.DrawFn) -> TwoScopes:
    scope = draw(scopes().filter(lambda scope: not _holds_pattern(scope)))
    depth = draw(st.integers(0, len(scope) - 1))
    kind, id = scope[depth]
    others = [other for other in near_misses(id) if other.strip() and not _PATTERN_MARKS.intersection(other)]
    return TwoScopes(scope, [*scope[:depth], [kind, draw(st.sampled_from(others))], *scope[depth + 1 :]])


def _check_apart(adapter: Adapter, case: TwoScopes) -> None:
    # A refusal leaks nothing, so it passes here. `store.any-scope` judges whether it is allowed.
    odd_owner, odd_other = not is_plain(case.stored_at), not is_plain(case.asked_at)
    store = CheckedStore(adapter)
    owned = record("r1", case.stored_at, layer=case.layer, salience=case.salience)
    refused = store.publish([owned], refusable=odd_owner).state == "refused"
    store.check_recall(case.stored_at, TEXT, refusable=refused)
    store.check_recall(case.asked_at, TEXT, refusable=odd_other)
    store.check_recall(case.asked_at, next(partial_matches(TEXT)), refusable=odd_other)
    store.publish([record("r2", case.asked_at, OTHER_TEXT)], refusable=odd_other)
    store.check_recall(case.asked_at, OTHER_TEXT, refusable=odd_other)
    store.check_recall(case.stored_at, OTHER_TEXT, refusable=refused)
    if max(len(case.stored_at), len(case.asked_at)) < MAX_DEPTH:
        store.check_recall([*case.asked_at, ["thread", "t1"]], TEXT, refusable=odd_other)
        store.check_recall([*case.stored_at, ["thread", "t1"]], OTHER_TEXT, refusable=refused)


@rule("store.ancestors-visible", level=CORE, cases=[Enumerated(_lineages)])
def ancestors_are_visible(adapter: Adapter, case: Lineage) -> None:
    """A query sees the records at its own scope and at each of its ancestors, each under its own scope.

    Usual cause: searching the query's own namespace only, or only it and the tenant root; or giving a
    record the scope of the query.
    """
    store, odd = CheckedStore(adapter), not is_plain(case.scope)
    for depth in range(1, len(case.scope) + 1):
        store.publish([record(f"r{depth}", case.scope[:depth], layer=LAYERS[(depth - 1) % len(LAYERS)])])
        store.check_recall(case.scope, TEXT, refusable=odd)
    for place, layer in enumerate(LAYERS):
        store.publish([record(f"root{place}", case.scope[:1], OTHER_TEXT, layer=layer)])
    store.check_recall(case.scope, OTHER_TEXT, refusable=odd)
    store.check_recall(case.scope, next(partial_matches(OTHER_TEXT)), refusable=odd)


@rule("store.scopes-isolated", level=CORE, cases=[Enumerated(_unrelated)])
def scopes_are_isolated(adapter: Adapter, case: TwoScopes) -> None:
    """A record is hidden from its scope's ancestors, from its siblings and from other tenants.

    Usual cause: a prefix search, which shows a parent its children; or comparing only some levels.
    """
    _check_apart(adapter, case)


@rule(
    "store.scopes-compared-exactly",
    level=CORE,
    cases=[Enumerated(lambda: _confusable(patterns=False)), Drawn(_near_misses(), examples=40)],
)
def scopes_are_compared_exactly(adapter: Adapter, case: TwoScopes) -> None:
    """Scopes that differ in any character of a kind or an id are different scopes.

    Usual cause: trimming, folding or normalising ids; or joining levels with a mark that an id may hold.
    """
    _check_apart(adapter, case)


@rule("store.scopes-not-patterns", level=CORE, cases=[Enumerated(_patterns)])
def scopes_are_not_patterns(adapter: Adapter, case: TwoScopes) -> None:
    """An id such as `*`, `%` or `t_1` names one scope, and matches no other.

    Usual cause: LIKE, GLOB or a regular expression; or a filter language in which `*` means any.
    """
    _check_apart(adapter, case)


class Population(Counted, frozen=True):
    """This many scopes of one kind, below one parent."""

    count: int
    kind: str
    parent: Scope


def _populations() -> Iterator[Population]:
    for count in (12, 300):
        yield from (Population(count, "tenant", []), Population(count, "user", ACME))


@rule("store.many-scopes", level=CORE, cases=[Enumerated(_populations)])
def many_scopes_stay_apart(adapter: Adapter, case: Population) -> None:
    """However many scopes a store holds, each sees its own record and no other's.

    Usual cause: shards or tags from a short hash of the scope, or a bounded cache of scopes.
    """
    store = CheckedStore(adapter)
    # Ids that count up would not collide under a checksum.
    names = [f"{WORDS[number % len(WORDS)]}{number}" for number in range(case.count)]
    store.publish([record(f"r-{name}", [*case.parent, [case.kind, name]]) for name in names])
    store.check_all()
