"""Reading and aligning transcripts in the plainest way."""

import hashlib
import json
from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple


class Entry(NamedTuple):
    kind: str
    uuid: str
    content: str
    tools: list
    timestamp: str
    line_end: int  # before the newline


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _text(value):
    return value if isinstance(value, str) else ""


def _blocks(content, kind):
    return [block for block in content if isinstance(block, dict) and block.get("type") == kind]


def _joined_text(content):
    return "\n".join(filter(None, (_text(block.get("text")) for block in _blocks(content, "text"))))


def _user_text(content):
    if not isinstance(content, list):
        return _text(content)
    if all(isinstance(item, str) for item in content):
        return ("" if all(len(item) <= 1 for item in content[:20]) else " ").join(content)
    return "" if _blocks(content[:1], "tool_result") else _joined_text(content)


def _not_json(constant):
    raise ValueError(constant)


class Reading:
    aligns_late = False

    def lines(self, raw):
        return raw.split(b"\n")

    def parse(self, data):
        """Raises ValueError for an unparsed line, such as one that begins with a BOM."""
        return json.loads(data.decode(), parse_constant=_not_json) if data.strip() else None

    def text_and_tools(self, line):
        message = line.get("message")
        content = message.get("content") if isinstance(message, dict) else None
        match line.get("type"):
            case "user":
                return _user_text(content), []
            case "assistant" if isinstance(content, list):
                tools = [_text(block.get("name")) or "unknown" for block in _blocks(content, "tool_use")]
                return _joined_text(content), tools
            case "summary":
                return _text(line.get("summary")), []
            case "system":
                return _text(content), []
        return "", []

    def read(self, raw):
        """The entries, and the number of unparsed lines."""
        entries, unparsed, end = [], 0, -1
        for data in self.lines(raw):
            end += len(data) + 1
            try:
                line = self.parse(data)
            except (ValueError, RecursionError):
                unparsed += 1
                continue
            text, tools = self.text_and_tools(line) if isinstance(line, dict) else ("", [])
            if text or tools:
                uuid, timestamp = _text(line.get("uuid")), _text(line.get("timestamp"))
                entries.append(Entry(line["type"], uuid, text, tools, timestamp, end))
        return entries, unparsed

    def cut(self, text, cap):
        return text[:cap]

    def turn_part(self, entry, cap):
        text = "" if entry.kind == "system" else f"{entry.kind.title()}: {self.cut(entry.content, cap)}\n"
        return text + (f"Tools used: {', '.join(entry.tools)}\n" if entry.tools else "")

    def turns(self, entries, cap=None):
        """The [timestamp, text] of each turn, with contents cut at `cap`."""
        found = [["", ""]]
        for entry in entries:
            if entry.kind == "user":
                found.append([entry.timestamp, ""])
            found[-1][1] += self.turn_part(entry, cap)
        return [turn for turn in found if turn[1]]

    def align(self, rows, entries):
        """A longest list of (row, entry) positions. Both hold (uuid, content)."""
        if not self.aligns_late:
            return _earliest_alignment(rows, entries)
        mirrored = _earliest_alignment(rows[::-1], entries[::-1])
        return [(len(rows) - 1 - row, len(entries) - 1 - entry) for row, entry in reversed(mirrored)]


def _earliest_alignment(rows, entries):
    places = defaultdict(list)
    for at, (uuid, content) in enumerate(entries):
        places["uuid", uuid].append(at)
        places["content", content].append(at)
    ends, chains = [], []  # for each length, the earliest entry that a chain ends on, and that chain
    for row, (uuid, content) in enumerate(rows):
        for at in reversed(places[("uuid", uuid) if uuid else ("content", content)]):
            length = bisect_left(ends, at)
            if ends[length : length + 1] != [at]:
                ends[length : length + 1] = [at]
                chains[length : length + 1] = [((row, at), chains[length - 1] if length else None)]
    pairs, chain = [], chains[-1] if chains else None
    while chain:
        pair, chain = chain
        pairs.append(pair)
    return pairs[::-1]
