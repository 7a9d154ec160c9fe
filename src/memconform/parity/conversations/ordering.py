"""Which fields of one side name a conversation, and which put its messages in order."""

from typing import Final, Literal

import msgspec

NONE: Final = "none"
FILE: Final = "file"  # as a conversation, all rows; as an order, that of the listing
DESCENDING: Final = ":desc"
CAST: Final = ":cast"


class Ordering(msgspec.Struct, frozen=True, omit_defaults=True):
    """A snapshot keeps it, since digests no longer show all of this."""

    # Why the rows are messages: it is "declared", or they "look" so. Or only this much hints at it.
    evidence: Literal["declared", "look", "speaker", "session", "none"] = "none"
    conversation: tuple[str, ...] = ()
    given: tuple[str, ...] | None = None  # the order that the user or the store declares; () is the listing's
    position: str | None = None
    serial: str | None = None
    time: str | None = None
    counters: tuple[str, ...] = ()  # any of these is a position, if it counts each conversation's rows
    lists_in_order: bool = False  # the order of the listing is one that the application can rely on
    sealed: str | None = None  # a field of `given`, of which a snapshot has only digests
    titles: tuple[str, ...] = ()  # of the fields of `conversation`, those that no report may show
    cast: tuple[str, ...] = ()  # the application converts these from text before it sorts

    @property
    def is_sure(self) -> bool:
        return self.evidence in ("declared", "look")

    @property
    def by(self) -> tuple[str, ...]:
        """The fields that the messages are sorted by. Where they are equal, the listing decides."""
        if self.given is not None:
            return self.given
        return tuple(filter(None, (self.position, self.serial or self.time)))

    @property
    def fields(self) -> list[str]:
        by = (name.removesuffix(DESCENDING) for name in self.by)
        return [*self.conversation, *(name for name in by if name != FILE)]
