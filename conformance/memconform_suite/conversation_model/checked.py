"""A conversation store beside a plain model of it: a list of messages for each scope."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from memconform_suite.answers import Message, Scope
from memconform_suite.calling import Adapter, Refusal
from memconform_suite.conversation_model.fitting import Fitting
from memconform_suite.conversation_model.history import Append, Clear, History, Pop, Read, Reopen, Step
from memconform_suite.conversation_model.latitude import (
    has_long_integer,
    is_same,
    may_refuse_message,
    may_refuse_scope,
)
from memconform_suite.failures import WrongAnswer

_Key = tuple[tuple[str, ...], ...]


class CheckedConversations:
    """Leaves out the steps for which the adapter has no method."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter, self._fitting = adapter, Fitting(adapter.traits)
        self._held: dict[_Key, list[Message]] = {}
        self._removed: list[Message] = []

    def play(self, history: History) -> None:
        for step in history.steps:
            self._take(step)
        for key in list(self._held):
            self._read([list(level) for level in key], None)

    def _take(self, step: Step) -> None:
        fit = self._fitting.scope
        match step:
            case Append(scope, messages, tick):
                if not self._adapter.carries_nan:  # it is a command, so long integers are open
                    messages = [message for message in messages if not has_long_integer(message)]
                self._append(fit(scope), self._fitting.sent(messages, tick))
            case Read(scope, limit):
                self._read(fit(scope), limit)
            case Pop(scope) if self._adapter.has("pop_message"):
                self._pop(fit(scope))
            case Clear(scope) if self._adapter.has("clear_messages"):
                self._clear(fit(scope))
            case Reopen() if self._adapter.durable:
                self._adapter.reopen()

    def _messages(self, scope: Scope) -> list[Message]:
        return self._held.setdefault(tuple(map(tuple, scope)), [])

    def _append(self, scope: Scope, sent: list[Message]) -> None:
        answer = self._adapter.attempt("append_messages", scope, sent)
        held, added = self._messages(scope), list(map(self._fitting.compared, sent))
        if not isinstance(answer, Refusal):
            held += added
        elif sent and not any(map(may_refuse_message, sent)):
            self._excuse(answer, "append_messages", scope)
        elif not self._adapter.traits.atomic_appends:  # the first few may remain
            served = self._adapter.attempt("read_messages", scope, None)
            held += [] if isinstance(served, Refusal) else added[: max(len(served) - len(held), 0)]
        else:
            self._removed += added

    def _read(self, scope: Scope, limit: int | None) -> None:
        answer, held = self._adapter.attempt("read_messages", scope, limit), self._messages(scope)
        if isinstance(answer, Refusal):
            if limit != 0:
                self._excuse(answer, "read_messages", scope)
            return
        expected = held[0 if limit is None else max(len(held) - limit, 0) :]
        served = list(map(self._fitting.compared, answer))
        if not is_same(expected, served):
            raise WrongAnswer(self._symptom(held, expected, served), expected, served)

    def _pop(self, scope: Scope) -> None:
        answer, held = self._adapter.attempt("pop_message", scope), self._messages(scope)
        if isinstance(answer, Refusal):
            self._excuse(answer, "pop_message", scope)
            return
        self._removed += held[-1:]
        expected = held.pop() if held else None
        served = answer if answer is None else self._fitting.compared(answer)
        if not is_same(expected, served):
            raise WrongAnswer("the message that was popped", expected, served)

    def _clear(self, scope: Scope) -> None:
        answer, held = self._adapter.attempt("clear_messages", scope), self._messages(scope)
        if isinstance(answer, Refusal):
            self._excuse(answer, "clear_messages", scope)
        self._removed += held
        held.clear()

    def _excuse(self, refusal: Refusal, method: str, scope: Scope) -> None:
        """A store that took messages at an odd scope must also serve them."""
        if self._messages(scope) or not may_refuse_scope(scope, self._adapter.traits):
            raise refusal.as_failure(method)

    def _symptom(self, held: list[Message], expected: list[Message], served: list[Message]) -> str:
        """Only words the failure."""
        wanted, got = _counted(expected), _counted(served)
        extra = (got - wanted).keys()
        others = _counted(each for other in self._held.values() if other is not held for each in other)
        symptoms = {
            "the order of the messages": wanted == got,
            "some messages are missing": not extra,
            "the limit leaves other messages than the last ones": len(expected) < len(held)
            and got <= _counted(held),
            "a message was returned twice": extra <= wanted.keys(),
            "a message of another conversation was returned": extra & others.keys(),
            "a removed or refused message was returned": extra & _counted(self._removed).keys(),
        }
        return next((words for words in symptoms if symptoms[words]), "a message was changed")


def _counted(messages: Iterable[dict[str, Any]]) -> Counter[str]:
    return Counter(repr(sorted(message.items())) for message in messages)
