import pytest

from memconform.reference.store import StoreAdapter
from memconform_suite.rules import rules_of
from tests.broken.store_base import SoundJournal
from tests.conformant.store import BareVectorStore
from tests.support.checking import counterexample
from tests.support.strength import family_tests

TestStore = family_tests("store", StoreAdapter)


@pytest.mark.parametrize("rule", rules_of("store"), ids=lambda rule: rule.id)
def test_base_of_the_broken_stores_is_sound(rule):
    assert counterexample(SoundJournal, rule.id) is None


@pytest.mark.parametrize(
    "rule", [rule for rule in rules_of("store") if not rule.needs], ids=lambda rule: rule.id
)
def test_vector_store_without_optional_methods_gets_no_false_alarm(rule):
    assert counterexample(BareVectorStore, rule.id) is None
