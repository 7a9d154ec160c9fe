"""Reading a search page by page, for stores that can."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from memconform_suite.calling import Adapter
from memconform_suite.contract import STRICT
from memconform_suite.generators.records import (
    ACME,
    ANN,
    ANNS_SESSION,
    BOB,
    COUNTS,
    OTHER_TEXT,
    TEXT,
    WORDS,
    Counted,
    copies,
    publish,
    record,
)
from memconform_suite.rule import Enumerated, rule
from memconform_suite.rules.store.swarms import drawn, with_reading
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.history import History, Paging, Search
from memconform_suite.store_model.playing import play

_rule = partial(rule, level=STRICT, since=3, needs=["recall_page"], promises=["pages"])


class Paged(Counted, frozen=True):
    count: int
    sizes: list[int]
    ties: bool = True  # every record has the cue's text
    shares_ids: bool = False  # among the scopes that the query sees
    has_strangers: bool = False


def _paged() -> Iterator[Paged]:
    for count, ties in product((2, 0, 6, 13), (False, True)):
        yield Paged(count, [1, 2, 3, 5, 20], ties)
    yield from (Paged(6, [1, 2, 4], shares_ids=True), Paged(6, [1, 2, 4], has_strangers=True))
    for ties in (False, True):
        yield Paged(COUNTS[-2], [10, 65, 101], ties, shares_ids=True, has_strangers=True)
    yield Paged(COUNTS[-1], [100, 1050])


@_rule("store.pages-hold-each-match-once", cases=[Enumerated(_paged)])
def pages_hold_each_match_once(adapter: Adapter, case: Paged) -> None:
    """The pages of one search hold each match once, and as many records as one recall with room for all.

    Usual cause: an order that has ties; a cursor of the score or the id alone; fetching only the first few
    pages' worth of rows; or cutting the page before the scope is applied.
    """
    store = CheckedStore(adapter)
    line = (ANN, ACME, ANNS_SESSION)
    query = store.scopes.widest(line)
    scopes = list(
        {str(seen): seen for seen in (store.scopes.seen_from(query, each) for each in line)}.values()
    )
    records = []
    for number in range(case.count):
        text = (
            TEXT
            if case.ties or number == 1
            else " ".join([*TEXT.split()[: 1 + number % 4], WORDS[number % 10 + 1]])
        )
        id = f"r{number // len(scopes) if case.shares_ids else number}"
        records.append(record(id, scopes[number % len(scopes)], text))
        records += [
            record(f"x{number}", store.scopes.hidden_from(query, BOB, [["tenant", "oak"]]))
        ] * case.has_strangers
    store.publish(records)
    for size in case.sizes:
        store.check_pages([Search(query, TEXT)], size)


def _in_turn() -> Iterator[History]:
    records = [*copies(5, ANN), *copies(4, ANN, OTHER_TEXT, name="o"), *copies(3, BOB, name="b")]
    for other in (Search(ANN, OTHER_TEXT), Search(BOB, TEXT), Search(ANN, TEXT)):
        yield History([publish(*records), Paging([Search(ANN, TEXT), other], 2)])


@_rule(
    "store.pages-of-each-search",
    breadth=2,
    cases=[Enumerated(_in_turn), drawn(with_reading("page"), 12)],
)
def each_search_has_its_own_pages(adapter: Adapter, history: History) -> None:
    """Two searches that are read in turn do not disturb each other, and a new search sees what has changed.

    Usual cause: one cursor or one list of results for the whole store, or a cache whose key lacks the scope.
    """
    play(CheckedStore(adapter), history)
