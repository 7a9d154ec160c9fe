"""A history of calls on a conversation store. It is the case of most rules of the family."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from memconform_suite.answers import Message, Scope
from memconform_suite.cases import Case, without_some


class _Step(Case, frozen=True, tag_field="op", tag=str.lower):
    pass


class Append(_Step, frozen=True):
    scope: Scope
    messages: list[Message]
    tick: int | None = 1  # seconds from one message's `timestamp` to the next; None adds no such key


class Read(_Step, frozen=True):
    scope: Scope
    limit: int | None = None


class Pop(_Step, frozen=True):
    scope: Scope


class Clear(_Step, frozen=True):
    scope: Scope


class Reopen(_Step, frozen=True):
    pass


Step = Append | Read | Pop | Clear | Reopen


class History(Case, frozen=True):
    """After the last step, every conversation that it names is read."""

    steps: list[Step]

    def smaller(self) -> Iterator["History"]:
        yield from (History(list(fewer)) for fewer in without_some(tuple(self.steps)))
        for at, step in enumerate(self.steps):
            if isinstance(step, Append):
                for messages in _smaller_messages(step.messages):
                    yield History([*self.steps[:at], replace(step, messages=messages), *self.steps[at + 1 :]])


def _smaller_messages(messages: list[Message]) -> Iterator[list[Message]]:
    """Never an empty list or message, which a store may refuse."""
    yield from (list(fewer) for fewer in without_some(tuple(messages)) if fewer)
    if len(messages) == 1 and not is_text(messages[0]):
        yield from ([dict(fewer)] for fewer in without_some(tuple(messages[0].items())) if fewer)


def said(content: str, role: str = "user", **more: Any) -> Message:
    return {"role": role, "content": content, **more}


def is_text(message: Message) -> bool:
    """Whether every store takes this shape as it is."""
    has_role = message.get("role") in ("user", "assistant")
    return has_role and len(message) == 2 and isinstance(message.get("content"), str)
