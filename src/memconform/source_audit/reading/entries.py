"""An entry of a session, whoever wrote it, and the digests that the record keeps of entries."""

import re
from array import array
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from msgspec import Struct

from memconform.source_audit.reading.digests import ABSENT, WIDTH, Column, column_of, digests_in

UNNAMED_TOOL = "unknown"
TYPES = ("user", "assistant", "summary", "system", "turn")  # the last is that of a vector row

_UNIX_TIME = re.compile(r"\d{9,19}(\.\d+)?", re.ASCII)
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


class Entry(Struct, frozen=True, gc=False):
    kind: str
    uuid: str
    timestamp: str
    text: str
    tools: Sequence[str] = ()


class Entries(Struct, frozen=True, gc=False):
    """Digests of each entry's uuid, its whole text, and its text as a preview row would hold it."""

    uuids: Column = b""
    texts: Column = b""
    cut_texts: Column = b""

    def __len__(self) -> int:
        return len(self.uuids) // WIDTH


class Details(Struct, frozen=True, gc=False):
    """The rest of each entry: digests of its type and of its tools, and its time by `time_of`."""

    types: Column = b""
    tools: Column = b""
    times: Column = b""


class EntryDigester:
    """Digests each batch of entries at once, so that no text outlives its batch."""

    def __init__(self, preview_chars: int) -> None:
        self._cap = preview_chars
        self._columns = [bytearray() for _ in range(6)]

    def __len__(self) -> int:
        return len(self._columns[0]) // WIDTH

    def add(self, entries: Sequence[Entry]) -> None:
        uuids, texts, cut_texts, types, tools, times = self._columns
        uuids += column_of([entry.uuid for entry in entries])
        texts += column_of([entry.text for entry in entries])
        cut_texts += column_of([entry.text[: self._cap] for entry in entries])
        types += column_of([entry.kind for entry in entries])
        tools += column_of([tools_text(entry.tools) if entry.tools else "" for entry in entries])
        times += array("Q", [time_of(entry.timestamp) for entry in entries])

    def finish(self) -> tuple[Entries, Details]:
        columns = list(map(bytes, self._columns))
        return Entries(*columns[:3]), Details(*columns[3:])


def tools_text(tools: Sequence[str]) -> str:
    return "\0".join([*tools, ""])


def time_of(timestamp: str) -> int:
    """Unix microseconds, so that any spelling of an instant is the same; of any other text, its digest."""
    if not timestamp:
        return ABSENT
    if "-" not in timestamp and _UNIX_TIME.fullmatch(timestamp):  # in seconds, or with 3, 6 or 9 more digits
        digits = len(timestamp.partition(".")[0])
        return round(Decimal(timestamp).scaleb(6 - (digits - 9) // 3 * 3))
    try:
        time = datetime.fromisoformat(timestamp)
    except ValueError:
        return digests_in(column_of([timestamp]))[0]
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND % 2**64
