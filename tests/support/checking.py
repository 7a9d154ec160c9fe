"""Running one rule against an adapter in the test's own process, with the judge that users run."""

from memconform_suite import AdapterSpec, CheckSettings
from memconform_suite.engine.judge import Judge
from memconform_suite.rules import find_rule
from memconform_suite.transport.local import LocalConnection


def judge_of(connection, *, shrink=False, **settings):
    return Judge(AdapterSpec("toy:toy"), CheckSettings(failures_folder=None, **settings), connection, shrink)


def counterexample(factory, rule_id, *, level="strict", seed=0, shrink=False):
    """The rule's result if the adapter fails it on default settings, or None."""
    rule = find_rule(rule_id)
    assert rule, f"there is no rule {rule_id}"
    result = judge_of(LocalConnection(factory), shrink=shrink, level=level, seed=seed).judge(rule)
    return result if result.status == "failed" else None
