"""Whether each row still has a vector that a search can use."""

from collections.abc import Iterator
from functools import cached_property

from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.checks.check import Check, Lines, Pair
from memconform.parity.differences import Difference
from memconform.parity.keys import TABLES
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.pairing import PAIRED
from memconform.parity.sketches import PROJECTIONS, TOLERANCE, is_same_vector
from memconform.stores.row import MEM0

VECTOR = "vector"  # as a difference's `field`

_ROWS_TRIED_FOR_A_SWAP = 100
_CLOSE = " AND ".join(f"abs(a.p{at} - b.p{at}) < {TOLERANCE}" for at in range(PROJECTIONS))
_SAME = f"(a.dimensions = b.dimensions AND {_CLOSE})"
_COMPARABLE = (
    f"FROM {PAIRED} WHERE a.text = b.text AND a.dimensions > 0 AND b.dimensions > 0 AND NOT b.hidden"
)
_NO_SPREAD = " AND ".join(f"max(p{at}) - min(p{at}) < {TOLERANCE}" for at in range(PROJECTIONS))
_ALL_ONE = f"SELECT min(text) <> max(text) AND count(*) > 2 AND {_NO_SPREAD} FROM news WHERE dimensions > 0"


class VectorsCheck(Check):
    def suspects(self) -> Iterator[str]:
        if self.comparison.after.layout.has_vectors:
            absent = "a.dimensions > 0" if self.comparison.before.layout.has_vectors else self._are_expected
            wrong = f"b.dimensions <> {self._usual[AFTER]} OR b.p0 = 0 OR {self._are_all_one}"
            wrong += f" OR a.dimensions > 0 AND NOT {_SAME}" if self._change else ""
            yield f"SELECT old FROM {PAIRED} WHERE if(b.dimensions = 0, {absent}, {wrong})"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        is_judged = self.comparison.after.layout.has_vectors and pair.was is not None and pair.now is not None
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

    def objections(self) -> Iterator[str]:
        if self._are_left_to_search and not self.comparison.searched_rows:
            yield "the vectors are from another embedder, and no row could be searched for"

    def coverage(self) -> Lines:
        if not self.comparison.after.layout.has_vectors:
            yield "vectors", "the rows after do not show any"
        elif any(self._usual):
            yield "the presence and shape of every vector"
            if self._are_left_to_search:
                yield "the values of vectors", "they are from another embedder, so search judged them"
            elif compared := self._counts[0]:
                yield f"the direction of {counted(compared, 'vector')}"
            elif not self._usual[BEFORE]:
                yield "the values of vectors", "the rows before do not show any"

    def field_rows(self) -> dict[str, int]:
        if not (self.comparison.after.layout.has_vectors and any(self._usual)):
            return {}
        table = TABLES[AFTER if self._usual[AFTER] else BEFORE]
        return {VECTOR: self.comparison.workspace.one(f"SELECT count(*) FROM {table} WHERE dimensions > 0")}

    @cached_property
    def _usual(self) -> list[int]:
        """The dimensions that most vectors have on each side, or 0."""
        query = (
            "SELECT dimensions FROM {} WHERE dimensions > 0 GROUP BY 1 ORDER BY count(*) DESC, min(n) LIMIT 1"
        )
        return [self.comparison.workspace.one(f"SELECT coalesce(({query.format(t)}), 0)") for t in TABLES]

    @cached_property
    def _counts(self) -> tuple[int, int]:
        """The vectors that can be compared, and those of them that differ."""
        query = f"SELECT count(*), count(*) FILTER (NOT {_SAME}) {_COMPARABLE}"
        return next(self.comparison.workspace.rows(query)) if all(self._usual) else (0, 0)

    @property
    def _are_expected(self) -> bool:
        """Every row of mem0 has one, although its exports leave them out."""
        is_mem0 = self.comparison.before.layout.name == MEM0
        return bool(self._usual[AFTER]) or self.comparison.searches_by == "text" or is_mem0

    @cached_property
    def _are_all_one(self) -> bool:
        """symfonic also lists its nodes without a vector, so a placeholder there hides no row."""
        are_new = self._usual[AFTER] and not self._usual[BEFORE] and not self.comparison.after.layout.scope
        return bool(are_new and self.comparison.workspace.one(_ALL_ONE))

    @cached_property
    def _change(self) -> Cause | None:
        """What happened to the vectors that differ."""
        (compared, differing), (old, new) = self._counts, self._usual
        if not differing:
            return None
        if self._are_swapped():
            return Cause("vectors-swapped", "it has another row's vector")
        if 10 * differing < 9 * compared:
            return Cause("vector-changed", "its vector changed, while other rows kept theirs")
        if self.comparison.searches_by == "text":
            return None
        sizes = f" ({old} dimensions became {new})" * (old != new)
        return Cause("other-embedder", f"its vector is from another embedder{sizes}")

    @property
    def _are_left_to_search(self) -> bool:
        return bool(self._counts[1] and not self._change)

    def _are_swapped(self) -> bool:
        workspace = self.comparison.workspace
        tried = f"SELECT b.* {_COMPARABLE} AND NOT {_SAME} ORDER BY b.n LIMIT {_ROWS_TRIED_FOR_A_SWAP}"
        workspace.run(f"CREATE TABLE tried AS {tried}")
        strangers = workspace.one(f"""
            SELECT count(DISTINCT b.n) FROM tried b JOIN olds a
            ON a.p0 BETWEEN b.p0 - {TOLERANCE} AND b.p0 + {TOLERANCE} WHERE {_SAME} AND a.text <> b.text
        """)
        return bool(2 * strangers > workspace.one("SELECT count(*) FROM tried"))

    def _cause(self, pair: Pair) -> Cause | None:
        old, new, mapping = pair.old.sketch, pair.new.sketch, self.comparison.mapping
        usual_before, usual = self._usual
        if new is None:
            is_lost = old is not None if self.comparison.before.layout.has_vectors else self._are_expected
            return Cause("vector-absent", "it has no vector") if is_lost else None
        if old and is_same_vector(old, new) and (new[0] == usual or old[0] != usual_before):
            return None
        if len(new) == 1:
            return Cause("vector-malformed", "its vector is empty, all zeros or not finite")
        if self._are_all_one:
            return Cause("vector-malformed", "it has the same vector as every other row")
        if new[0] != usual:
            return Cause("vector-malformed", f"its vector has {new[0]:.0f} dimensions, and most have {usual}")
        texts = pair.old.fields.get(mapping.before.text), pair.new.fields.get(mapping.after.text)
        return self._change if old and mapping.text_of(texts[0]) == mapping.text_of(texts[1]) else None
