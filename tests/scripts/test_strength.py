"""The commands in scripts/strength must be able to fail. Their full runs are outside CI."""

import pytest

from memconform_suite.contract import FAMILIES
from memconform_suite.rules import find_rule
from scripts.strength import defects, replay, seeds, targets
from tests.broken import Defect
from tests.broken.admission_base import Stepwise
from tests.broken.admission_fields import OriginDefaultsToLegacy

ORIGIN, LAYER = find_rule("admission.origin"), find_rule("admission.layer")


@pytest.fixture
def two_rules(monkeypatch):
    monkeypatch.setattr(defects, "rules_of", lambda family: [ORIGIN, LAYER] if family == "admission" else [])


def test_a_caught_defect_stands_under_its_rule(two_rules):
    defect = Defect(OriginDefaultsToLegacy, ORIGIN.id, "core")
    catches = {defect: defects.rules_that_catch(defect)}
    assert catches[defect] == [ORIGIN.id]
    assert defects.problems(catches, [ORIGIN]) == []
    assert list(defects.listing(catches)) == [
        "admission.origin (core): OriginDefaultsToLegacy. Makes up an origin where the entry has none."
    ]


def test_an_escaped_defect_and_an_idle_rule_are_problems(two_rules):
    no_defect = Defect(Stepwise, ORIGIN.id, "core")
    assert defects.problems({no_defect: defects.rules_that_catch(no_defect)}, [LAYER]) == [
        "Stepwise escapes admission.origin at the core level",
        "admission.layer catches nothing",
    ]


def test_an_alarm_names_the_adapter_the_rule_and_the_seed(monkeypatch):
    monkeypatch.setattr(seeds, "ADAPTERS", {"core": (Stepwise, OriginDefaultsToLegacy)})
    tried, alarms = seeds.try_rule((ORIGIN.id, 1, ["Stepwise", "OriginDefaultsToLegacy"]))
    assert tried["Stepwise at core"] == len(replay.cases_of(ORIGIN, level="core"))
    assert alarms == ["OriginDefaultsToLegacy fails admission.origin at core, seed 0: the admitted records"]


def test_a_later_seed_draws_other_cases_and_repeats_no_enumerated_one():
    whole = replay.cases_of(ORIGIN, seed=1)
    drawn = replay.cases_of(ORIGIN, seed=1, drawn_only=True)
    assert 0 < len(drawn) < len(whole)
    assert whole[-len(drawn) :] == drawn != replay.cases_of(ORIGIN, seed=2, drawn_only=True)


def test_every_family_has_modules_to_mutate():
    modules = targets.families_by_module()
    assert modules["store/sqlite.py"] == ("store",)
    assert {family for families in modules.values() for family in families} == set(FAMILIES)


def test_a_module_that_is_gone_is_not_left_unmeasured(monkeypatch, tmp_path):
    monkeypatch.setattr(targets, "PACKAGE", tmp_path)
    with pytest.raises(LookupError, match="no module or package scope"):
        targets.families_by_module()
