"""Whether the order is compared, and by what on each side."""

from collections.abc import Mapping as Names
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from memconform.parity.conversations.ordering import DESCENDING, Ordering
from memconform.parity.differences import Conversation
from memconform.parity.learning.ordering import is_set_aside, ordering_of
from memconform.parity.mapping import AFTER, BEFORE, Mapping
from memconform.parity.privacy import TextAsId
from memconform.parity.side import Side
from memconform.parity.values import id_of
from memconform.stores.sorting import AsText
from memconform.stores.source import PLAIN, StoredRow

# Where the rows may not be messages, another order is a question. These are the reasons to ask it.
Doubt = Literal["speaker", "serial", "session", "list"]


@dataclass(frozen=True)
class OrderPlan:
    sides: tuple[Ordering, Ordering] = field(default_factory=lambda: (Ordering(), Ordering()))
    is_sure: bool = False
    doubt: Doubt | None = None
    grouped_by: int = BEFORE  # the side that says which rows are one conversation
    has_new_names: bool = False  # nothing else compares the fields that name a conversation
    as_text: Names[str, AsText] = field(default_factory=dict)  # the fields of the order after that hold text

    @property
    def is_compared(self) -> bool:
        return (self.is_sure or self.doubt is not None) and not self.sides[BEFORE].sealed

    def conversation_of(self, side: int, row: StoredRow) -> Conversation | None:
        """None if the row is in none, or its side does not name it."""
        ordering = self.sides[side]
        ids = ((name, id_of(row.fields.get(name))) for name in ordering.conversation if self.is_sure)
        name = tuple((name, TextAsId(id) if name in ordering.titles else id) for name, id in ids if id)
        return Conversation(name) if name else None


def order_plan(mapping: Mapping, sides: tuple[Side, Side]) -> OrderPlan:
    settings = mapping.pins.before, mapping.pins.after
    if is_set_aside(*settings) or not len(sides[AFTER]):
        return OrderPlan()
    old, new = (
        ordering_of(sides[at], settings[at], mapping.sides[at], mapping.hasher) for at in (BEFORE, AFTER)
    )
    became = renames(mapping)
    old, new = _led_by(old, new, {now: was for was, now in became.items()}), _led_by(new, old, became)
    if new.given is None and old.time in became:
        new = replace(new, time=became[old.time])
    if not (old.is_sure or new.evidence == "declared"):
        return OrderPlan((old, new), doubt=_doubt(mapping, old, new))
    is_named = [bool(settings[at].conversation or sides[at].layout.conversation) for at in (BEFORE, AFTER)]
    if is_named[AFTER] and not is_named[BEFORE] and old.conversation:
        # Such as a branch, which no name shows to be a part of a conversation's name.
        more = [was for was, now in became.items() if now in sides[AFTER].layout.conversation]
        old = replace(old, conversation=tuple(dict.fromkeys((*old.conversation, *more))))
    is_after = is_named[AFTER] and not is_named[BEFORE] and (settings[AFTER].conversation or not old.is_sure)
    grouped_by = AFTER if is_after else BEFORE
    return OrderPlan((old, new), True, None, grouped_by, _has_new_names(mapping, old, new))


def _has_new_names(mapping: Mapping, *orderings: Ordering) -> bool:
    if not all(each.conversation and (each.is_sure or each.evidence == "session") for each in orderings):
        return False
    return any(
        name not in mapping.pairs_by_name[at] and name not in (side.shared_id, *side.owners.names)
        for at, side in enumerate(mapping.sides)
        for name in orderings[at].conversation
    )


def renames(mapping: Mapping) -> dict[str, str]:
    pairs = [(pair.before, pair.after) for pair in reversed(mapping.fields)]
    ids = mapping.before.shared_id, mapping.after.shared_id
    return {old: new for old, new in (ids, *pairs) if old and new}


def _led_by(ordering: Ordering, other: Ordering, names: Names[str, str]) -> Ordering:
    """A field that gives the order on the other side gives it here too. `names` has its name here."""
    if ordering.given is not None:
        return ordering
    given = [(name.removesuffix(DESCENDING), name.endswith(DESCENDING)) for name in other.given or ()]
    if given and all(name in names for name, _ in given):
        return replace(ordering, given=tuple(names[name] + DESCENDING * is_down for name, is_down in given))
    return replace(ordering, position=ordering.position or names.get(other.position or ""))


def _doubt(mapping: Mapping, old: Ordering, new: Ordering) -> Doubt | None:
    if old.evidence == "speaker":
        return "speaker"
    if old.given is not None:
        return "list"  # of a document
    if any(side.owners.layout.name not in PLAIN for side in mapping.sides):
        return None  # a library of memories serves them in no order
    if old.serial and not old.position:
        keeps_it = old.serial in renames(mapping)
        is_needed = old.evidence == "session" if new.serial else not old.time
        return "serial" if is_needed and not keeps_it else None
    is_only_listed = not old.by and not new.time and old.lists_in_order and new.lists_in_order
    return "session" if old.evidence == "session" and is_only_listed and not mapping.before.own_id else None
