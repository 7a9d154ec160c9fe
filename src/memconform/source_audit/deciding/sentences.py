"""A classification's defects and notes, as sentences for people. They quote no transcript text."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from memconform.base.text import counted
from memconform.source_audit.deciding.classification import DEFECTS, LOSSLESS

_NOTES = {
    "empty_file": "the file is empty",
    "no_entries": "the file has no entry, and may be no transcript",
    "continues_elsewhere": "its first line has a parent in another file, so it may continue another session",
    "doubled_preview": "the collector stored {rows} again, which is the preview's fault",
    "queued_prompts": "an import from the preview loses {prompts}, which the legacy parser never indexed",
    "unread_lines": "it has {lines} that no known provider writes, so a message there is not exported",
    "foreign_summaries": "it has {summaries} of another file's conversation",
    "repeated_entries": "it has {entries} again under the same uuid, which an import would duplicate",
    "repeated_history": "it repeats {entries} of session {session}, which importing both would duplicate",
    "foreign_entries": "it holds {entries} of session {session}",
}

_BROKEN_LINKS = {
    "absent_parent": "names a parent that is not in the file",
    "result_without_call": "is a tool result whose call is not in the file",
}


def defect_sentences(found: Mapping[str, Any]) -> Iterator[str]:
    for code in found.get("defects") or ():
        yield from list(_details(code, found)) or [DEFECTS.get(code, code)]


def _details(code: str, found: Mapping[str, Any]) -> Iterator[str]:
    if code == "unparsed_line" and (first := found.get("first_unparsed")):
        yield f"line {first['line']} is {first['reason']}"
    elif code in _BROKEN_LINKS and (broken := found.get(code)):
        more = f" (and {broken['count'] - 1:,} more)" if broken["count"] > 1 else ""
        yield f"line {broken['line']} {_BROKEN_LINKS[code]}{more}"
    elif code == "entries_in_another_file":
        for other in found.get("misplaced", ()):
            yield f"it lacks {_entries(other['count'])}, written to the file of session {other['session']}"
    elif code == "copies_differ":
        for gap in found.get(code, ()):
            yield f"{gap['file']} lacks {_entries(gap['lacks'])} of {gap['of']}"


def note_sentences(found: Mapping[str, Any]) -> Iterator[str]:
    for note in found.get("notes") or ():
        count = note.get("count", 0)
        yield _NOTES.get(note["code"], note["code"]).format(
            session=note.get("session"),
            rows=counted(count, "row"),
            lines=counted(count, "line"),
            prompts=counted(count, "queued prompt"),
            summaries=counted(count, "summary", "summaries"),
            entries=_entries(count),
        )


def lines_of_notes(sources: Iterable[Mapping[str, Any]]) -> list[str]:
    """A line for each source that has notes. Those with no entry come first, as a list may be cut."""
    noted = sorted((found for found in sources if found.get("notes")), key=_is_hollow, reverse=True)
    return [f"{found['source']}: {'; '.join(note_sentences(found))}" for found in noted]


def count_hollow(sources: Iterable[Mapping[str, Any]]) -> int:
    """How many raws are lossless only in that they have no entry to lose."""
    return sum(found["confidence"] == LOSSLESS and _is_hollow(found) for found in sources)


def _is_hollow(found: Mapping[str, Any]) -> bool:
    return any(note["code"] in ("empty_file", "no_entries") for note in found.get("notes") or ())


def _entries(count: int) -> str:
    return counted(count, "entry", "entries")
