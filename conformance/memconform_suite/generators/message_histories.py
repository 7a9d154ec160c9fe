"""Swarm testing: each history draws its own sizes, alphabets and mix of operations, and leaves some out."""

from random import Random
from typing import TypeVar

from memconform_suite.answers import Message, Scope
from memconform_suite.conversation_model.history import Append, Clear, History, Pop, Read, Reopen, Step, said
from memconform_suite.generators.messages import (
    ALPHABETS,
    ODD_ALPHABETS,
    STORE_KEYS,
    TOOL_TURN,
    any_text,
    any_value,
    chat,
)
from memconform_suite.generators.text import AWKWARD_TEXTS, NEARLY_EQUAL

Option = TypeVar("Option")

# What one history may send, so that many long messages do not meet in a slow case.
_MOST_MESSAGES, _MOST_LETTERS = 250, 150_000


class _Swarm:
    def __init__(self, chance: Random, is_strict: bool) -> None:
        self._chance, self._is_strict = chance, is_strict
        self._alphabets = self._some(ALPHABETS, ODD_ALPHABETS)
        self._lengths = self._some((1, 8, 60), (700, 6000))
        self._shapes = self._some(("text", "text", "repeat"), ("extra", "object", "tool"))
        self._batches = self._some((1, 1, 2, 5), (0, 30, 120))
        self._ticks: list[int | None] = self._some((1, 0, 3600), (-1, None))
        self._limits: list[int | None] = self._some((None, None, 1, 2, 7, 1000), (0, 101))
        self._operations = [Append, *self._some((Append, Append, Read, Read, Pop, Pop, Clear), (Reopen,))]
        self._scopes = self._some_scopes()
        self._sent: list[Message] = []
        self._letters = 0

    def history(self) -> History:
        steps: list[Step] = []
        length = self._chance.choice((8, 25, 70))
        while len(steps) < length:
            operation, scope = self._chance.choice(self._operations), self._chance.choice(self._scopes)
            # Runs of one operation empty a conversation, or make it long.
            for _ in range(self._chance.choice((1, 1, 1, 4)) if operation in (Append, Pop) else 1):
                steps.append(self._step(operation, scope))
        return History(steps)

    def _some(self, core: tuple[Option, ...], strict: tuple[Option, ...]) -> list[Option]:
        options = core + strict if self._is_strict else core
        return self._chance.sample(options, self._chance.randint(1, len(options)))

    def _some_scopes(self) -> list[Scope]:
        scopes = [chat(), chat("s2"), chat(user="bob"), chat(app="bank"), chat()[:2]]
        if self._is_strict:
            names = [*self._chance.choice(NEARLY_EQUAL), self._chance.choice(AWKWARD_TEXTS)]
            scopes = self._chance.choice(
                (scopes, [chat(name) for name in names], [chat(user=n) for n in names])
            )
        return scopes[: self._chance.randint(1, len(scopes))]

    def _step(self, operation: type, scope: Scope) -> Step:
        if operation is Append:
            size = self._chance.choice(self._batches) if len(self._sent) < _MOST_MESSAGES else 1
            self._sent += (messages := [self._message() for _ in range(size)])
            return Append(scope, messages, self._chance.choice(self._ticks))
        if operation is Read:
            return Read(scope, self._chance.choice(self._limits))
        return Pop(scope) if operation is Pop else Clear(scope) if operation is Clear else Reopen()

    def _message(self) -> Message:
        chance, letters = self._chance, self._chance.choice(self._alphabets)
        match chance.choice(self._shapes):
            case "repeat" if self._sent:
                return chance.choice(self._sent[-3:])
            case "tool":
                return chance.choice(TOOL_TURN)
            case "object":
                return {any_text(chance, letters, 4): any_value(chance, letters, 3) for _ in range(2)}
            case "extra":
                return self._text(letters) | {chance.choice(STORE_KEYS): any_value(chance, letters, 2)}
        return self._text(letters)

    def _text(self, letters: str) -> Message:
        length = self._chance.choice(self._lengths) if self._letters < _MOST_LETTERS else 8
        self._letters += length
        return said(any_text(self._chance, letters, length), self._chance.choice(("user", "assistant")))


def any_history(chance: Random, *, is_strict: bool) -> History:
    return _Swarm(chance, is_strict).history()
