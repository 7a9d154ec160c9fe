"""What the sketches of both sides show of the vectors as a whole."""

from functools import cached_property

from memconform.parity.comparison import Comparison
from memconform.parity.keys import TABLES
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.pairing import PAIRED
from memconform.parity.sketches import FLOAT16_EPSILON, PROJECTIONS, TOLERANCE
from memconform.stores.source import PLAIN

# If this share of the vectors changed, the rows were embedded again. The others are then a question.
_EMBEDDED_AGAIN = 0.9

_CLOSE = " AND ".join(f"abs(a.p{at} - b.p{at}) < {TOLERANCE}" for at in range(PROJECTIONS))
SAME = f"(a.dimensions = b.dimensions AND {_CLOSE})"
RESCALED = f"({SAME} AND abs(a.length - b.length) > {FLOAT16_EPSILON} * a.length)"
COMPARABLE = f"FROM {PAIRED} WHERE a.text = b.text AND a.dimensions > 0 AND b.dimensions > 0 AND NOT b.hidden"


def is_one_kind(comparison: Comparison) -> bool:
    """Whether both sides are one kind of store. Plain tables are so only within one product."""
    old, new = comparison.sources
    products = {each.table_settings and each.table_settings.product for each in (old, new)}
    return old.layout.name == new.layout.name and (old.layout.name not in PLAIN or len(products) == 1)


class VectorSummary:
    def __init__(self, comparison: Comparison) -> None:
        self._workspace = comparison.workspace
        self.settings = [source.search_settings for source in comparison.sources]
        self.metrics = [settings and settings.metric for settings in self.settings]

    @cached_property
    def usual(self) -> list[int]:
        """The dimensions that most vectors have on each side, or 0."""
        query = (
            "SELECT dimensions FROM {} WHERE dimensions > 0 GROUP BY 1 ORDER BY count(*) DESC, min(n) LIMIT 1"
        )
        return [self._workspace.one(f"SELECT coalesce(({query.format(t)}), 0)") for t in TABLES]

    @cached_property
    def counts(self) -> tuple[int, int, int]:
        """The vectors that can be compared, those with another direction, and those with another length."""
        query = f"SELECT count(*), count(*) FILTER (NOT {SAME}), count(*) FILTER ({RESCALED}) {COMPARABLE}"
        return next(self._workspace.rows(query)) if all(self.usual) else (0, 0, 0)

    @property
    def are_kept(self) -> bool:
        return self.counts[0] > 0 and not self.counts[1]

    @property
    def are_new(self) -> bool:
        return self.counts[1] > 0 and self.counts[1] >= _EMBEDDED_AGAIN * self.counts[0]

    def ranks_by_direction(self, side: int) -> bool:
        """Cosine does, and so do dot and l2 among vectors of one length. An unknown metric is one of them."""
        metric, settings = self.metrics[side], self.settings[side]
        if metric == "cosine":
            return True
        # A sketch has the length of all of a row's vectors together.
        is_single = not settings or len(settings.vectors) < 2
        varies = (
            f"SELECT max(length) > {1 + FLOAT16_EPSILON} * min(length) FROM {TABLES[side]} WHERE NOT hidden"
        )
        return metric in ("dot", "l2", None) and is_single and not self._workspace.one(varies)

    @cached_property
    def rank_alike(self) -> bool:
        """Whether neither a metric nor a length can change who is nearest. New vectors are judged alone."""
        return self.ranks_by_direction(AFTER) and (self.are_new or self.ranks_by_direction(BEFORE))

    @cached_property
    def metric_may_differ(self) -> bool:
        """In a way that changes who is nearest."""
        old, new = self.metrics
        if not self.usual[AFTER] or (old and old == new) or not (old or new or self.counts[2]):
            return False
        return not self.rank_alike

    @cached_property
    def length_counts(self) -> bool:
        old, new = self.metrics
        if not self.counts[2] or new in (None, "cosine") or self.rank_alike:
            return False
        return old == new or (old is None and not self.ranks_by_direction(AFTER))
