"""Whether each row still has a vector that a search can use."""

from memconform.parity.causes import Cause
from memconform.parity.flat_rows import FlatRow
from memconform.parity.pairing import PAIRED
from memconform.parity.side import Side
from memconform.parity.sketches import PROJECTIONS, TOLERANCE, is_same_vector
from memconform.parity.workspace import Workspace
from memconform.stores.row import MEM0

_ROWS_TRIED_FOR_A_SWAP = 100
_CLOSE = " AND ".join(f"abs(a.p{at} - b.p{at}) < {TOLERANCE}" for at in range(PROJECTIONS))
_SAME = f"(a.dimensions = b.dimensions AND {_CLOSE})"
_COMPARABLE = (
    f"FROM {PAIRED} WHERE a.text = b.text AND a.dimensions > 0 AND b.dimensions > 0 AND NOT b.hidden"
)
_NO_SPREAD = " AND ".join(f"max(p{at}) - min(p{at}) < {TOLERANCE}" for at in range(PROJECTIONS))
_ALL_ONE = f"SELECT min(text) <> max(text) AND count(*) > 2 AND {_NO_SPREAD} FROM news WHERE dimensions > 0"


class Vectors:
    def __init__(self, workspace: Workspace, before: Side, after: Side, *, can_search_text: bool) -> None:
        self._is_shown_before, self._is_shown = before.layout.has_vectors, after.layout.has_vectors
        # Every row of mem0 has one, although its exports leave them out.
        self._are_expected = bool(after.dimensions) or can_search_text or before.layout.name == MEM0
        self._usual = max(after.dimensions, key=after.dimensions.__getitem__, default=0)
        self._usual_before = max(before.dimensions, key=before.dimensions.__getitem__, default=0)
        self.compared = self.differing = 0
        if before.dimensions and after.dimensions:
            [(self.compared, self.differing)] = workspace.rows(
                f"SELECT count(*), count(*) FILTER (NOT {_SAME}) {_COMPARABLE}"
            )
        # symfonic also lists its nodes without a vector, so a placeholder there hides no row.
        are_new = after.dimensions and not before.dimensions and not after.layout.scope
        self._are_all_one = bool(are_new and workspace.one(_ALL_ONE))
        self._change: Cause | None = None
        if self.differing and _are_swapped(workspace):
            self._change = Cause("vectors-swapped", "it has another row's vector")
        elif self.differing and 10 * self.differing < 9 * self.compared:
            self._change = Cause("vector-changed", "its vector changed, while other rows kept theirs")
        elif self.differing and not can_search_text:
            sizes = f" ({self._usual_before} dimensions became {self._usual})" * (
                self._usual_before != self._usual
            )
            self._change = Cause("other-embedder", f"its vector is from another embedder{sizes}")
        self.are_left_to_search = bool(self.differing and not self._change)

    @property
    def doubtful(self) -> str:
        """SQL for the pairs, of `a` and `b`, that `cause` must look at."""
        if not self._is_shown:
            return "false"
        absent = "a.dimensions > 0" if self._is_shown_before else str(self._are_expected)
        changed = f"a.dimensions > 0 AND NOT {_SAME}" if self._change else "false"
        malformed = f"b.dimensions <> {self._usual} OR b.p0 = 0"
        malformed += f" OR {self._are_all_one}"
        return f"CASE WHEN b.dimensions = 0 THEN {absent} ELSE {malformed} OR {changed} END"

    def cause(self, old: FlatRow, new: FlatRow, *, has_same_text: bool) -> Cause | None:
        if not self._is_shown:
            return None
        if new.sketch is None:
            is_lost = old.sketch is not None if self._is_shown_before else self._are_expected
            return Cause("vector-absent", "it has no vector") if is_lost else None
        if (
            old.sketch
            and is_same_vector(old.sketch, new.sketch)
            and (new.sketch[0] == self._usual or old.sketch[0] != self._usual_before)
        ):
            return None
        if len(new.sketch) == 1:
            return Cause("vector-malformed", "its vector is empty, all zeros or not finite")
        if self._are_all_one:
            return Cause("vector-malformed", "it has the same vector as every other row")
        if new.sketch[0] != self._usual:
            return Cause(
                "vector-malformed", f"its vector has {new.sketch[0]} dimensions, and most have {self._usual}"
            )
        return self._change if old.sketch and has_same_text else None


def _are_swapped(workspace: Workspace) -> bool:
    tried = f"SELECT b.* {_COMPARABLE} AND NOT {_SAME} ORDER BY b.n LIMIT {_ROWS_TRIED_FOR_A_SWAP}"
    workspace.run(f"CREATE TABLE tried AS {tried}")
    strangers = workspace.one(f"""
        SELECT count(DISTINCT b.n) FROM tried b JOIN olds a
        ON a.p0 BETWEEN b.p0 - {TOLERANCE} AND b.p0 + {TOLERANCE} WHERE {_SAME} AND a.text <> b.text
    """)
    return bool(2 * strangers > workspace.one("SELECT count(*) FROM tried"))
