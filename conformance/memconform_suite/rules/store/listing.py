"""The optional `records(scope)`, which lists all that a scope sees."""

from collections.abc import Iterator

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.generators.records import (
    ACME,
    ANN,
    ANNS_SESSION,
    BOB,
    COUNTS,
    LAYERS,
    OTHER_TEXT,
    Counted,
    phrase,
    record,
)
from memconform_suite.generators.store_scopes import (
    TwoScopes,
    confusable_pairs,
    pattern_pairs,
    unrelated_pairs,
)
from memconform_suite.rule import Enumerated, rule
from memconform_suite.rules.store.swarms import PLAIN, drawn
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.history import History
from memconform_suite.store_model.latitude import is_plain
from memconform_suite.store_model.playing import play


def _pairs() -> Iterator[TwoScopes]:
    yield TwoScopes(ANN, BOB)
    yield from (*unrelated_pairs(), *confusable_pairs(patterns=False), *pattern_pairs())


@rule(
    "store.listing-isolated", level=CORE, cases=[Enumerated(_pairs)], promises=["records", "scopes"], since=2
)
def listing_is_isolated(adapter: Adapter, case: TwoScopes) -> None:
    """`records` lists what a recall from the same scope may see, and nobody else's records.

    Usual cause: a listing that ignores the owner, or has a filter of its own that is looser than recall's.
    """
    store = CheckedStore(adapter)
    one, other = store.scopes.fit(case.stored_at), store.scopes.fit(case.asked_at)
    store.publish([record("r1", one, layer=case.layer, salience=case.salience)], refusable=not is_plain(one))
    store.publish([record("r2", other, OTHER_TEXT)], refusable=not is_plain(other))
    for scope in (other, one, *store.scopes.onlookers(one)):
        store.check_listing(scope, refusable=not is_plain(scope))


class Shelf(Counted, frozen=True):
    count: int


@rule(
    "store.listing-complete",
    level=CORE,
    cases=[Enumerated(lambda: map(Shelf, (1, *COUNTS)))],
    promises=["records"],
    since=2,
)
def listing_is_complete(adapter: Adapter, case: Shelf) -> None:
    """`records` lists each flushed record that the scope sees, once and unchanged, however many there are.

    Usual cause: stopping after one page, paging in an order that has ties, or merging equal texts.
    """
    store = CheckedStore(adapter)
    line = (ANN, ACME, ANNS_SESSION)
    query = store.scopes.widest(line)
    store.check_listing(query)
    seen = [store.scopes.seen_from(query, scope) for scope in line]
    batch = store.write(
        [
            record(f"r{n + 1}", seen[n % 3], phrase(n // 4), layer=LAYERS[n % len(LAYERS)])
            for n in range(case.count)
        ]
    )
    store.check_listing(query)
    store.flush(batch)
    for scope in (query, *line):
        store.check_listing(scope)


@rule("store.listing-up-to-date", level=STRICT, cases=[drawn(PLAIN, 40)], promises=["records"], since=2)
def listing_is_up_to_date(adapter: Adapter, history: History) -> None:
    """Through any run of operations, `records` lists all records but the replaced, deleted and discarded.

    Usual cause: listing from a cache, or from a table that keeps old versions and tombstones.
    """
    play(CheckedStore(adapter), history, lists=True)
