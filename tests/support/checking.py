"""Running one rule against an adapter in the test's own process, with the judge that users run."""

from memconform_suite import AdapterSpec, CheckSettings
from memconform_suite.engine.judge import Judge
from memconform_suite.engine.selection import unmade_promises
from memconform_suite.rules import find_rule
from memconform_suite.transport.local import LocalConnection
from memconform_suite.transport.opening import features_of
from tests.support.workdirs import workdirs_for


def connection_to(factory):
    """Other processes load the class by name. It upgrades from its `written_by`, or itself."""
    if not isinstance(factory, type):
        return LocalConnection(factory)
    spec = AdapterSpec(name_of(factory)).upgrading(name_of(getattr(factory, "written_by", factory)))
    return LocalConnection(factory, spec=spec)


def name_of(factory):
    return f"{factory.__module__}:{factory.__qualname__}"


def judge_of(connection, *, shrink=False, **settings):
    return Judge(AdapterSpec("toy:toy"), CheckSettings(failures_folder=None, **settings), connection, shrink)


def counterexample(factory, rule_id, *, level="strict", seed=0, shrink=False):
    """The rule's result if the adapter fails it on default settings, or None."""
    rule = find_rule(rule_id)
    assert rule, f"there is no rule {rule_id}"
    connection = connection_to(factory)
    if rule.promises and unmade_promises(rule, features_of("toy", connection)):
        return None
    with workdirs_for(rule):
        result = judge_of(connection, shrink=shrink, level=level, seed=seed).judge(rule)
    return result if result.status == "failed" else None
