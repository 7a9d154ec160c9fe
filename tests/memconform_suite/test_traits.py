"""Reading an adapter's traits, and rules that they do not call for."""

import io
import shlex
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from memconform.reference.admission import AdmissionAdapter
from memconform_suite import AdapterSpec, CheckSettings, UsageError, run_check
from memconform_suite.engine import selection
from memconform_suite.reports.github import check_summary
from memconform_suite.reports.html import check_page
from memconform_suite.reports.junit import check_suites, junit_xml
from memconform_suite.reports.terminal import print_check
from memconform_suite.rule import rule
from memconform_suite.rules import find_rule
from memconform_suite.traits import Traits
from memconform_suite.transport.opening import open_adapter

ORDER, LAYER = "admission.order-preserved", "admission.layer"


class Declares(AdmissionAdapter):
    def __init__(self, workdir, traits=None):
        super().__init__(workdir)
        self.traits = traits

    def records(self):
        """A helper from before `records(scope)` was in the contract."""


def declaring(traits):
    return AdapterSpec(f"{__name__}:Declares", options={"traits": traits})


def serving(opened):
    program = (
        "import json, sys\n"
        "for line in sys.stdin:\n"
        "    asked = json.loads(line)\n"
        f"    result = asked['params'][0] if asked['method'] == 'hello' else {opened!r}\n"
        "    print(json.dumps({'id': asked['id'], 'result': result}), flush=True)"
    )
    return AdapterSpec(command=shlex.join([sys.executable, "-c", program]))


@pytest.mark.parametrize("spec_of", [declaring, lambda traits: serving({"methods": [], "traits": traits})])
def test_traits_reach_the_rules(spec_of):
    with open_adapter(spec_of({"visibility": "tags", "kinds": ["user", "run"], "threads": True})) as adapter:
        assert adapter.traits == Traits(visibility="tags", kinds=("user", "run"), search="any", threads=True)
    with pytest.raises(UsageError, match="unknown key 'thread'; did you mean 'threads'"):
        run_check(spec_of({"thread": True}))


@pytest.mark.parametrize("spec", [declaring(None), serving({"methods": ["admit"]})])
def test_an_adapter_without_traits_promises_nothing(spec):
    with open_adapter(spec) as adapter:
        assert adapter.traits == Traits() and not adapter.has("records")


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ({"visibility": "prefix"}, "choose from ancestors, descendants, tags, exact"),
        ({"threads": "yes"}, r"Expected `bool`, got `str` - at `\$.threads`"),
        ({"kinds": "user"}, r"\$.kinds"),
        ({"kinds": ["user", "user"]}, "one kind twice"),
        ({"kinds": []}, 'must be "exact"'),
        ({"fields": ["text"]}, "choose from layer, salience, origin"),
        ({"scoped_deletes": False}, 'cannot be "scoped"'),
        (["threads"], "must be a mapping"),
    ],
)
def test_wrong_traits_are_refused(traits, message):
    with pytest.raises(UsageError, match=message):
        run_check(declaring(traits))


def test_a_rule_cannot_name_a_promise_that_nobody_can_make():
    with pytest.raises(ValueError, match="thread"):
        rule("store.x", level="core", cases=[], promises=["thread"])


@pytest.fixture
def check(monkeypatch):
    rules = (find_rule(LAYER), replace(find_rule(ORDER), promises=("threads",)))
    monkeypatch.setattr(selection, "rules_of", lambda family: rules)
    usual = {"families": ["admission"], "no_skips": True, "profile": "quick", "jobs": 1}
    return lambda traits, **more: run_check(declaring(traits), CheckSettings(**usual, **more))


def test_a_rule_runs_if_its_promise_is_made(check):
    assert check({"threads": True}).summary == "PASSED at the strict level: 2 passed"


def test_a_promise_that_is_not_made_is_no_skip_and_every_report_names_it(check):
    result = check(None)
    assert (result.verdict, [rule.id for rule in result.rules]) == ("passed", [LAYER])
    assert result.summary == "PASSED at the strict level: 1 passed, 1 not applicable; not promised: threads"
    report, terminal, junit = result.to_json(), io.StringIO(), junit_xml(check_suites(result))
    assert report["not_promised"] == ("threads",)
    assert [(rule["id"], rule["status"]) for rule in report["not_applicable"]] == [(ORDER, "not_applicable")]
    print_check(result, terminal)
    for text in (terminal.getvalue(), check_summary(result), check_page(result), junit):
        assert "not promised: threads" in text
    assert [ElementTree.fromstring(junit)[0].get(total) for total in ("tests", "skipped")] == ["1", "0"]


def test_a_check_of_rules_that_do_not_apply_is_no_pass(check):
    with pytest.raises(UsageError, match="nothing was checked: not promised: threads"):
        check(None, rules=[ORDER])
