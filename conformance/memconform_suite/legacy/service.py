"""A simulator of the legacy transcript service. It knows which lines it kept, so it is the audit's oracle."""

from collections.abc import Iterable
from typing import Any

from memconform_suite.cases import Case
from memconform_suite.legacy.transcript import Entry, Line, turns_of

# The legacy parser cuts here, before any store sees the text.
PARSER_CHARS = 2000


class Limits(Case):
    preview_chars: int = 500
    preview_entries: int = 500
    vector_chars: int = 1000


DEFAULT_LIMITS = Limits()


class LegacyService:
    """One session: its file, the collector's offset into it, its Redis list and its vector rows."""

    def __init__(self, limits: Limits = DEFAULT_LIMITS) -> None:
        self.limits = limits
        self.lines: list[Line] = []
        self.collected_bytes = 0
        self._offset = 0
        self._starts = [0]
        self._size = 0
        self._vectors: dict[int, dict[str, Any]] = {}
        self._listed: list[tuple[int, Entry]] = []  # the Redis list, with the number of each row's line

    def append(self, line: Line, written: int | None = None) -> None:
        """Finish any half-written line, then write this one, or only its first `written` bytes."""
        start = self._starts[-1]
        self.lines.append(line)
        self._starts.append(start + len(line.data))
        self._size = self._starts[-1] if written is None else start + written

    def finish_line(self) -> None:
        self._size = self._starts[-1]

    def move_folder(self) -> None:
        """The offset is kept by the file's path, so the next pass starts again from the top."""
        self._offset = 0

    def collect(self, at_once: int = 1) -> None:
        """A pass of the collector, and the embedding that follows it.

        A pass takes no lock, so several at once start from the same offset, and each stores its rows.
        """
        if self._size <= self._offset:
            return
        self._listed += self._entries_past(self._offset) * at_once
        del self._listed[: -self.limits.preview_entries]
        self._offset = self.collected_bytes = self._size
        self._embed((entry for _, entry in self._listed), self.limits.preview_chars)

    def embed_without_redis(self) -> None:
        """With Redis down, the service chunks the raw file."""
        self._embed((entry for _, entry in self._entries_past(0)), PARSER_CHARS)

    def preview(self) -> list[dict[str, Any]]:
        return [preview_row(entry, self.limits.preview_chars) for _, entry in self._listed]

    def previewed_lines(self) -> list[int]:
        """For each preview row, the number of the line that it came from."""
        return [number for number, _ in self._listed]

    def vectors(self) -> list[dict[str, Any]]:
        return list(self._vectors.values())

    def _entries_past(self, offset: int) -> list[tuple[int, Entry]]:
        # A later pass discards the line at its offset, be it whole or the rest of a half-written one.
        return [
            (number, line.entry)
            for number, (line, start) in enumerate(zip(self.lines, self._starts, strict=False))
            if line.entry
            and (start > offset or offset == 0)
            and start + len(line.data.rstrip()) <= self._size
        ]

    def _embed(self, entries: Iterable[Entry], content_cap: int) -> None:
        for index, turn in enumerate(turns_of(entries, content_cap)):
            self._vectors[index] = {
                "chunk_idx": index,
                "timestamp": turn.timestamp,
                "text_preview": turn.text[: self.limits.vector_chars],
            }


def preview_row(entry: Entry, cap: int) -> dict[str, Any]:
    return {
        "entry_type": entry.kind,
        "timestamp": entry.timestamp,
        "content": entry.text[:cap],
        "tool_names": list(entry.tools),
        "uuid": entry.uuid,
    }
