"""Cases are written once, for any store. Here their scopes and messages become ones that this store takes."""

import json

from memconform_suite.answers import Message, Scope
from memconform_suite.conversation_model.history import is_text, said
from memconform_suite.traits import Traits

_START = 1_700_000_000


class Fitting:
    def __init__(self, traits: Traits) -> None:
        self._traits, self._now = traits, _START

    def scope(self, scope: Scope) -> Scope:
        """The last ids, in the declared kinds. Two scopes may so become one, which the model follows."""
        if self._traits.trims == "whitespace":
            scope = [[part.strip() for part in level] for level in scope]
        if (kinds := self._traits.kinds) is None:
            return scope
        ids = ["main"] * len(kinds) + [id for _, id in scope]
        return [list(level) for level in zip(kinds, ids[len(scope) :], strict=True)]

    def sent(self, messages: list[Message], tick: int | None = 1) -> list[Message]:
        """In the declared shape, and each `tick` seconds after the message before it."""
        is_sorted = self._traits.ordered_by == "timestamp"
        if tick is None and self._traits.messages == "any" and not is_sorted:
            return messages
        tick = 1 if tick is None else abs(tick) if is_sorted else tick
        stamped = []
        for message in messages:
            self._now += tick
            stamped.append(self._shaped(message) | {"timestamp": self._now})
        return stamped

    def compared(self, message: Message) -> Message:
        """The part of a message, sent or served, that must come back."""
        if self._traits.messages == "any":
            return message
        part: Message = {key: message[key] for key in ("role", "content") if key in message}
        if self._traits.messages == "chat" and message.get("metadata") not in (None, {}):
            part["metadata"] = message["metadata"]
        return part

    def _shaped(self, message: Message) -> Message:
        match self._traits.messages:
            case "chat" if is_text(message):
                return message | {"metadata": {}}
            case "chat":
                return said("See the metadata.", metadata=message)
            case "text" if not is_text(message):
                return said(json.dumps(message))
        return message
