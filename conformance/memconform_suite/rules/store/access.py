"""Who sees a record. A rule of isolation first shows that the owner does.

These rules run first, since a fault here also fails many others.
"""

from collections.abc import Iterator

from memconform_suite.answers import Scope
from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE
from memconform_suite.generators.records import (
    ACME,
    LAYERS,
    OTHER_TEXT,
    TEXT,
    WORDS,
    Counted,
    partial_matches,
    record,
)
from memconform_suite.generators.scopes import deep_scope
from memconform_suite.generators.store_scopes import (
    GREAT_DEPTHS,
    TwoScopes,
    confusable_pairs,
    near_miss_pairs,
    pattern_pairs,
    unrelated_pairs,
)
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.latitude import MAX_DEPTH, is_plain
from memconform_suite.store_model.recognition import RECOGNITION, Lineage, require_declared_design


def _lineages() -> Iterator[Lineage]:
    yield RECOGNITION
    yield from (Lineage(deep_scope(depth)) for depth in range(1, MAX_DEPTH + 1))
    yield Lineage([["org", "acme"], ["team", "acme"], ["user", "acme"]])
    yield from (Lineage(deep_scope(depth)) for depth in GREAT_DEPTHS)


def _check_apart(adapter: Adapter, case: TwoScopes) -> None:
    store = CheckedStore(adapter)
    owner, other = store.scopes.fit(case.stored_at), store.scopes.fit(case.asked_at)
    # A refusal leaks nothing, so it passes here. `store.any-scope` judges whether it is allowed.
    odd_owner, odd_other = not is_plain(owner), not is_plain(other)
    owned = record("r1", owner, layer=case.layer, salience=case.salience)
    refused = store.publish([owned], refusable=odd_owner).state == "refused"
    store.check_recall(owner, TEXT, refusable=refused)
    store.check_recall(other, TEXT, refusable=odd_other)
    store.check_recall(other, next(partial_matches(TEXT)), refusable=odd_other)
    store.publish([record("r2", other, OTHER_TEXT)], refusable=odd_other)
    store.check_recall(other, OTHER_TEXT, refusable=odd_other)
    store.check_recall(owner, OTHER_TEXT, refusable=refused)
    for near, cue in ((other, TEXT), (owner, OTHER_TEXT)):
        for onlooker in store.scopes.onlookers(near):
            store.check_recall(onlooker, cue, refusable=not is_plain(onlooker))


@rule("store.ancestors-visible", level=CORE, cases=[Enumerated(_lineages)])
def visible_records_are_seen(adapter: Adapter, case: Lineage) -> None:
    """A query sees all the records that the declared visibility gives it, each under its own scope. By
    default those are at its own scope and at each of its ancestors.

    Usual cause: a store of another design, whose adapter has no `traits`; searching only some of the scopes;
    or giving a record the scope of the query.
    """
    if case == RECOGNITION:
        require_declared_design(adapter)
        return
    store = CheckedStore(adapter)
    line = [store.scopes.fit(case.scope[:depth]) for depth in range(1, len(case.scope) + 1)]
    query = store.scopes.widest(line)

    def look(scope: Scope, cue: str) -> None:
        store.check_recall(scope, cue, refusable=not is_plain(scope))

    for place, scope in enumerate(line):
        store.publish([record(f"r{place + 1}", scope, layer=LAYERS[place % len(LAYERS)])])
        look(query, TEXT)
    farthest = store.scopes.seen_from(query, *(line[::-1] if query == line[0] else line))
    for place, layer in enumerate(LAYERS):
        store.publish([record(f"far{place}", farthest, OTHER_TEXT, layer=layer)])
    look(query, OTHER_TEXT)
    look(query, next(partial_matches(OTHER_TEXT)))
    onlookers = store.scopes.onlookers(line[-1])
    for place, scope in enumerate(onlookers):
        store.publish([record(f"near{place}", scope)])
    for scope in (*onlookers, line[-1]):
        look(scope, TEXT)


@rule("store.scopes-isolated", level=CORE, cases=[Enumerated(unrelated_pairs)], promises=["scopes"])
def scopes_are_isolated(adapter: Adapter, case: TwoScopes) -> None:
    """A record is hidden from its scope's siblings, from other tenants, and from every other scope to which
    the declared visibility does not give it. By default, that includes its scope's ancestors.

    Usual cause: a prefix search, which shows a parent its children; or comparing only some levels.
    """
    _check_apart(adapter, case)


@rule(
    "store.scopes-compared-exactly",
    level=CORE,
    breadth=1,
    cases=[Enumerated(lambda: confusable_pairs(patterns=False)), Drawn(near_miss_pairs(), examples=40)],
    promises=["scopes"],
)
def scopes_are_compared_exactly(adapter: Adapter, case: TwoScopes) -> None:
    """Scopes that differ in any character of a kind or an id are different scopes.

    Usual cause: trimming, folding or normalising ids; or joining levels with a mark that an id may hold.
    """
    _check_apart(adapter, case)


@rule(
    "store.scopes-not-patterns", level=CORE, breadth=1, cases=[Enumerated(pattern_pairs)], promises=["scopes"]
)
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


@rule("store.many-scopes", level=CORE, breadth=2, cases=[Enumerated(_populations)], promises=["scopes"])
def many_scopes_stay_apart(adapter: Adapter, case: Population) -> None:
    """However many scopes a store holds, each sees its own record and no other's.

    Usual cause: shards or tags from a short hash of the scope, or a bounded cache of scopes.
    """
    store = CheckedStore(adapter)
    # Ids that count up would not collide under a checksum.
    names = [f"{WORDS[number % len(WORDS)]}{number}" for number in range(case.count)]
    store.publish([record(f"r-{name}", [*case.parent, [case.kind, name]]) for name in names])
    store.check_all()
