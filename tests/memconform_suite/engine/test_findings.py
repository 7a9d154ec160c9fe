"""One defect is one finding, led by the rule that names it."""

import io
import math
import re

import pytest

from memconform_suite import AdapterSpec, CheckSettings, run_check
from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.engine.clues import clue_of
from memconform_suite.engine.findings import findings_of
from memconform_suite.engine.results import Clue, Failure, Finding, RuleResult
from memconform_suite.engine.search import Counterexample, Discovery, Search
from memconform_suite.failures import Crashed
from memconform_suite.legacy.service import Limits
from memconform_suite.reports.github import check_annotations, check_summary
from memconform_suite.reports.html import check_page
from memconform_suite.reports.terminal import print_check, telling_first_failure
from memconform_suite.reports.text import explanation
from memconform_suite.rule import Enumerated
from memconform_suite.rules import find_rule, rules_of
from scripts.strength.findings import first_finding
from tests.broken import audit_conventions, audit_reruns, defects
from tests.broken.admission_base import Stepwise
from tests.memconform_suite.engine.running import ADAPTERS, LAYER, ORDER, ROOT, check
from tests.memconform_suite.engine.test_search import toy_rule
from tests.support.checking import counterexample

EXPLAINED = "admission.exclusions-explained"


class MatchesLayersByPrefix(Stepwise):
    def before(self, entry):
        return entry | {"layer": "semantic"} if str(entry.get("layer")).startswith("sem") else entry


@pytest.fixture(scope="module")
def result():
    rules = [ORDER, EXPLAINED, "admission.bad-entry-isolated", LAYER, ROOT]
    settings = CheckSettings(rules=rules, profile="quick", jobs=1, failures_folder=None)
    return run_check(AdapterSpec(f"{__name__}:MatchesLayersByPrefix"), settings)


def test_the_json_lists_every_rule_and_groups_them(result):
    report = result.to_json()
    failed = [rule["id"] for rule in report["rules"] if rule["status"] == "failed"]
    [finding] = report["findings"]
    assert (failed[0], finding["rule"]) == (ORDER, LAYER)
    assert sorted([LAYER, *finding["also"]]) == sorted(failed)


def test_each_report_leads_with_the_finding(result):
    brief, verbose = io.StringIO(), io.StringIO()
    print_check(result, brief)
    print_check(result, verbose, verbose=True)
    assert re.findall(r"^FAILED (admission\S+)", brief.getvalue(), re.M) == [LAYER]
    assert re.search(f"Also fails[^(]+{ORDER}", brief.getvalue())
    assert verbose.getvalue().count("  Failure  ") == len(result.with_status("failed"))
    [annotation] = check_annotations(result)
    assert annotation.startswith(f"::error title={LAYER}") and ORDER in annotation
    for text in (check_summary(result), check_page(result)):
        assert text.index(LAYER) < text.index(ORDER)


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("ExclusionsPileUp", "admission.calls-independent"),  # needs a second call
        ("DefaultTenant", "admission.unattributable-excluded"),  # one call is enough
        ("MetadataIdCollides", "admission.record-id"),  # the field that differs names the rule
        ("MergesEqualTexts", "admission.nothing-merged"),  # a lost record is no matter of order
        ("CachesByCue", "store.scopes-isolated"),  # and not the broader rule about many scopes
    ],
)
def test_the_rule_that_is_about_the_defect_leads(name, rule):
    [defect] = [defect for defect in defects(rule.partition(".")[0]) if defect.name == name]
    assert first_finding(defect) == rule


@pytest.mark.parametrize(
    ("name", "own", "other"),
    [
        ("PossiblyCappedOnlyOverTheCap", "unknown-without-raw", "evidence-outlives-its-store"),
        ("LastObservationWins", "monotonic-reruns", "outcomes-named"),
        ("ForgetsTheRevisionOnReopening", "record-is-a-projection", "revision-follows-changes"),
    ],
)
def test_a_rule_that_fails_in_what_it_only_relies_on_joins_the_finding(name, own, other):
    [defect] = [defect for defect in defects("audit") if defect.name == name]
    results = [counterexample(defect.factory, f"audit.{rule}", shrink=True) for rule in (other, own)]
    assert findings_of(results) == (Finding(f"audit.{own}", (f"audit.{other}",)),)


def test_a_late_or_large_case_counts_against_a_rule_unless_it_is_pointed():
    def distance(id, passed_before, case):
        rule, found = find_rule(id), Counterexample(case, Crashed("wrong"), [])
        return clue_of(rule, Discovery(rule.sources[-1], passed_before, case, found)).distance

    small, large = Sighting(), Sighting("s" * 20_000)
    plain, pointed = "audit.unknown-without-raw", "audit.vectors-matched"
    assert distance(plain, 0, small) < distance(plain, 200, small) < distance(plain, 200, large)
    assert distance(pointed, 0, small) == distance(pointed, 200, large) < distance(plain, 200, small)


def failed(id, distance, symptom, kind="wrong_answer", **clue):
    failure, family = Failure(kind, symptom), id.partition(".")[0]
    return RuleResult(
        id, family, "core", "failed", "", "", failure=failure, clue=Clue(distance, symptom, **clue)
    )


@pytest.mark.parametrize(
    ("other", "is_grouped"),
    [
        (failed("store.b", 2, "the order"), True),
        (failed("store.b", 12, "the scope"), True),
        (failed("store.b", 2, "the scope", case="c"), True),
        (failed("store.b", 2, "the scope"), False),
        (failed("store.b", 12, "the order", "crash"), False),
        (failed("store.b", 12, "the order", has_own_cause=True), False),
        (failed("audit.b", 12, "the order"), False),
    ],
)
def test_a_failure_that_shows_another_defect_is_another_finding(other, is_grouped):
    apart = (Finding("store.a"), Finding(other.id))
    found = findings_of([failed("store.a", 1, "the order", case="c"), other])
    assert found == ((Finding("store.a", (other.id,)),) if is_grouped else apart)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("WipesItselfOnOpening", "emptied on opening"),
        ("DeleteReachesEverybody", "deleting by id"),
        ("DeleteStopsAtAHundred", "one page"),
        ("MergesNearDuplicates", "near-duplicates"),
        ("EmptyCueListsEverything", "blank cue"),
    ],
)
def test_the_first_finding_names_a_reported_fault(name, words):
    [defect] = [defect for defect in defects("store") if defect.name == name]
    assert first_finding(defect) == defect.caught_by
    assert words in counterexample(defect.factory, defect.caught_by).usual_cause


@pytest.mark.parametrize(
    ("factory", "rule", "words"),
    [
        (audit_conventions.RefusesANullHash, "class-follows-survivors", "may each be null"),
        (audit_conventions.RunRefusesNull, "class-follows-survivors", "may each be null"),
        (audit_conventions.TakesAStatedHashForMaterial, "raw-hash-exact", "`raw_sha256` that is right"),
        (audit_conventions.RefusesAnUndatedRow, "vectors-matched", "demanding a `timestamp`"),
        (audit_conventions.RefusesAnEmptyRun, "revision-follows-changes", "without observations"),
    ],
)
def test_a_convention_is_named_as_the_cause(factory, rule, words):
    assert words in counterexample(factory, f"audit.{rule}", level="core").usual_cause


def test_a_changed_argument_is_shown():
    shown = explanation(counterexample(audit_reruns.RunSortsVectorsInPlace, "audit.record-is-a-projection"))
    assert re.search(r'Differs at +\[0\]\[0\]\["vectors"\]\[0\]\["chunk_idx"\]', shown)


def test_a_case_at_the_default_limits_is_preferred():
    small, large = Sighting(limits=Limits(preview_entries=1)), Sighting(source="a longer name")

    def trial(case):
        return Counterexample(case, Crashed("another defect" if case.source == "other" else "wrong"), [])

    search = Search(toy_rule(Enumerated(lambda: [small, Sighting("other"), large])), trial, math.inf)
    search.run("strict", seed=0)
    assert (search.first.case, search.smallest.case) == (small, large)


@pytest.mark.parametrize("jobs", [1, 2])
def test_fail_fast_starts_no_rule_after_a_failure(jobs):
    rules = [rule.id for rule in rules_of("capability") if rule.since == 1]
    spec = AdapterSpec("tests.broken.capability_stages:AlwaysRetrieves")
    result = run_check(spec, CheckSettings(rules=rules, jobs=jobs, fail_fast=True, failures_folder=None))
    assert not result.ok and 1 <= result.counts["failed"] <= jobs
    assert sorted([rule.id for rule in result.rules] + list(result.not_run)) == sorted(rules)
    assert f"{len(result.to_json()['not_run'])} not run" in result.summary


def test_fail_fast_runs_every_rule_that_passes():
    assert check("Correct", rules=[LAYER, ROOT], fail_fast=True).counts["passed"] == 2


def test_the_first_failure_is_told_before_the_check_ends(capsys):
    told = []
    settings = CheckSettings(rules=[ORDER, LAYER], profile="quick", jobs=1, failures_folder=None)
    tell = telling_first_failure(lambda *_: told.append(capsys.readouterr().err))
    run_check(AdapterSpec(f"{ADAPTERS}:Reverses"), settings, tell)
    assert told[0].startswith(f"First failure: {ORDER}: wrong answer") and told[1] == ""
