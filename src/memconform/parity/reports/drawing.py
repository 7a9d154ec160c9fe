"""A broken conversation as a picture: its messages before, above where they are now."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memconform.parity.differences import Conversation, Difference

_MOST_DRAWINGS = 24
_MARGIN, _WIDTH, _WIDEST_STEP = 60, 880, 44


class Line(NamedTuple):
    """One message. It is labelled with its place before, on both rows."""

    number: int
    was: float
    now: float | None
    tone: str


class Drawing(NamedTuple):
    difference: Difference
    lines: list[Line]


def drawings(differences: Iterable[Difference]) -> list[Drawing]:
    """Each message that was cut off names its conversation, which is drawn once."""
    found: dict[Conversation, Drawing] = {}
    for difference in differences:
        if (conversation := difference.conversation) and conversation.drawn and conversation not in found:
            found[conversation] = Drawing(difference, list(_lines(conversation)))
    by_cause: dict[str, list[Drawing]] = {}
    for drawing in found.values():
        by_cause.setdefault(drawing.difference.cause, []).append(drawing)
    in_turns = (its[at] for at in range(_MOST_DRAWINGS) for its in by_cause.values() if at < len(its))
    return list(in_turns)[:_MOST_DRAWINGS]


def _lines(conversation: Conversation) -> Iterator[Line]:
    drawn = conversation.drawn
    step = min(_WIDTH / len(drawn), _WIDEST_STEP)
    xs = [round(_MARGIN + step * (at + 0.5), 1) for at in range(len(drawn))]
    # What arrived takes the places that it had, so that a message which stayed has an upright line.
    places = sorted(each.now for each in drawn if each.now)
    now_at = dict(zip(places, (x for x, each in zip(xs, drawn, strict=True) if each.now), strict=True))
    for x, each in zip(xs, drawn, strict=True):
        now = now_at[each.now] if each.now else None
        is_first = each.was == conversation.message
        tone = "gone" if now is None else "moved" if each.is_displaced or is_first else "kept"
        yield Line(each.was, x, now, f"{tone} first" if is_first else tone)
