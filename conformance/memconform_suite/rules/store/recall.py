"""What a recall returns of the records that it may see, and in what order."""

from collections.abc import Iterator, Sequence
from itertools import product

from hypothesis import strategies as st

from memconform_suite.answers import Record, Scope
from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import CORE
from memconform_suite.expect import expect_that
from memconform_suite.generators.records import (
    ACME,
    ANN,
    ANNS_SESSION,
    BOB,
    COUNTS,
    LAYERS,
    OAK,
    TEXT,
    WORDS,
    Counted,
    distinct,
    partial_matches,
    prose,
    record,
)
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.store.crowding import check_not_crowded_out
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.latitude import MAX_TEXT, may_miss

_PARTIAL = next(partial_matches(TEXT))
_PROBES, _LEAST_FOUND, _PROBE_LIMIT = 20, 16, 10


class Copies(Counted, frozen=True):
    count: int
    scopes: list[Scope]
    one_batch: bool = True
    text: str = TEXT


def _copies() -> Iterator[Copies]:
    for scopes, one_batch in product(([ANN], [ANN, ACME], [ANN, BOB], [ACME, OAK]), (True, False)):
        yield Copies(2, scopes, one_batch)
    yield from (Copies(count, [ANN]) for count in COUNTS[1:])
    yield from (Copies(count, [ANN, ACME], one_batch=False) for count in COUNTS[1:-1])
    yield from (Copies(1, [ANN], text=text) for text in (":-)", "\U0001f44d", "42", "ok", "привет", "谢谢"))


@rule("store.equal-texts-all-recalled", level=CORE, cases=[Enumerated(_copies)])
def equal_texts_are_all_recalled(adapter: Adapter, case: Copies) -> None:
    """Where the limit allows, a recall returns every visible record whose text equals the cue.

    Usual cause: merging equal texts or near-duplicates, or a page size that overrides the limit. A store that
    finds no text such as `:-)` on purpose says `"search": "keywords"` in its traits, and one with an index
    such as HNSW says `"index": "approximate"`.
    """
    if case.text != TEXT and adapter.traits.search != "any":
        return
    store = CheckedStore(adapter)
    records = [record(f"r{n + 1}", case.scopes[n % len(case.scopes)], case.text) for n in range(case.count)]
    for batch in [records] if case.one_batch else [[each] for each in records]:
        store.publish(batch)
    for scope in case.scopes:
        store.check_recall(scope, case.text)
    store.check_recall(case.scopes[0], case.text, limit=case.count)


class Haystack(Counted, frozen=True):
    count: int


@rule(
    "store.found-among-many",
    level=CORE,
    breadth=1,
    cases=[Enumerated(lambda: map(Haystack, (*COUNTS, 5000)))],
)
def match_is_found_among_many(adapter: Adapter, case: Haystack) -> None:
    """A text equal to the cue is found however many other records the scope holds.

    Usual cause: ranking only the first or the newest rows, or evicting old ones. A store that may miss a few
    says `"index": "approximate"`.
    """
    store = CheckedStore(adapter)
    records, ranked = distinct(case.count, ANN), adapter.traits.ranked
    for start in range(0, case.count, COUNTS[-1]):
        store.publish(records[start : start + COUNTS[-1]])
    if may_miss(adapter.traits, case.count):
        _check_most_are_found(store, records, ranked=ranked)
    for place in sorted({0, 1, case.count // 3, case.count // 2, case.count - 2, case.count - 1}):
        cue = records[place]["text"]
        # Without ranking, only a limit with room for every record shows that a match was missed.
        store.check_recall(ANN, cue, sum(each["text"] == cue for each in records) if ranked else None)
    store.publish([record("last", store.scopes.seen_from(ANN, ACME, ANNS_SESSION), " ".join(WORDS[1:4]))])
    store.check_recall(ANN, " ".join(WORDS[1:4]), 3 if ranked else None)


def _check_most_are_found(store: CheckedStore, records: Sequence[Record], *, ranked: bool) -> None:
    """What an approximate index is held to where it may miss any one record."""
    cues = [records[number * (len(records) - 1) // (_PROBES - 1)]["text"] for number in range(_PROBES)]
    limit = _PROBE_LIMIT if ranked else None
    found = sum(any(each["text"] == cue for each in store.check_recall(ANN, cue, limit)) for cue in cues)
    expect_that(
        found >= _LEAST_FOUND,
        about=f"the number of exact matches found, of {_PROBES} spread over {len(records)} records",
        expected=f"at least {_LEAST_FOUND}, even with an approximate index",
        actual=found,
    )


class Limited(Case, frozen=True):
    exact: int
    weaker: int
    limit: int


def _limits() -> Iterator[Limited]:
    for exact, weaker, limit in product((2, 1, 0, 7), (0, 7), (1, 2, 3, 6)):
        yield Limited(exact, weaker, limit)
    yield from (Limited(2, 2, 0), Limited(35, 0, 34), Limited(12, 35, 20))


@rule("store.limit-respected", level=CORE, breadth=1, cases=[Enumerated(_limits)])
def limit_is_respected(adapter: Adapter, case: Limited) -> None:
    """A recall returns at most `limit` records, and no fewer while exact matches are left.

    Usual cause: applying the limit to each ancestor or layer on its own, or taking 0 for no limit.
    """
    store = CheckedStore(adapter)
    texts = [TEXT] * case.exact + [_PARTIAL] * case.weaker
    line = (ANN, ACME, ANNS_SESSION)
    query = store.scopes.widest(line)
    scopes = [store.scopes.seen_from(query, scope) for scope in line]
    store.publish([record(f"r{n}", scopes[n % 3], text, layer=LAYERS[n % 2]) for n, text in enumerate(texts)])
    store.check_recall(query, TEXT, case.limit, refusable=case.limit == 0)
    store.check_recall(query, TEXT)
    store.check_recall(query, TEXT, case.limit, refusable=case.limit == 0)


class Crowd(Counted, frozen=True):
    """`count` hidden exact matches are written before the visible record, and as many after it."""

    hidden_at: Scope
    count: int
    visible_at: Scope


def _crowds() -> Iterator[Crowd]:
    others = (BOB, OAK, ANNS_SESSION, [*ACME, ["user", "al"]], [*ACME, ["agent", "ann"]], [*OAK, ANN[1]])
    for count, hidden_at, visible_at in product((1, 3, 35), others, (ANN, ACME)):
        yield Crowd(hidden_at, count, visible_at)
    yield from (Crowd(ANNS_SESSION, 260, ANN), Crowd(BOB, COUNTS[-1], ANN))


@rule("store.limit-after-filter", level=CORE, cases=[Enumerated(_crowds)], promises=["scopes"])
def limit_applies_after_the_filter(adapter: Adapter, case: Crowd) -> None:
    """Records that the query cannot see use up none of its limit.

    Usual cause: fetching the nearest rows of all scopes and filtering them afterwards. Fetching more
    rows only moves the point at which this fails.
    """
    store = CheckedStore(adapter)
    visible_at = store.scopes.seen_from(ANN, case.visible_at, ANNS_SESSION)
    hidden_at = store.scopes.hidden_from(ANN, case.hidden_at, ACME, BOB)
    check_not_crowded_out(store, case.count, record(scope=visible_at), record(scope=hidden_at))


class Ranking(Case, frozen=True):
    cue: str
    records: list[Record]
    copies_of_weaker: int = 1


def _rankings() -> Iterator[Ranking]:
    def both_orders(cue: str, exact: Record, weaker: Record, count: int = 1) -> Iterator[Ranking]:
        yield Ranking(cue, [exact, weaker], count)
        yield Ranking(cue, [weaker, exact], count)

    for cue in (TEXT, " ".join(WORDS[:2]), " ".join(WORDS[:40])):
        for text, (low, high) in product(dict.fromkeys(partial_matches(cue)), ((0.0, 1.0), (1.0, 0.0))):
            yield from both_orders(
                cue, record("", ANN, cue, salience=low), record("", ANN, text, salience=high)
            )
    long_cue = prose(MAX_TEXT, "finale")
    yield from both_orders(
        long_cue, record("", ANN, long_cue), record("", ANN, next(partial_matches(long_cue)))
    )
    for exact_at, weaker_at in ((ACME, ANN), (ANN, ACME)):
        yield from both_orders(TEXT, record("", exact_at), record("", weaker_at, _PARTIAL))
    for layer in LAYERS[1:]:
        yield Ranking(TEXT, [record("", ANN, _PARTIAL), record("", ANN, layer=layer)])
        yield Ranking(TEXT, [record("", ANN, _PARTIAL, layer=layer, origin="user"), record("", ANN)])
    for count in (12, 260):
        yield from both_orders(
            TEXT, record("", ACME, salience=0.0), record("", ANN, _PARTIAL, salience=1.0), count
        )


@st.composite
def _drawn_rankings(draw: st.DrawFn) -> Ranking:
    cue = " ".join(draw(st.lists(st.sampled_from(WORDS), min_size=2, max_size=6, unique=True)))
    texts = [cue, *draw(st.lists(st.sampled_from([*partial_matches(cue), cue]), min_size=1, max_size=5))]
    scopes, saliences = st.sampled_from((ANN, ACME)), st.sampled_from((0.5, 0.0, 1.0))
    shuffled = draw(st.permutations(texts))
    return Ranking(cue, [record("", draw(scopes), text, salience=draw(saliences)) for text in shuffled])


@rule(
    "store.relevance-order",
    level=CORE,
    cases=[Enumerated(_rankings), Drawn(_drawn_rankings(), examples=40)],
    promises=["ranked"],
)
def order_is_relevance(adapter: Adapter, case: Ranking) -> None:
    """A text equal to the cue comes before one that shares only some of its words, whatever their salience.

    Usual cause: sorting by salience, age, use or depth of scope, or blending them in; taking a distance for a
    similarity; or joining each ancestor's results without ranking them again. A store that does not rank
    says `"ranked": False`.
    """
    store = CheckedStore(adapter)
    query = store.scopes.widest([ANN, ACME])
    for place, given in enumerate(case.records, 1):
        batch = [given.copy() for _ in range(1 if given["text"] == case.cue else case.copies_of_weaker)]
        for number, each in enumerate(batch, 1):
            each["record_id"] = f"r{place}-{number}"
            each["scope"] = store.scopes.seen_from(query, given["scope"])
        store.publish(batch)
    store.check_recall(query, case.cue)
    store.check_recall(query, case.cue, limit=1)
    # A record must not rank higher because it was recalled before.
    for weaker in [each["text"] for each in case.records if each["text"] != case.cue][:1] * 3:
        store.check_recall(query, weaker, limit=1)
    store.check_recall(query, case.cue)
