"""The order in which records are served, and where the list is cut."""

from collections.abc import Iterator
from itertools import permutations

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE
from memconform_suite.generators import edits
from memconform_suite.generators.lookalikes import rows_in_no_order
from memconform_suite.generators.recalls import Recall, in_rank_order, recalls, scored_rows
from memconform_suite.generators.rows import ROOT, USER, Row, good_row
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.admission.judging import Mismatch
from memconform_suite.rules.bridge.judging import expect_served

_SIBLING = [*ROOT, ["user", "bob"]]

# Each pair is low, high.
_CLOSE_CALLS = (
    *((0.1, 0.9), (0, 0.001), (-0.5, 0), (-0.5, 0.0), (-0.9, -0.1), (-0.9, 0.1), (-5, -2), (0.99, 1)),
    *((1, 1.5), (1.5, 2), (9, 10), (200, 1000), (0.5, 0.5 + 1e-4), (0.5, 0.5000000000000001)),
    *((0, 1e-300), (1e-7, 0.1), (1e300, 2e300), (-2e300, -1e300)),
)


def _uncut(rows: list[Row]) -> Recall:
    return Recall(USER, rows, len(rows))


def _distinct_scores(count: int) -> list[float]:
    return [(place * 7919 % 10007 - 2000) / 1000 for place in range(count)]


def _hidden_rows() -> list[Row]:
    bad = good_row("bad", USER)
    return [good_row("hidden", _SIBLING), *map(bad.spoiled, edits.core_flaws(USER)[:3])]


def _rankings() -> Iterator[Recall]:
    for pair in _CLOSE_CALLS:
        yield from (_uncut(scored_rows(scores)) for scores in (pair, pair[::-1]))
    for low, high in ((0.5, 0.9), (0.5, 0.500001)):
        for one, other in (rows for rows in rows_in_no_order() if len(rows) == 2):
            yield _uncut([one.edited({"score": low}), other.edited({"score": high})])
        first, second = scored_rows((low, high))
        yield _uncut([first.edited({"importance": 10}), second.edited({"importance": 1})])
    first, second = scored_rows((0.1, 0.9))
    yield _uncut([first.edited({"metadata.score": 1}), second.edited({"metadata.score": 0.05})])
    yield from (_uncut(scored_rows(scores)) for scores in permutations((-1, 0, 1)))
    # A dropped entry must take its score with it.
    for hidden in _hidden_rows():
        for score, *scores in permutations((0.1, 0.5, 0.9)):
            yield _uncut([hidden.edited({"score": score}), *scored_rows(scores)])
    yield from (_uncut(scored_rows(_distinct_scores(count))) for count in (12, 100, 101, 256, 257, 1100))


@rule("bridge.ranked-by-score", level=CORE, cases=[Enumerated(_rankings), Drawn(recalls(limited=False), 40)])
def records_are_ranked_by_score(adapter: Adapter, recall: Recall) -> None:
    """Records are served by their entry's `score`, highest first, and never by salience.

    Usual cause: taking importance or a distance for relevance, or treating a score of 0 as missing.
    """
    expect_served(adapter, recall, ordered=True, subject=Mismatch.REORDERED)


def _ties() -> Iterator[Recall]:
    for rows in rows_in_no_order():
        yield from (_uncut([row.edited({"score": score}) for row in rows]) for score in (0.5, 0))
    for scores in ((0, 0), (1, 1.0, 1), (0.0, -0.0, 0.0), (-1, -1), (0.1, 0.9, 0.1, 0.9)):
        yield _uncut(scored_rows(scores))
    for count in (5, 40, 300, 1100):
        rows = scored_rows([place * 5 % 3 / 4 for place in range(count)])
        yield from (Recall(USER, rows, limit) for limit in (count, count // 2, 1))


@rule("bridge.ties-as-given", level=CORE, breadth=1, cases=[Enumerated(_ties)])
def ties_stay_as_given(adapter: Adapter, recall: Recall) -> None:
    """Records with equal scores are served in the order given, also where the limit falls among them.

    Usual cause: sorting upwards and reversing, or breaking ties by salience or id.
    """
    expect_served(adapter, recall, ordered=True, subject=Mismatch.REORDERED | Mismatch.EXTRA)


def _limits() -> Iterator[Recall]:
    for scores in ((0.5,), (0.9, 0.1), (0.1, 0.9), (0.1, 0.5, 0.9), (0, -1, 0.5)):
        yield from (Recall(USER, scored_rows(scores), limit) for limit in (*range(len(scores) + 2), 10**6))
    for limit in (1, 2):
        yield in_rank_order(USER, [good_row("m1"), good_row("m2", USER), good_row("m3", USER)], limit)
        yield in_rank_order(USER, [good_row("m1", USER)] * 3, limit)
    for hidden in (*_hidden_rows(), good_row("child", [*USER, ["agent", "x"]])):
        for crowd in (1, 3, 40):
            yield in_rank_order(USER, [*[hidden] * crowd, good_row("m1"), good_row("m2")], 1)
    yield in_rank_order(USER, [*[good_row("hidden", _SIBLING)] * 1100, good_row("m1"), good_row("m2")], 1)
    for count, limit in ((12, 11), (40, 25), (130, 101), (300, 257), (1100, 1025), (5100, 3)):
        # The best entry comes last, where an early cut misses it.
        yield Recall(USER, scored_rows([*_distinct_scores(count - 1), 99]), limit)


@rule("bridge.limit-last", level=CORE, breadth=1, cases=[Enumerated(_limits), Drawn(recalls(), 50)])
def limit_is_applied_last(adapter: Adapter, recall: Recall) -> None:
    """The limit is applied after admission, the scope filter and ranking; 0 serves nothing.

    Usual cause: fetching `limit` entries, or a fixed multiple of it, and filtering afterwards.
    """
    expect_served(adapter, recall, ordered=True)
