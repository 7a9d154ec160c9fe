"""Saying what was compared, and what was not. Nothing passes unexamined without a word."""

from collections.abc import Callable, Iterator

from memconform.base.text import counted
from memconform.parity.comparison import Comparison
from memconform.parity.finder import TOP
from memconform.parity.judging import TEXT, VECTOR
from memconform.parity.keys import BEFORE
from memconform.parity.pairing import LOOSELY_PAIRED
from memconform.parity.result import Coverage
from memconform.parity.sampling import Sampling
from memconform.parity.searching import SEARCH, Searches
from memconform.stores.source import Source

_Lines = Iterator[str | tuple[str, str]]  # what was compared; or what was not, and why


def coverage_of(
    comparison: Comparison,
    sources: tuple[Source, Source],
    searches: Searches | None,
    sampling: Sampling,
    overlap: float | None,
) -> Coverage:
    before, after, mapping = comparison.before, comparison.after, comparison.mapping
    lines = [
        *_of_listings(sources),
        *_of_rows(comparison),
        *_of_vectors(comparison),
        *_of_searches(comparison, sources, searches, sampling, overlap),
    ]
    fields = {TEXT: len(before)} | {
        pair.name: before.names[pair.name] for pair in mapping.fields if pair.before
    }
    fields |= (
        {VECTOR: after.dimensions.total() or before.dimensions.total()} if _has_vectors(comparison) else {}
    )
    fields |= {SEARCH: searches.rows} if searches and searches.rows else {}
    return Coverage(
        sources[0].name,
        len(after),
        tuple(mapping.table()) if len(after) else (),
        mapping.pinned() if len(after) else mapping.pins,
        tuple(line for line in lines if isinstance(line, str)),
        (*(line for line in lines if isinstance(line, tuple)), *mapping.not_compared),
        fields,
        comparison.served[BEFORE],
        overlap,
    )


def _of_listings(sources: tuple[Source, Source]) -> _Lines:
    counted_sides = [
        word for word, source in zip(("before", "after"), sources, strict=True) if source.counted is not None
    ]
    if counted_sides:
        yield f"the number of rows {' and '.join(counted_sides)}, against the store's own count"
    for source in sources:
        yield from ((what, f"{source.name} holds it, but it is no row") for what in source.unread)


def _of_rows(comparison: Comparison) -> _Lines:
    audience, mapping, served = comparison.audience, comparison.mapping, comparison.served[BEFORE]
    shapes = ["+".join(sorted(shape, key=_order(comparison))) for shape in reversed(audience.shapes) if shape]
    asking = f", asking as {', '.join(shapes[:8])}{', ...' * (len(shapes) > 8)}" if shapes else ""
    yield f"who sees each row, for {counted(len(served), 'owner')}{asking}"
    fields = sum(bool(pair.before) for pair in mapping.fields)
    yield f"the text and {counted(fields, 'more field')} of every row"
    if hidden := len(comparison.before) - served.total():
        yield f"that what nobody saw before is still not served: {counted(hidden, 'row')}"
    if served[()] and len(served) > 1:
        yield f"{counted(served[()], 'row')} with no owner, as rows that only a query without one sees"
    owners = mapping.after.owners
    if new_kinds := sorted(audience.new_kinds - audience.old_kinds):
        yield f"the ids of the level {', '.join(new_kinds)}", "only the rows after have it"
    if owners.layout.namespace and owners.fields:
        yield f"whether the application filters on {', '.join(owners.fields)}", "parity assumes that it does"
    if mapping.before.own_id and not mapping.after.shared_id:
        yield "ids", "they were minted again, so rows were paired by owner and content"
    elif minted := comparison.workspace.one(
        f"SELECT count(*) FROM {LOOSELY_PAIRED} WHERE a.id NOT IN (0, b.id)"
    ):
        yield f"the ids of {counted(minted, 'row')}", "they were minted again, while other rows kept theirs"


def _order(comparison: Comparison) -> Callable[[str], int]:
    longest = max(comparison.served[BEFORE], key=len, default=())
    kinds = [level[0] for level in longest]
    return lambda kind: [*kinds, kind].index(kind)


def _has_vectors(comparison: Comparison) -> bool:
    return comparison.after.layout.has_vectors and bool(
        comparison.after.dimensions or comparison.before.dimensions
    )


def _of_vectors(comparison: Comparison) -> _Lines:
    vectors = comparison.vectors
    if not comparison.after.layout.has_vectors:
        yield "vectors", "the rows after do not show any"
    elif _has_vectors(comparison):
        yield "the presence and shape of every vector"
        if vectors.are_left_to_search:
            yield "the values of vectors", "they are from another embedder, so search judged them"
        elif vectors.compared:
            yield f"the direction of {counted(vectors.compared, 'vector')}"
        elif not comparison.before.dimensions:
            yield "the values of vectors", "the rows before do not show any"


def _of_searches(
    comparison: Comparison,
    sources: tuple[Source, Source],
    searches: Searches | None,
    sampling: Sampling,
    overlap: float | None,
) -> _Lines:
    after, served = sources[1], comparison.served[BEFORE]
    if not (searches and searches.rows):
        reason = (
            "no row was searched for"
            if after.searches_by
            else "the rows after are not a store that can be searched"
        )
        yield "search", reason
        return
    rows, owners = counted(searches.rows, "row"), f"{searches.owners:,} of {counted(len(served), 'owner')}"
    yield f"a search for {rows} by their own {after.searches_by}, covering {owners} (seed {sampling.seed})"
    if (left := served.total() - searches.rows) > 0 and searches.rows == sampling.searches:
        yield f"search, for {counted(left, 'more row')}", "it is a sample; --searches all tries every row"
    if after.searches_by == "vector":
        yield "the application's embedder", "the store after is searched by stored vectors, not by text"
    if searches.old_leaks:
        yield (
            f"{counted(searches.old_leaks, 'search', 'searches')} that served other owners' rows",
            "the store before did so too",
        )
    if overlap is not None:
        yield f"{counted(len(sampling.cues), 'cue')} of your own, whose top {TOP} overlap by {overlap:.0%}"
