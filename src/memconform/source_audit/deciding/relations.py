"""What the raws of a record say about each other: entries in the wrong file, and repeated history.

Each source is first decided alone. What the others show is marked on top of that, anew in every run.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from memconform.source_audit.deciding.classification import FULL_RAW, LOSSLESS, with_defects
from memconform.source_audit.deciding.notes import Note
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import ABSENT, digests_in

_DEFECT = "entries_in_another_file"
_MOST_NAMED = 10  # other sessions, for each source


def alone(held: SourceState) -> SourceState:
    """The source without what other sources showed about it."""
    found = held.classification
    if not (held.related_notes or "misplaced" in found):
        return held
    notes = found.get("notes", [])
    lists = {
        "notes": notes[: len(notes) - held.related_notes],
        "defects": [code for code in found.get("defects", ()) if code != _DEFECT],
    }
    found = {key: value for key, value in found.items() if key not in (*lists, "misplaced")}
    found |= {key: value for key, value in lists.items() if value}
    if "defects" not in found:
        found["confidence"] = LOSSLESS
    return replace(held, classification=found, related_notes=0)


def related(sources: Mapping[str, SourceState]) -> dict[str, SourceState]:
    """Mark each source with what the other sources show about it."""
    notes: defaultdict[str, list[Note]] = defaultdict(list)
    misplaced: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    names = sorted(sources)
    for name in names:
        for session, count, owner_lacks in _foreign_entries(sources[name], sources):
            notes[name].append({"code": "foreign_entries", "count": count, "session": session})
            if owner_lacks:
                misplaced[session].append({"count": count, "session": name})
    for name, other, count in _shared_history({name: sources[name] for name in names}):
        known = alone(sources[name]).classification.get("notes", ())
        if not any(note["code"] == "repeated_history" and note["session"] == other for note in known):
            notes[name].append({"code": "repeated_history", "count": count, "session": other})
    return {
        name: _marked(alone(held), notes.get(name, []), misplaced.get(name, []))
        for name, held in sources.items()
    }


def _marked(held: SourceState, notes: list[Note], misplaced: list[dict[str, Any]]) -> SourceState:
    if not (notes or misplaced):
        return held
    found, notes = held.classification, notes[:_MOST_NAMED]
    if notes:
        found = found | {"notes": [*found.get("notes", ()), *notes]}
    if misplaced:
        found = with_defects(found, [_DEFECT]) | {"misplaced": misplaced[:_MOST_NAMED]}
    return replace(held, classification=found, related_notes=len(notes))


def _foreign_entries(
    held: SourceState, sources: Mapping[str, SourceState]
) -> Iterator[tuple[str, int, bool]]:
    """For each session with entries in this raw that its own lacks: how many, and whether it has a raw."""
    if held.sessions is None:
        return
    guests = held.sessions.guests
    for session, uuids in sorted(guests.items()):
        owner = sources.get(session)
        # A source may be named as the user likes, so one unknown id on all its lines is its own.
        if owner is not None or held.sessions.names_itself or len(guests) > 1:
            absent = set(digests_in(uuids)).difference(digests_in(owner.entries.uuids) if owner else ())
            if absent:
                yield session, len(absent), owner is not None and owner.classification["class"] == FULL_RAW


def _shared_history(sources: Mapping[str, SourceState]) -> Iterator[tuple[str, str, int]]:
    """A fork or a resume begins with copied entries, so it is enough to look for each raw's first one."""
    uuids = {name: digests_in(held.entries.uuids) for name, held in sources.items() if held.sessions}
    firsts = {name: next(filter(ABSENT.__ne__, digests), ABSENT) for name, digests in uuids.items()}
    sought = set(firsts.values()) - {ABSENT}
    holders: defaultdict[int, list[str]] = defaultdict(list)
    for name, digests in uuids.items():
        for first in sought.intersection(digests):
            holders[first].append(name)
    for name, first in firsts.items():
        if (other := next((other for other in holders[first] if other != name), None)) is not None:
            yield name, other, len(set(uuids[name]).intersection(uuids[other]) - {ABSENT})
