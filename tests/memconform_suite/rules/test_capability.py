from memconform.reference.capability import CapabilityAdapter
from memconform_suite.rules import rules_of
from tests.broken.capability_stages import SoundCapability
from tests.support.checking import counterexample
from tests.support.strength import family_tests

TestCapability = family_tests("capability", CapabilityAdapter)


def test_every_rule_tries_all_64_combinations_of_parts():
    for rule in rules_of("capability"):
        [source] = rule.sources
        assert len({frozenset(case.parts) for case in source.cases()}) == 64


def test_base_of_the_broken_capabilities_is_sound():
    assert [rule.id for rule in rules_of("capability") if counterexample(SoundCapability, rule.id)] == []
