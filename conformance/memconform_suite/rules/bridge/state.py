"""A bridge remembers nothing."""

from collections.abc import Iterator
from itertools import permutations

from hypothesis import strategies as st

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.generators.lookalikes import neighbouring_rows
from memconform_suite.generators.recalls import Recall, Recalls, in_rank_order, recalls, scored_rows
from memconform_suite.generators.rows import ROOT, USER, good_row
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.admission.judging import ALL_FIELDS
from memconform_suite.rules.bridge.judging import expect_each_served


def _neighbours_in_turn(strict: bool) -> Iterator[Recalls]:
    for pair in neighbouring_rows(strict=strict):
        for reopen in (False, True):
            yield Recalls([in_rank_order(USER, [row]) for row in (*pair, *pair)[reopen:]], reopen)


def _histories() -> Iterator[Recalls]:
    homes = (USER, ROOT, [*ROOT, ["user", "bob"]], [["tenant", "oak"], ["user", "ann"]])
    rows = [good_row(f"m{number}", home) for number, home in enumerate(homes)]
    first = Recall(USER, scored_rows((0.1, 0.9)), 2)
    others = (
        first,
        Recall(USER, [], 2),
        Recall(USER, first.rows, 1),
        Recall(USER, scored_rows((0.9, 0.1)), 2),
    )
    for reopen in (False, True):
        yield from (Recalls([first, other, first], reopen) for other in others)
        yield from (Recalls([other, first], reopen) for other in others)
        for queries in permutations(homes, 2):
            yield Recalls([in_rank_order(query, rows) for query in queries], reopen)
    yield from _neighbours_in_turn(strict=False)
    yield Recalls([in_rank_order(homes[number % len(homes)], rows) for number in range(130)])


@rule(
    "bridge.calls-independent",
    level=CORE,
    is_about_sequence=True,
    cases=[
        Enumerated(_histories),
        Drawn(st.builds(Recalls, st.lists(recalls(), min_size=2, max_size=3), st.booleans()), 15),
        Enumerated(lambda: _neighbours_in_turn(strict=True), STRICT),
    ],
)
def calls_are_independent(adapter: Adapter, history: Recalls) -> None:
    """A recall owes nothing to an earlier one, whether or not the adapter was reopened since.

    Usual cause: a cache of records, scores or answers whose key leaves out the scope or the entries.
    """
    expect_each_served(adapter, history, *ALL_FIELDS, ordered=True)
