"""Drawing, shrinking and counting cases."""

import math
import subprocess
import sys

import pytest
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers

from memconform_suite import AdapterSpec, CheckSettings, run_check
from memconform_suite.engine.check import counting_results
from memconform_suite.engine.search import Counterexample, Search
from memconform_suite.expect import expect, expect_that
from memconform_suite.failures import Crashed, MalformedAnswer
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.transport.local import LocalConnection
from tests.memconform_suite.engine.adapters import Correct, Logs
from tests.memconform_suite.engine.running import ADAPTERS, LAYER, ORDER, ROOT, check
from tests.support.checking import counterexample, judge_of
from tests.support.commands import REPOSITORY


def toy_rule(*sources, check=lambda adapter, case: adapter.call("admit", [])):
    return rule("admission.toy", level="core", cases=sources)(check)


def searched(failure_of, seconds):
    def trial(case):
        return (failure := failure_of(case)) and Counterexample(case, failure, [])

    searching = Search(toy_rule(Drawn(st.integers(0, 10**9))), trial, seconds)
    searching.run("strict", 0)
    return searching


def test_a_failure_shrinks_unless_time_has_run_out():
    def failure_of(case):
        return Crashed("large") if case > 1000 else None

    patient, hurried = searched(failure_of, math.inf), searched(failure_of, 0)
    assert (patient.smallest.case, patient.ran_out_of_time) == (1001, False)
    assert (hurried.smallest, hurried.ran_out_of_time) == (hurried.first, True)


def test_shrinking_does_not_slide_to_another_kind_of_failure():
    seen = []

    def failure_of(case):
        seen.append(case)
        return Crashed("large") if case > 1000 else MalformedAnswer() if max(seen) > 1000 else None

    assert searched(failure_of, math.inf).smallest.case == 1001


@pytest.mark.parametrize(
    ("least_failing", "level", "reported"), [(3, "core", 3), (900, "core", 1000), (3, "strict", 1000)]
)
def test_a_fixed_case_gives_way_to_a_smaller_drawn_one(least_failing, level, reported):
    def check(adapter, size):
        adapter.call("admit", [None] * size)
        expect_that(size < least_failing, about="the size", expected="less", actual=size)

    sized = toy_rule(Enumerated(lambda: [1000]), Drawn(st.integers(0, 50), level=level), check=check)
    assert judged(sized).failure.actual == str(reported)


def judged(rule, **settings):
    return judge_of(LocalConnection(Correct), shrink=True, **settings).judge(rule)


@pytest.mark.parametrize(
    "idle",
    [
        toy_rule(Enumerated(list)),
        toy_rule(Drawn(st.integers().filter(lambda _: False))),
        toy_rule(Enumerated(lambda: [1], level="strict")),
        toy_rule(Drawn(st.integers()), check=lambda adapter, case: None),
    ],
)
def test_a_rule_that_ran_no_case_does_not_pass(idle):
    assert judged(idle, level="core").status == "skipped"


@pytest.mark.parametrize("level", ["core", "strict"])
def test_a_core_rule_says_when_its_failing_case_is_strict(level):
    failing = toy_rule(
        Enumerated(lambda: [1], level), check=lambda _, case: expect(case, equals=0, about="it")
    )
    assert any("strict case" in note for note in judged(failing).failure.notes) == (level == "strict")


@pytest.mark.parametrize(("profile", "cases"), [("quick", 2 + 3), ("default", 20 + 3), ("thorough", 200 + 3)])
def test_profiles_scale_the_drawn_cases(profile, cases):
    assert (
        judged(toy_rule(Drawn(st.integers(), 20), Enumerated(lambda: "abc")), profile=profile).cases == cases
    )


def test_the_same_seed_gives_the_same_cases_however_they_are_run(tmp_path):
    def calls(name, **settings):
        check("Logs", options={"log": str(tmp_path / name)}, **{"rules": [ROOT]} | settings)
        return sorted((tmp_path / name).read_text().split())

    alone = calls("alone")
    assert calls("in jobs", rules=[ROOT, LAYER], jobs=2) == sorted(alone + calls("layer", rules=[LAYER]))
    assert calls("another seed", seed=1) != alone
    counterexample(lambda workdir: Logs(workdir, tmp_path / "in a test"), ROOT)
    assert sorted((tmp_path / "in a test").read_text().split()) == calls("default", profile="default")


def test_progress_counts_the_rules_and_their_failures():
    shown = []
    settings = CheckSettings(rules=[ORDER, LAYER], profile="quick", jobs=1, failures_folder=None)
    run_check(AdapterSpec(f"{ADAPTERS}:Reverses"), settings, counting_results(lambda *at: shown.append(at)))
    assert [at[1:] for at in shown] == [(1, 2), (2, 2)]
    assert shown[-1][0] == "Rules checked (1 failed)"


DIGESTS = """
import hashlib, sys
from dataclasses import replace
from memconform_suite.cases import case_to_json
from memconform_suite.engine.search import Search
from memconform_suite.rule import Drawn
from memconform_suite.rules import all_rules

order = int(sys.argv[1])
for rule in all_rules()[::order]:
    digest = hashlib.sha256()
    sources = [replace(source, examples=4) for source in rule.sources if isinstance(source, Drawn)]
    trial = lambda case: digest.update(ascii(case_to_json(case)).encode())
    Search(replace(rule, sources=tuple(sources)), trial, 0).run("strict", 0)
    print(rule.id, digest.hexdigest())
"""


def test_no_rules_cases_depend_on_hashing_order_or_the_users_code(tmp_path):
    (tmp_path / "users_code.py").write_text(f"LITERALS = {[*range(100, 400), *map(str, range(300))]}")

    def digests(prelude, order, hash_seed):
        environment = {
            "PYTHONHASHSEED": hash_seed,
            "PYTHONPATH": str(REPOSITORY),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        command = [sys.executable, "-c", prelude + DIGESTS, order]
        return sorted(subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).splitlines())

    assert digests("", "1", "1") == digests("import users_code", "-1", "2") != []
    assert [path.name for path in tmp_path.iterdir()] == ["users_code.py"]


def test_hypothesis_is_left_as_it_was_for_the_users_own_tests():
    before = providers._get_local_constants, providers.CONSTANTS_CACHE
    judged(toy_rule(Drawn(st.integers(), 1)))
    assert (providers._get_local_constants, providers.CONSTANTS_CACHE) == before
