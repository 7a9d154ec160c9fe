"""Notes: what an importer should know about a raw, though it shows no loss."""

from array import array
from collections.abc import Iterator, Sequence
from operator import countOf
from typing import Any, TypeAlias

from memconform.source_audit.reading.digests import ABSENT, WIDTH, Column, digests_in
from memconform.source_audit.reading.transcript import Transcript

Note: TypeAlias = dict[str, Any]  # a `code`, and for some a `count` and the other `session`

_MOST_IN_A_SET = 100_000


def notes_on(transcript: Transcript, doubled_rows: int) -> Iterator[Note]:
    links = transcript.links
    if not transcript.entries and not transcript.unparsed_lines:
        yield {"code": "no_entries" if transcript.size else "empty_file"}
    if links.continues_elsewhere:
        yield {"code": "continues_elsewhere"}
    counts = {
        "doubled_preview": doubled_rows,
        "queued_prompts": links.queued_prompts,
        "unread_lines": transcript.unread_lines,
        "foreign_summaries": links.foreign_summaries,
        "repeated_entries": _repeats(transcript.entries.uuids),
    }
    yield from ({"code": code, "count": count} for code, count in counts.items() if count)
    for session, count in sorted(links.forked_entries.items()):
        yield {"code": "repeated_history", "count": count, "session": session}


def _repeats(uuids: Column) -> int:
    """A long column is taken a share at a time, since a set of it all would be ten times its size."""
    digests = digests_in(uuids)
    if len(digests) <= _MOST_IN_A_SET:
        return _surplus(digests)
    shares = [array("Q") for _ in range(256)]
    for share, digest in zip(uuids[::WIDTH], digests, strict=True):  # by its first byte
        shares[share].append(digest)
    return sum(map(_surplus, shares))


def _surplus(digests: Sequence[int]) -> int:
    distinct = set(digests)
    nameless = countOf(digests, ABSENT) - 1 if ABSENT in distinct else 0
    return len(digests) - len(distinct) - nameless
