"""The one judge of every row that SQL could not prove to be unchanged."""

from collections.abc import Iterator, Sequence

from memconform.parity.checks.check import Check, Pair
from memconform.parity.comparison import Comparison
from memconform.parity.differences import Difference
from memconform.parity.mapping import AFTER, BEFORE
from memconform.stores.source import Scope, StoredRow


def differences(comparison: Comparison, checks: Sequence[Check]) -> Iterator[Difference]:
    """Each check sees every pair that any check asks for, so one row's differences come together."""
    for pair in _pairs(comparison, [query for check in checks for query in check.suspects()]):
        for check in checks:
            yield from check.of_pair(pair) if isinstance(pair, Pair) else check.of_missing(*pair)
    for check in checks:
        yield from check.of_store()


def _pairs(
    comparison: Comparison, suspects: Sequence[str]
) -> Iterator[Pair | tuple[StoredRow, list[Scope], int]]:
    workspace, before, after = comparison.workspace, comparison.before, comparison.after
    workspace.run(f"""
        CREATE TABLE suspects AS
        SELECT a.n AS old, new, is_guess, id, text FROM olds a LEFT JOIN pairs ON a.n = old
        WHERE a.n IN ({" UNION ALL ".join(f"({query})" for query in suspects)})
    """)
    before.prefetch("SELECT old AS n FROM suspects")
    after.prefetch("SELECT new AS n FROM suspects")
    query = """
        SELECT old, new, is_guess, places FROM suspects LEFT JOIN (
            SELECT id, text, list(DISTINCT scope) AS places FROM copies
            WHERE id <> 0 AND NOT (hidden OR is_observed) GROUP BY ALL
        ) USING (id, text) ORDER BY old
    """
    for number, partner, is_guess, places in workspace.rows(query):
        comparison.options.progress("Explaining differences", number, len(before))
        old, copies = before[number], [comparison.scopes[place] for place in places or ()]
        if partner is None:
            yield old, copies, number
        else:
            new = after[partner]
            yield Pair(
                old,
                new,
                comparison.served_at(BEFORE, old),
                comparison.served_at(AFTER, new),
                is_guess,
                copies,
                number,
            )
