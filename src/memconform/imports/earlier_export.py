"""Finding what an earlier export holds and a new one lacks. Both are read a row at a time."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import starmap, zip_longest
from operator import eq
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.base.versions import require_version
from memconform.imports.export import FORMAT, VERSION
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.entries import Entry
from memconform.source_audit.reading.turns import Turn, turns_of

_Row = dict[str, Any]

_COPIES = ("vectors", "preview", "raw")  # from worst to best
_NOT_CONTENT = {"format", "version", "label", "copy", "sha256", "position"}


def sources_with_more(earlier: Path, new: Path, limits: LegacyLimits) -> list[str]:
    """The sources of which the new export lacks a row, a part of one, their order, or as good a copy."""
    try:
        before, after = _ExportFile(earlier), _ExportFile(new)
        return [source for source in before.spans if not _is_kept(source, before, after, limits)]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{earlier} is not an export as it was written; choose another name") from None


class _ExportFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.spans: defaultdict[str, list[range]] = defaultdict(list)  # the bytes of each source's rows
        with path.open("rb") as file:
            end, heading, source = 0, None, ""
            for line in file:
                start, end = end, end + len(line)
                if line.isspace():
                    continue
                # The rows of a source begin alike, so only the first of them is parsed here.
                previous, heading = heading, line.partition(b',"position":')[0]
                if heading != previous:
                    row = json.loads(line)
                    require_version(path, row, FORMAT, VERSION)
                    source = row["source"]
                self._add(source, range(start, end))

    def lines(self, source: str) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            for span in self.spans.get(source, ()):
                file.seek(span.start)
                left = len(span)
                while left > 0 and (line := file.readline()):
                    left -= len(line)
                    yield line

    def rows(self, source: str) -> Iterator[_Row]:
        return map(json.loads, self.lines(source))

    def _add(self, source: str, span: range) -> None:
        spans = self.spans[source]
        if spans and spans[-1].stop == span.start:
            span = range(spans.pop().start, span.stop)
        spans.append(span)


def _is_kept(source: str, before: _ExportFile, after: _ExportFile, limits: LegacyLimits) -> bool:
    if all(starmap(eq, zip_longest(before.lines(source), after.lines(source)))):
        return True
    candidates = after.rows(source)
    if _copy_of(before, source) == "vectors" != _copy_of(after, source):
        candidates = _as_turns(candidates, source, limits)
    # Each search goes on where the last one ended, so a row is used once and the order counts.
    return all(any(_contains(new, old) for new in candidates) for old in before.rows(source))


def _copy_of(export: _ExportFile, source: str) -> str | None:
    return next((row["copy"] for row in export.rows(source)), None)


def _contains(new: _Row, old: _Row) -> bool:
    """A lesser copy has only the start of a text. A field that somebody added to `old` is content too."""
    return (
        _COPIES.index(new["copy"]) >= _COPIES.index(old["copy"])
        and any(text.startswith(old["text"]) for text in (new["text"], new.get("cut_text", "")))
        and all(
            value in ("", [], new.get(name))
            for name, value in old.items()
            if name not in _NOT_CONTENT and name != "text"
        )
    )


def _as_turns(rows: Iterable[_Row], source: str, limits: LegacyLimits) -> Iterator[_Row]:
    """The vector rows that the legacy service would have made of these entries."""

    def as_row(turn: Turn) -> _Row:
        texts = {"text": turn.uncut_text, "cut_text": turn.cut_text}
        return {"source": source, "copy": "vectors", "type": "turn", "timestamp": turn.timestamp, **texts}

    turns: list[Turn] = []
    for row in rows:
        if row["type"] in ("user", "assistant", "summary"):
            entry = Entry(row["type"], row["uuid"], row["timestamp"], row["text"], row["tools"])
            turns = turns_of([entry], limits, turns[-1] if turns else None)
            yield from map(as_row, turns[:-1])
    yield from map(as_row, turns[-1:])
