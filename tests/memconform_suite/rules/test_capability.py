from memconform.capability import kernel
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


def test_a_kernel_that_calls_no_handler_fails(monkeypatch):
    run = kernel._run

    async def only_listed(name, handler, turn):
        return await run(name, handler if name == "model" else lambda turn: {}, turn)

    monkeypatch.setattr(kernel, "_run", only_listed)
    failed = [rule.id for rule in rules_of("capability") if counterexample(CapabilityAdapter, rule.id)]
    assert failed == ["capability.stages-call-their-parts"]
