"""Accidents that befall a session after it was collected.

Each keeps `previewed` true, given a session without repeats. `place` picks a line or a row, and wraps around.
"""

from collections.abc import Callable, Sequence
from functools import partial

from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.generators import lines
from memconform_suite.legacy.service import preview_row
from memconform_suite.legacy.transcript import Entry, Line

Accident = Callable[[Sighting, int], Sighting]

_UNUSED_NUMBER = 9000


def spliced(sighting: Sighting, start: int, stop: int | None, new: Sequence[Line] = ()) -> Sighting:
    """The raw's lines from `start` up to `stop` replaced by lines that the preview never saw."""
    raw = sighting.raw or ()
    stop = len(raw) if stop is None else stop
    shift = len(new) - (stop - start)
    previewed = tuple(n if n < start else n + shift for n in sighting.previewed if not start <= n < stop)
    return sighting.but(raw=(*raw[:start], *new, *raw[stop:]), previewed=previewed)


def rewritten(sighting: Sighting, number: int, rewrite: Callable[[str], str]) -> Sighting:
    """The message on this line with another text under its old uuid."""
    raw = sighting.raw or ()
    entry = raw[number].entry if raw else None
    if not (entry and entry.uuid and entry.kind in lines.PLAIN):
        return sighting
    line = lines.PLAIN[entry.kind](int(entry.uuid[1:]), rewrite(entry.text or "?"))
    return sighting.but(raw=(*raw[:number], line, *raw[number + 1 :]))


def _line_at(sighting: Sighting, place: int) -> int:
    return place % len(sighting.raw) if sighting.raw else 0


def _line_lost(sighting: Sighting, place: int) -> Sighting:
    number = _line_at(sighting, place)
    return spliced(sighting, number, number + 1)


def _unparsed_line(shape: lines.Shape, sighting: Sighting, place: int) -> Sighting:
    number = _line_at(sighting, place)
    return spliced(sighting, number, number + place % 2, [shape(_UNUSED_NUMBER, "text")])


def _torn_at_the_end(sighting: Sighting, place: int) -> Sighting:
    return spliced(sighting, _line_at(sighting, place), None, [Line('{"type":"user","mess', unparsed=True)])


def _rewritten(rewrite: Callable[[str], str], sighting: Sighting, place: int) -> Sighting:
    return rewritten(sighting, _line_at(sighting, place), rewrite)


def _foreign_row(uuid: str, sighting: Sighting, place: int) -> Sighting:
    rows = list(sighting.preview)
    row = preview_row(
        Entry("user" if uuid else "summary", "from elsewhere", uuid), sighting.limits.preview_chars
    )
    rows.insert(place % (len(rows) + 1), row)
    return sighting.but(preview=tuple(rows))


def _foreign_vector(past_the_end: int, sighting: Sighting, place: int) -> Sighting:
    index = max(sighting.turn_count - 1 + past_the_end, 0)
    rows = [row for row in sighting.vectors if row["chunk_idx"] != index]
    foreign = {"chunk_idx": index, "timestamp": "2025-12-31T00:00:00Z", "text_preview": "elsewhere"}
    rows.insert(place % (len(rows) + 1), foreign)
    return sighting.but(vectors=tuple(rows))


def _collected(excess: int, sighting: Sighting, place: int) -> Sighting:
    return sighting.but(collected_bytes=len(sighting.data) + excess)


ACCIDENTS: dict[str, Accident] = {
    "a line is lost": _line_lost,
    "the tail is lost": lambda sighting, place: spliced(sighting, _line_at(sighting, place), None),
    "the head is lost": lambda sighting, place: spliced(sighting, 0, _line_at(sighting, place)),
    "the file is emptied": lambda sighting, place: spliced(sighting, 0, None),
    "the file is torn": _torn_at_the_end,
    "a text is blanked": partial(_rewritten, lambda text: "[removed]"),
    "a text loses its last character": partial(_rewritten, lambda text: text[:-1] or "?"),
    "a text gains a space": partial(_rewritten, lambda text: text + " "),
    "a text changes case": partial(_rewritten, str.swapcase),
    "a foreign preview row": partial(_foreign_row, "elsewhere"),
    "a foreign preview row without a uuid": partial(_foreign_row, ""),
    "a foreign vector row at the last turn": partial(_foreign_vector, 0),
    "a foreign vector row past the last turn": partial(_foreign_vector, 1),
    "collected_bytes is the size": partial(_collected, 0),
    "collected_bytes is one more": partial(_collected, 1),
    **{f"an unparsed line: {name}": partial(_unparsed_line, shape) for name, shape in lines.UNPARSED.items()},
}
