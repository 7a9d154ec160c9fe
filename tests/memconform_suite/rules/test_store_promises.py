"""The rules for forgetting, filters, paging and expiry are fair, and the state machine mixes what it
should."""

import zlib

import pytest

from memconform_suite.failures import Undecided
from memconform_suite.rules import find_rule, rules_of
from memconform_suite.store_model.conditions import all_of, any_of, condition, meets
from memconform_suite.store_model.history import Delete, Publish, Reopen
from scripts.strength import pairs, replay
from tests.broken.store_full import SoundEngine
from tests.broken.store_mixed import DeletesOfForeignIdsNotSaved
from tests.conformant.engines import ENGINES
from tests.memconform_suite.rules.test_store_designs import cases_of
from tests.support.workdirs import workdirs_for

MIXED = find_rule("store.mixed-history")
OF_PROMISES = [rule for rule in rules_of("store") if rule.since == 3 and rule is not MIXED]


@pytest.mark.parametrize("factory", [SoundEngine, *ENGINES], ids=lambda factory: factory.__name__)
def test_a_correct_store_keeps_its_promises(factory, skipped_waits):
    store = replay.Subject(factory)
    found = {rule.id: store.first_failure(rule, cases_of(rule)) for rule in OF_PROMISES if store.takes(rule)}
    assert len(found) >= 7
    assert {id: alarm.failure for id, alarm in found.items() if alarm} == {}


def test_a_default_check_sends_each_operation_with_each_kind_of_value():
    with workdirs_for(MIXED):
        counts = pairs.cases_by_pair([MIXED, find_rule("store.any-history")], seed=0)
    assert [pair for pair, cases in counts.items() if not cases] == []


def test_files_that_cannot_be_read_prove_no_erasure():
    class KeepsAllInACompressedLog(SoundEngine):
        def lines(self):
            return zlib.decompress(self.path.read_bytes()).decode().split("\n")[:-1]

        def __init__(self, workdir):
            super().__init__(workdir)
            if self.path.exists():
                self.path.write_bytes(zlib.decompress(self.path.read_bytes()))

        def forget(self, scope):
            for row in [self.rows[key] for key in self.doomed(scope)]:
                self.delete(row["scope"], [row["record_id"]])

        def close(self):
            if self.path.exists():
                self.path.write_bytes(zlib.compress(self.path.read_bytes()))

    rule = find_rule("store.forgotten-text-erased")
    with pytest.raises(Undecided, match="cannot show that one is gone"):
        replay.Subject(KeepsAllInACompressedLog).first_failure(rule, cases_of(rule)[:1])


def test_a_drawn_history_is_reduced_to_what_its_failure_needs():
    store = replay.Subject(DeletesOfForeignIdsNotSaved)
    case = store.first_failure(MIXED, cases_of(MIXED)).case
    while smaller := store.first_failure(MIXED, case.smaller()):
        case = smaller.case
    assert [type(each) for each in case.operations] == [Publish, Delete, Reopen]
    [record] = case.operations[0].records
    assert not record["record_id"].isascii()
    assert record["text"].isascii() and len(record["text"]) < 50 and not record.get("metadata")


TEA, NOT_ONE = condition("topic", "eq", "tea"), condition("stars", "ne", 1)


@pytest.mark.parametrize(
    ("metadata", "where", "expected"),
    [
        ({"stars": 1.0}, condition("stars", "eq", 1), True),
        ({"stars": True}, condition("stars", "in", [1]), False),
        ({"stars": "9"}, condition("stars", "gt", 1), False),
        ({"stars": 2}, NOT_ONE, True),
        ({"stars": "1"}, NOT_ONE, None),
        ({"topic": "tea"}, all_of(TEA, NOT_ONE), None),
        ({"topic": "tea"}, any_of(TEA, NOT_ONE), True),
        ({}, all_of(TEA, NOT_ONE), False),
        ({"tags": "tea"}, condition("tags", "contains", "tea"), False),
    ],
)
def test_a_condition_is_met_or_not_or_left_open(metadata, where, expected):
    assert meets(metadata, where) is expected
