"""A failure blames only the steps that it needs, and shows all of those."""

from functools import partial

from memconform_suite.engine.blame import calls_that_repeat, repeats
from memconform_suite.engine.findings import findings_of
from memconform_suite.engine.search import try_case
from memconform_suite.generators.records import ANN, OTHER_TEXT, record
from memconform_suite.rules import find_rule
from memconform_suite.store_model.history import Delete, Flush, History, Reopen, SerialHistory, Write
from memconform_suite.transport.local import LocalConnection
from tests.memconform_suite.engine.stores import Buggy, StaleCache
from tests.support.checking import judge_of

REOPENING = find_rule("store.survives-reopening")


def judge(bugs):
    return judge_of(LocalConnection(partial(Buggy, bugs=bugs)), shrink=True)


def shown(result):
    return [call.call.partition("(")[0] or "reopen" for call in result.failure.calls]


def test_reopening_is_not_blamed_for_a_case_that_fails_without_it():
    cannot_be_reduced = SerialHistory([Write([record("r1", ANN, "a\tb")]), Flush(), Reopen()])
    result = judge("tab").replay(REOPENING, cannot_be_reduced)
    assert shown(result) == ["write", "flush", "recall"]
    assert result.usual_cause == "" and "fails without reopening" in result.failure.notes[0]


def test_it_is_blamed_where_the_case_passes_without_it():
    result = judge("undelete").judge(REOPENING)
    assert "reopen" in shown(result) and result.usual_cause == REOPENING.usual_cause


def test_a_rule_whose_step_played_no_part_does_not_lead_the_finding():
    results = [judge("tab").judge(rule) for rule in (REOPENING, find_rule("store.any-text"))]
    assert findings_of(results)[0].rule == "store.any-text"


def test_the_recall_that_fills_a_cache_is_shown_and_the_other_routine_reads_are_not():
    records = [record("r1", ANN, OTHER_TEXT), record("r2", ANN)]
    history = History([Write(records), Flush(), Delete(ANN, ["r2"])], look_after_each=True)
    connection = LocalConnection(StaleCache)
    found = try_case(REOPENING, history, connection)
    calls = calls_that_repeat(found, connection, 60)
    assert [call.method for call in calls] == ["write", "flush", "recall", "delete", "recall"]
    assert repeats(calls, found.failure, connection)
    assert not repeats(calls[:2] + calls[3:], found.failure, connection)
    reported = judge_of(connection, shrink=True).replay(REOPENING, history)
    assert shown(reported) == [call.method for call in calls]
