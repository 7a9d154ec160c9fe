"""The quick profile, and reducing large cases."""

import math

from hypothesis import strategies as st

from memconform_suite import AdapterSpec, CheckSettings, run_check
from memconform_suite.cases import Case, without_some
from memconform_suite.engine.search import Counterexample, Search
from memconform_suite.engine.selection import left_out_reason
from memconform_suite.failures import Crashed
from memconform_suite.rule import Drawn, Enumerated
from memconform_suite.rules import find_rule
from tests.memconform_suite.engine.test_search import judged, toy_rule


def tried(**settings):
    cases = []

    def check(adapter, case):
        cases.append(case)
        adapter.call("admit", [])

    judged(toy_rule(Enumerated(lambda: range(200)), check=check), profile="quick", **settings)
    return cases


def test_it_tries_the_first_fixed_cases_and_a_sample_that_the_seed_chooses():
    assert tried()[:3] == [0, 1, 2] and 35 < len(tried()) < 50 and max(tried()) > 180
    assert tried() == tried() != tried(seed=1)


def test_a_rule_that_was_named_tries_every_fixed_case():
    assert tried(rules=["admission.toy"]) == list(range(200))


def test_it_stops_a_large_case_unless_that_is_the_first():
    finished = []

    def check(adapter, size):
        adapter.call("admit", [None] * size)
        finished.append(size)

    result = judged(toy_rule(Enumerated(lambda: [1000, 2000, 1]), check=check), profile="quick")
    assert (finished, result.cases) == ([1000, 1], 2)


def test_races_are_skipped_openly_unless_they_were_asked_for():
    race = find_rule("store.overlapping-calls")
    assert left_out_reason(race, CheckSettings(profile="quick"))
    for asked in ({"no_skips": True}, {"rules": [race.id]}, {"always_timed": True}, {"profile": "default"}):
        assert not left_out_reason(race, CheckSettings(**{"profile": "quick"} | asked))
    settings = CheckSettings(families=["store"], profile="quick", jobs=1, failures_folder=None, ruleset=2)
    result = run_check(AdapterSpec("memconform.reference:ReferenceAdapter"), settings)
    assert result.verdict == "partial" and race.id in [rule.id for rule in result.with_status("skipped")]


class Numbers(Case, frozen=True):
    items: tuple[int, ...]

    def smaller(self):
        return map(Numbers, without_some(self.items))


def test_a_case_that_hypothesis_cannot_shrink_is_reduced_in_few_tries():
    tries, needed = [], set(range(0, 1000, 50))

    def trial(case):
        tries.append(case)
        return Counterexample(case, Crashed("all are there"), []) if needed <= set(case.items) else None

    cases = st.integers(1000, 2000).map(lambda count: Numbers(tuple(range(count))))
    search = Search(toy_rule(Drawn(cases, shrinks=False)), trial, math.inf)
    search.run("strict", 0)
    assert set(search.smallest.case.items) == needed and len(tries) < 1000
