"""Comparing what a bridge served with what the rows say it must."""

from memconform_suite.answers import Record
from memconform_suite.calling import Adapter
from memconform_suite.generators.recalls import Recall, Recalls
from memconform_suite.generators.scopes import sees
from memconform_suite.rules.admission.judging import Mismatch, due, expect_records


def expect_served(
    adapter: Adapter, recall: Recall, *fields: str, ordered: bool = False, subject: Mismatch = Mismatch.ANY
) -> list[Record]:
    """Make the call: just the best visible records must come back, right in these fields."""
    entries = [row.entry for row in recall.rows]
    served: list[Record] = adapter.call("recall_legacy", recall.scope, entries, recall.limit)
    visible = [row for row in recall.rows if row.record and sees(recall.scope, row.record.scope)]
    wanted = due(sorted(visible, key=lambda row: -row.entry["score"]), served)[: recall.limit]
    expect_records(served, wanted, *fields, about="the records served", ordered=ordered, subject=subject)
    return served


def expect_each_served(
    adapter: Adapter, history: Recalls, *fields: str, ordered: bool = False, subject: Mismatch = Mismatch.ANY
) -> None:
    for number, recall in enumerate(history.recalls):
        if history.reopen and number:
            adapter.reopen()
        expect_served(adapter, recall, *fields, ordered=ordered, subject=subject)
