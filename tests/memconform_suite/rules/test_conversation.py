import shlex
from pathlib import Path

import pytest

from memconform.reference.conversation import ConversationAdapter
from memconform_suite import AdapterSpec, CheckSettings, conformance_tests, run_check
from memconform_suite.rules import rules_of
from tests.broken.conversation_base import SharedChats, SoundChats
from tests.broken.conversation_messages import LimitGivesTheOldest, NewestFirst, ReadsOnePage, TrimsContent
from tests.broken.conversation_state import ClearLeavesOrphans, KeyedBySessionAlone
from tests.conformant.conversation import ChatTable, OneBuffer, SharedLog
from tests.support.checking import counterexample, name_of
from tests.support.strength import family_tests

EXAMPLES = Path(__file__).parents[3] / "examples" / "javascript"

TestConversation = family_tests("conversation", ConversationAdapter)
test_under_pytest = conformance_tests(SharedLog, families="conversation", no_skips=True)


def checked(spec, **settings):
    return run_check(spec, CheckSettings(no_skips=True, jobs=1, failures_folder=None, **settings))


@pytest.mark.parametrize("store", [SoundChats, ChatTable, OneBuffer])
def test_an_adapter_with_only_this_family_passes_and_skips_nothing(store):
    result = checked(AdapterSpec(name_of(store)), profile="quick")
    assert result.verdict == "passed", result.with_status("failed", "skipped")
    assert set(result.by_family()) == {"conversation"}


def test_the_base_of_the_racing_stores_is_sound():
    timed = [rule.id for rule in rules_of("conversation") if rule.is_timed]
    assert [id for id in timed if counterexample(SharedChats, id)] == []


def test_an_adapter_without_the_family_skips_none_of_its_rules():
    rules = ["capability.stages-call-their-parts", "conversation.oldest-first"]
    result = checked(AdapterSpec("memconform.reference.capability:CapabilityAdapter"), rules=rules)
    assert (result.verdict, result.not_promised) == ("passed", ("conversation",))


@pytest.mark.parametrize(
    ("store", "rule", "words"),
    [
        (NewestFirst, "oldest-first", "the order of the messages"),
        (TrimsContent, "messages-unchanged", "a message was changed"),
        (LimitGivesTheOldest, "limit-gives-last", "the limit leaves other messages than the last ones"),
        (KeyedBySessionAlone, "kept-apart", "of another conversation"),
        (ClearLeavesOrphans, "clear-empties-one", "a removed or refused message"),
        (ReadsOnePage, "long-and-many", "some messages are missing"),
    ],
)
def test_a_failure_says_what_is_wrong(store, rule, words):
    assert words in counterexample(store, f"conversation.{rule}").failure.message


def test_a_long_history_shrinks_to_the_calls_that_matter():
    failure = counterexample(NewestFirst, "conversation.any-history", shrink=True).failure
    assert len(failure.calls) <= 3


@pytest.mark.needs("node")
def test_the_javascript_example_passes():
    command = shlex.join(["node", str(EXAMPLES / "conversations.mjs")])
    result = checked(AdapterSpec(command=command), profile="quick")
    assert result.verdict == "passed", result.with_status("failed", "skipped")
    assert "conversation.killed-during-a-call" in [rule.id for rule in result.rules]
