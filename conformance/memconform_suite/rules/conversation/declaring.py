"""Most rules of the family differ only in their histories."""

from collections.abc import Callable, Iterable
from functools import partial

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, Level
from memconform_suite.conversation_model.checked import CheckedConversations
from memconform_suite.conversation_model.history import History, Step
from memconform_suite.rule import Enumerated, rule

conversation_rule = partial(rule, since=3)


def histories(steps: Callable[[], Iterable[list[Step]]], level: Level = CORE) -> Enumerated:
    return Enumerated(lambda: map(History, steps()), level)


def play(adapter: Adapter, history: History) -> None:
    CheckedConversations(adapter).play(history)
