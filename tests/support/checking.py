"""Running one rule against an adapter in the test's own process."""

from memconform_suite.engine.search import search
from memconform_suite.rules import find_rule
from memconform_suite.transport.local import LocalConnection


def counterexample(factory, rule_id, *, level="strict", seed=0, shrink=False):
    """The first case that the adapter fails on default settings, or None."""
    rule = find_rule(rule_id)
    assert rule, f"there is no rule {rule_id}"
    return search(rule, LocalConnection(factory), level=level, seed=seed, shrink=shrink)
