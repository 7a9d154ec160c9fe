"""Whether each row still has a vector that a search can use."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.checks.check import Check, Lines, Pair
from memconform.parity.differences import Difference
from memconform.parity.keys import TABLES
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.pairing import PAIRED
from memconform.parity.questions import Question, to_ignore
from memconform.parity.row_search import is_alike
from memconform.parity.searches import Searches
from memconform.parity.sketches import (
    FLOAT32_TOLERANCE,
    PROJECTIONS,
    TOLERANCE,
    is_float16,
    is_rescaled,
    is_same_vector,
)
from memconform.parity.vector_summary import COMPARABLE, RESCALED, SAME, VectorSummary
from memconform.parity.workspace import listed_numbers
from memconform.stores.calls import SearchFailed
from memconform.stores.row import MEM0
from memconform.stores.source import PLAIN, StoredRow

_ROWS_TRIED_FOR_A_SWAP = 100  # if most have another row's vector, that is the cause; more would not tell more

VECTOR = "vector"  # as a difference's `field`, and as a name to ignore
_VALUES, _SHARED, _ADDED = "vector.values", "vector.shared", "vector.added"
_BLOBS, _ROUNDING, _COLUMNS, _KEPT = "vector.blobs", "vector.rounding", "vector.columns", "vector.kept"
_WORDS = {
    _SHARED: "whether different texts share a vector",
    _BLOBS: "the type of the numbers in blobs",
    _ADDED: "the vectors of rows that had none",
    _ROUNDING: "small changes of vectors",
    _COLUMNS: "which columns hold the vectors, and in which form",
    _KEPT: "the vectors that were not made again",
}

_NO_SPREAD = " AND ".join(f"max(a.p{at}) - min(a.p{at}) < {TOLERANCE}" for at in range(PROJECTIONS))
_MOVED = " OR ".join(f"abs(a.p{at} - b.p{at}) > {FLOAT32_TOLERANCE}" for at in range(PROJECTIONS))
_ALL_ONE = f"SELECT min(text) <> max(text) AND count(*) > 2 AND {_NO_SPREAD} FROM {{}} a WHERE dimensions > 0"
_GAINED = f"SELECT count(*) FROM {PAIRED} WHERE a.dimensions = 0 AND b.p0 <> 0 AND NOT (a.hidden OR b.hidden)"
# Rows of different texts that have one vector, and did not have one before.
_SHARING = f"""
    SELECT count(DISTINCT b.text), list(b.n ORDER BY b.n) FROM {PAIRED} WHERE b.p0 <> 0 AND NOT b.hidden
    GROUP BY b.dimensions, {", ".join(f"round(b.p{at}, 4)" for at in range(PROJECTIONS))}
    HAVING min(b.text) <> max(b.text) AND NOT (min(a.dimensions) > 0 AND {_NO_SPREAD})
    ORDER BY 1 DESC, min(b.n)
"""


class VectorsCheck(Check):
    def suspects(self) -> Iterator[str]:
        if self._are_judged:
            absent = "a.dimensions > 0" if self.comparison.before.layout.has_vectors else self._are_expected
            wrong = f"b.dimensions <> {self._vectors.usual[AFTER]} OR b.p0 = 0 OR {self._are_all_one}"
            wrong += f" OR a.dimensions > 0 AND NOT {SAME}" if self._change else ""
            wrong += f" OR {RESCALED}" if self._vectors.length_counts else ""
            yield f"SELECT old FROM {PAIRED} WHERE if(b.dimensions = 0, {absent}, {wrong})"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        is_judged = self._are_judged and pair.was is not None and pair.now is not None
        if is_judged and (cause := self._cause(pair)):
            is_lost = cause.code in ("vector-absent", "vector-malformed")
            yield self.comparison.difference(
                "lost" if is_lost else "changed",
                pair.old,
                pair.now,
                pair.was if is_lost else None,
                cause,
                VECTOR,
            )

    def questions(self) -> Iterator[Question]:
        comparison, (old, new) = self.comparison, self._vectors.usual
        if comparison.ignores(VECTOR) or not len(comparison.after):
            return
        is_searched_mem0 = self._is_from_mem0 and Searches(comparison).were_made_before
        is_bare_table = self._are_judged and not (old or new or self._are_expected) and is_searched_mem0
        # A store may keep its vectors to itself. Its hits are then held to those before.
        is_shown = (
            self._were_searched
            and Searches(comparison).were_made_before
            and comparison.after.layout.name not in PLAIN
        )
        if (old and not comparison.after.layout.has_vectors and not is_shown) or is_bare_table:
            yield Question(
                "The old store has vectors, and the new store shows none that can be read. Are they kept "
                "elsewhere? If they are lost, no search by meaning finds these rows.",
                to_ignore("after", VECTOR),
            )
        elif self._are_left_to_search and not self._were_searched and not comparison.ignores(_VALUES):
            sizes = f" ({old} dimensions became {new})" * (old != new)
            yield Question(
                f"Every vector changed{sizes}. Does the application now search with the embedder that made "
                "them? If not, it finds the wrong rows. To test that, give --after a store that embeds text.",
                to_ignore("after", _VALUES),
            )
        elif self._are_unfounded and not comparison.ignores(_VALUES):
            yield Question(
                "Only the new store shows vectors. Was each made from its own row's text, by the embedder "
                "that the application searches with? If not, it finds the wrong rows. To test that, give "
                "--after a store that embeds text, or export the old vectors too.",
                to_ignore("after", _VALUES),
            )
        yield from (
            Question(text, to_ignore("after", name))
            for name, text in self._doubts()
            if not comparison.ignores(name)
        )
        if not comparison.ignores(_SHARED) and (sharing := self._sharing()):
            yield Question(
                f"{sharing[0]:,} different texts have one vector, as in row {sharing[1].line} of the new "
                "store. Does the embedder give them that? If not, searches find the wrong rows.",
                to_ignore("after", _SHARED),
            )
        was, now = (" and ".join(f"float{bits}" for bits in each.blob_bits) for each in comparison.sources)
        if was and now and was != now and not comparison.ignores(_BLOBS):
            yield Question(
                f"The blobs of vectors held {was}, and hold {now}. Does the application read them so? "
                "If not, it searches with meaningless numbers.",
                to_ignore("after", _BLOBS),
            )
        if old and not comparison.ignores(_ADDED) and (added := comparison.workspace.one(_GAINED)):
            yield Question(
                f"{counted(added, 'row')} had no vector while the others had one, and now a search can find "
                "them. Is that meant? If they were kept out of the index, they are now recalled.",
                to_ignore("after", _ADDED),
            )

    def coverage(self) -> Lines:
        vectors = self._vectors
        if self.comparison.ignores(VECTOR):
            yield "vectors", "you ignored them"
        elif not self._are_judged:
            yield "vectors", "the new store does not show any"
        elif any(vectors.usual):
            yield "the presence and shape of every vector"
            yield from (
                (what, "you ignored it") for name, what in _WORDS.items() if self.comparison.ignores(name)
            )
            if self._are_left_to_search and self._were_searched:
                yield "the values of vectors", "they are new, so search judged them"
            elif self.comparison.ignores(_VALUES):
                yield "the values of vectors", "you ignored them"
            elif self._are_left_to_search:
                yield "the values of vectors", "they are new, and no search by text judged them"
            elif compared := vectors.counts[0]:
                yield f"the direction of {counted(compared, 'vector')}"
            elif not vectors.usual[BEFORE]:
                yield "the values of vectors", "the old store does not show any"

    def field_rows(self) -> dict[str, int]:
        if not (self._are_judged and any(self._vectors.usual)):
            return {}
        table = TABLES[AFTER if self._vectors.usual[AFTER] else BEFORE]
        return {VECTOR: self.comparison.workspace.one(f"SELECT count(*) FROM {table} WHERE dimensions > 0")}

    @cached_property
    def _vectors(self) -> VectorSummary:
        return VectorSummary(self.comparison)

    @cached_property
    def _are_judged(self) -> bool:
        return self.comparison.after.layout.has_vectors and not self.comparison.ignores(VECTOR)

    @property
    def _were_searched(self) -> bool:
        return self.comparison.searches_by == "text" and self.comparison.searched_rows > 0

    @property
    def _are_expected(self) -> bool:
        """A table may be searched by its words."""
        needs_them = self._is_from_mem0 and self.comparison.after.layout.name != "table"
        return bool(self._vectors.usual[AFTER]) or self.comparison.searches_by == "text" or needs_them

    @property
    def _is_from_mem0(self) -> bool:
        """Every row of mem0 has a vector, although its exports leave them out."""
        return self.comparison.before.layout.name == MEM0

    @cached_property
    def _are_all_one(self) -> bool:
        """symfonic also lists its nodes without a vector, so a placeholder there hides no row."""
        vectors, workspace = self._vectors, self.comparison.workspace
        if not (vectors.are_new if vectors.usual[BEFORE] else not self.comparison.after.layout.scope):
            return False
        old, new = (workspace.one(_ALL_ONE.format(table)) for table in TABLES)
        return bool(new and not old)

    @cached_property
    def _change(self) -> Cause | None:
        """What happened to the vectors that differ, unless the rows were embedded again."""
        compared, differing, _ = self._vectors.counts
        if not differing:
            return None
        if self._are_swapped():
            return Cause("vectors-swapped", "it has another row's vector")
        if differing == compared or (self._vectors.are_new and self.comparison.searches_by == "text"):
            return None
        return Cause("vector-changed", "its vector changed, while other rows kept theirs")

    @property
    def _are_left_to_search(self) -> bool:
        return bool(self._vectors.counts[1] and not self._change)

    @property
    def _are_unfounded(self) -> bool:
        """Whether nothing shows which text a vector was made of."""
        old, new = self._vectors.usual
        return bool(new and not old) and not (
            self._were_searched or self._are_all_one or self._is_placeholder
        )

    @cached_property
    def _is_placeholder(self) -> bool:
        comparison = self.comparison
        may_be = comparison.after.layout.scope and not comparison.sources[AFTER].is_live
        return bool(may_be and comparison.workspace.one(_ALL_ONE.format(TABLES[AFTER])))

    def _doubts(self) -> Iterator[tuple[str, str]]:
        compared, differing, _ = self._vectors.counts
        if self._are_left_to_search and differing < compared:
            yield (
                _KEPT,
                f"The rows were embedded again, but {compared - differing:,} kept the old vector. Does the "
                "embedder give them that? If not, searches miss them.",
            )
        if compared and not self._were_searched and (rounded := self._rounded()):
            yield (
                _ROUNDING,
                f"{counted(rounded, 'vector')} changed a little, but more than float32 or float16 explains. "
                "Is that meant, as with fewer digits? Searches may put near rows in another order.",
            )
        yield from ((_COLUMNS, text) for text in self._doubts_about_columns())

    def _rounded(self) -> int:
        """The vectors that moved further than the coarser of their two number formats allows."""
        comparison, (old, new), moved = self.comparison, self._vectors.metrics, _MOVED
        if old != "cosine" and new not in (None, "cosine"):  # a store that ranks by cosine may scale them
            moved += f" OR abs(a.length - b.length) > {FLOAT32_TOLERANCE} * a.length AND NOT {RESCALED}"
        pairs = f"{COMPARABLE} AND {SAME} AND ({moved})"
        comparison.before.prefetch(f"SELECT a.n {pairs}")
        comparison.after.prefetch(f"SELECT b.n {pairs}")
        return sum(
            not (is_float16(comparison.after[now].sketch) or is_float16(comparison.before[was].sketch))
            for was, now in comparison.workspace.rows(f"SELECT a.n, b.n {pairs}")
        )

    def _doubts_about_columns(self) -> Iterator[str]:
        layouts = self.comparison.before.layout, self.comparison.after.layout
        olds, news = (Counter(name for name, form in each.vector_columns if form) for each in layouts)
        left = sorted(olds.keys() & dict(layouts[AFTER].vector_columns))
        if left and (others := sorted(news.keys() - olds.keys())):
            yield (
                f"The vectors were in `{left[0]}`. That column is still there, but `{others[0]}` now holds "
                "vectors. Does the application search that one? If not, it misses rows."
            )
        for name in () if layouts[AFTER].is_untyped else sorted(news):
            if news[name] > max([1, *olds.values()]):
                forms = (form for each, form in layouts[AFTER].vector_columns if each == name and form)
                yield (
                    f"In `{name}`, some vectors are a {' and others a '.join(forms)}. Does the application "
                    "read each form? If not, it misses rows."
                )

    def _sharing(self) -> tuple[int, StoredRow] | None:
        """How many texts share a vector, and one of their rows. An embedder may do so to near-equal ones."""
        comparison, after = self.comparison, self.comparison.after
        if not (self._are_judged and self._vectors.usual[AFTER]) or self._are_all_one or self._change:
            return None
        if self._is_placeholder:
            return None
        finder = Searches(comparison).after
        for texts, rows in comparison.workspace.rows(_SHARING):
            after.prefetch(listed_numbers(rows))
            first, *others = (str(after[row].fields.get(comparison.mapping.after.text)) for row in rows)
            are_alike = all(is_alike(first, other) and is_alike(other, first) for other in others)
            with suppress(SearchFailed):
                if are_alike and self._were_searched and finder.embeds_alike(rows[0], {first, *others}):
                    continue
            return texts, after[rows[0]]
        return None

    def _are_swapped(self) -> bool:
        workspace = self.comparison.workspace
        tried = f"SELECT b.* {COMPARABLE} AND NOT {SAME} ORDER BY b.n LIMIT {_ROWS_TRIED_FOR_A_SWAP}"
        workspace.run(f"CREATE TABLE tried AS {tried}")
        strangers = workspace.one(f"""
            SELECT count(DISTINCT b.n) FROM tried b JOIN olds a
            ON a.p0 BETWEEN b.p0 - {TOLERANCE} AND b.p0 + {TOLERANCE} WHERE {SAME} AND a.text <> b.text
        """)
        return bool(2 * strangers > workspace.one("SELECT count(*) FROM tried"))

    def _cause(self, pair: Pair) -> Cause | None:
        old, new, mapping = pair.old.sketch, pair.new.sketch, self.comparison.mapping
        usual_before, usual = self._vectors.usual
        if new is None:
            is_lost = old is not None if self.comparison.before.layout.has_vectors else self._are_expected
            return Cause("vector-absent", "it has no vector") if is_lost else None
        if old and is_same_vector(old, new) and (new[0] == usual or old[0] != usual_before):
            if self._vectors.length_counts and is_rescaled(old, new):
                metric = self._vectors.metrics[AFTER]
                return Cause("vector-rescaled", f"its vector has another length, and the metric is {metric}")
            return None
        if len(new) == 1:
            return Cause("vector-malformed", "its vector is empty, all zeros or not finite")
        if self._are_all_one:
            return Cause("vector-malformed", "it has the same vector as every other row")
        if new[0] != usual:
            return Cause("vector-malformed", f"its vector has {new[0]:.0f} dimensions, and most have {usual}")
        texts = pair.old.fields.get(mapping.before.text), pair.new.fields.get(mapping.after.text)
        return self._change if old and mapping.text_of(texts[0]) == mapping.text_of(texts[1]) else None
