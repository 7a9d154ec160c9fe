"""Queries to a bridge, with the legacy entries that it is given."""

from collections.abc import Iterator, Sequence

from hypothesis import strategies as st

from memconform_suite.answers import Scope
from memconform_suite.cases import Case, without_some
from memconform_suite.generators.entries import legacy_batches
from memconform_suite.generators.rows import USER, Row, good_row, smaller_lists
from memconform_suite.generators.scopes import scopes

__all__ = ["Recall", "Recalls", "in_rank_order", "recalls", "scored_rows"]

_SCORES = st.sampled_from((0.5, 0.9, 0.1, 0, 1, -0.25, -3, 9, 10)) | st.floats(-100, 100)


class Recall(Case):
    """One call of `recall_legacy`. Every entry that is a mapping has a score."""

    scope: Scope
    rows: list[Row]
    limit: int

    def smaller(self) -> Iterator["Recall"]:
        return (Recall(self.scope, list(rows), self.limit) for rows in without_some(tuple(self.rows)))


class Recalls(Case):
    """Calls to one adapter, in turn."""

    recalls: list[Recall]
    reopen: bool = False

    def smaller(self) -> Iterator["Recalls"]:
        return (Recalls(recalls, self.reopen) for recalls in smaller_lists(self.recalls))


def _scored(row: Row, score: float) -> Row:
    return row if row.entry is None else row.edited({"score": score})


def in_rank_order(scope: Scope, rows: Sequence[Row], limit: int | None = None) -> Recall:
    """Scores fall in the order given, so ranking plays no part. The default limit cuts nothing."""
    ranked = [_scored(row, round(1 - (place + 1) / (len(rows) + 1), 6)) for place, row in enumerate(rows)]
    return Recall(scope, ranked, len(rows) + 1 if limit is None else limit)


def scored_rows(scores: Sequence[float], scope: Scope = USER) -> list[Row]:
    """A good entry for each score, with ids, texts and importances in no order."""
    return [
        good_row(f"m{(place + 2) * 3 % 7}-{place}", scope).edited(
            {"score": score, "importance": 1 + (2 + place * 7) % 10}
        )
        for place, score in enumerate(scores)
    ]


@st.composite
def recalls(draw: st.DrawFn, *, ranked: bool = True, limited: bool = True, strict: bool = False) -> Recall:
    """Good and bad entries in and around the query's scope."""
    scope = draw(scopes())
    rows = draw(legacy_batches(near=scope, strict=strict)).rows
    limit = draw(st.integers(0, len(rows) + 1)) if limited else len(rows)
    if not ranked:
        return in_rank_order(scope, rows, limit)
    return Recall(scope, [_scored(row, draw(_SCORES)) for row in rows], limit)
