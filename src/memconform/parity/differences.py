"""One thing that a migration did to one row. A row that moved sideways is both widened and lost."""

import json
from typing import Any, Final, Literal, NamedTuple, get_args

import msgspec

from memconform.base.text import counted
from memconform.stores.source import Scope

Kind = Literal["widened", "lost", "reordered", "changed", "extra", "ambiguous"]
KINDS: Final[tuple[Kind, ...]] = get_args(Kind)
MEANINGS: Final[dict[Kind, str]] = {
    "widened": "some query newly sees the row",
    "lost": "some query no longer sees the row",
    "reordered": "a conversation is served in another order",
    "changed": "the text or a field differs",
    "extra": "no old row matches",
    "ambiguous": "the id does not tell which row is which",
}


def describe_count(kind: Kind, count: int) -> str:
    return f"{counted(count, 'conversation')} {kind}" if kind == "reordered" else f"{count:,} {kind}"


class DrawnMessage(NamedTuple):
    """A message in the picture of a conversation. Places count from 1."""

    was: int
    now: int | None  # None: it did not arrive
    is_displaced: bool


class Conversation(msgspec.Struct, frozen=True, gc=False):
    name: Scope  # each field that names it, with its value
    message: int | None = None  # the first that is wrong, by its place before
    messages: int | None = None
    drawn: tuple[DrawnMessage, ...] = ()  # only of the first few conversations, and not all of a long one

    def to_json(self) -> dict[str, Any]:
        return {"name": list(map(list, self.name)), "message": self.message, "messages": self.messages}


class RowName(NamedTuple):
    """How to find a row again. It holds no text."""

    id: str | None  # what its own store calls it; None if it has none, or one that is a text
    shared_id: str | None
    scope: Scope | None  # in its own store's levels
    place: Scope | None  # in those of the store after
    is_served: bool
    key: int  # the same on both sides and in each reading, for as long as it is the same row
    state: int  # differs after any write
    source: str | None
    line: int | None
    position: int | None


class Difference(msgspec.Struct, frozen=True, gc=False):
    """`source` and `line` locate the row before, or for an extra one, the row after."""

    kind: Kind
    record_id: str
    source: str | None
    line: int | None
    before: Scope | None  # None: nobody
    after: Scope | None
    query: Scope | None  # one that newly sees the row, or no longer does
    detail: str
    cause: str = "changed"
    field: str | None = None
    layer: str | None = None
    values: tuple[Any, Any] | None = None  # before and after; only if the user asks
    conversation: Conversation | None = None
    rows: tuple[RowName | None, RowName | None] = (None, None)  # before and after, if they will be needed

    @property
    def row(self) -> tuple[object, ...]:
        """Equal for the differences of one row."""
        return self.record_id, self.source, self.line, self.before

    @property
    def home(self) -> Scope | None:
        return self.after if self.before is None else self.before

    def to_json(self) -> dict[str, Any]:
        fields = msgspec.structs.asdict(self)
        del fields["rows"]
        for name in ("before", "after", "query"):
            fields[name] = None if fields[name] is None else [list(level) for level in fields[name]]
        fields["conversation"] = self.conversation and self.conversation.to_json()
        if self.values is None:
            del fields["values"]
        else:  # JSON has no NaN
            fields["values"] = json.loads(json.dumps(self.values), parse_constant=str)
        return fields
