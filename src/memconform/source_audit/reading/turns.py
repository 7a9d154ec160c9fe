"""How the legacy service chunked entries into turns, and the text that it kept of each."""

from collections.abc import Iterable

from msgspec import Struct

from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.entries import Entry

_LABELS = {"user": "User", "assistant": "Assistant", "summary": "Summary"}


class Turn(Struct, frozen=True, gc=False):
    """A turn's text both ways: chunked from the preview's cut rows, or from the file if Redis was down."""

    timestamp: str = ""
    cut_text: str = ""
    uncut_text: str = ""


def turns_of(entries: Iterable[Entry], limits: LegacyLimits, unfinished: Turn | None = None) -> list[Turn]:
    """The turns in order. The last is unfinished; pass it back with the entries that follow."""
    row_cap, cap = limits.preview_chars, limits.vector_chars
    start = unfinished or Turn()
    timestamp, cut, uncut = start.timestamp, start.cut_text, start.uncut_text
    turns = []
    for entry in entries:
        kind = entry.kind
        if kind == "user":
            if cut:
                turns.append(Turn(timestamp, cut[:cap], uncut[:cap]))
            timestamp, cut, uncut = entry.timestamp, "", ""
        elif len(cut) >= cap or kind == "system":
            continue
        label, text = _LABELS[kind], entry.text
        tools = f"Tools used: {', '.join(entry.tools)}\n" if entry.tools else ""
        if len(text) <= row_cap and uncut is cut:  # the usual case: the two texts are still one
            cut = uncut = f"{cut}{label}: {text}\n{tools}"
        else:
            cut = f"{cut}{label}: {text[:row_cap]}\n{tools}"
            uncut = f"{uncut[:cap]}{label}: {text[:cap]}\n{tools}"
    if cut:
        turns.append(Turn(timestamp, cut[:cap], uncut[:cap]))
    return turns
