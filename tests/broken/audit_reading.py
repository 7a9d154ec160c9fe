"""Defects in reading a transcript and in naming what survives."""

import json

from tests.broken import defect
from tests.broken.audit_base import Audit
from tests.conformant.transcripts import digest


def _blocks(line):
    message = line.get("message")
    content = message.get("content") if isinstance(message, dict) else None
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


@defect("audit.entries-counted", "strict")
class CountsToolResults(Audit):
    """Takes a tool result for an entry, so that every one is a gap."""

    def text_and_tools(self, line):
        is_result = any(block.get("type") == "tool_result" for block in _blocks(line)[:1])
        return ("result", []) if is_result else super().text_and_tools(line)


@defect("audit.entries-counted", "strict")
class CountsThinking(Audit):
    """Takes a line with only thinking for an entry."""

    def text_and_tools(self, line):
        text, tools = super().text_and_tools(line)
        return text or "".join(block.get("thinking", "") for block in _blocks(line)), tools


@defect("audit.entries-counted")
class SkipsAnyLineWithAToolResult(Audit):
    """Skips a user line with a tool result in any block, and not only in the first."""

    def text_and_tools(self, line):
        has_result = any(block.get("type") == "tool_result" for block in _blocks(line))
        return ("", []) if has_result else super().text_and_tools(line)


@defect("audit.entries-counted", "strict")
class SkipsToolOnlyLines(Audit):
    """Wants text in every entry, though a tool call alone is indexed."""

    def text_and_tools(self, line):
        text, tools = super().text_and_tools(line)
        return text, tools if text else []


@defect("audit.entries-counted")
class SplitsAtUnicodeLineBreaks(Audit):
    """Uses `str.splitlines`, which also splits at U+2028."""

    def lines(self, raw):
        text = raw.decode(errors="surrogateescape").replace("\r", " ")
        return [line.encode(errors="surrogateescape") for line in text.splitlines()]


@defect("audit.entries-counted")
class DropsAnUnterminatedLine(Audit):
    """Ignores a last line that has no newline."""

    def lines(self, raw):
        return raw.split(b"\n")[:-1]


@defect("audit.entries-counted")
class GivesUpOnLongLines(Audit):
    """Calls a line of over 10 MB unparsed."""

    def parse(self, data):
        return super().parse(data[: 10 * 2**20])


@defect("audit.entries-counted", "strict")
class CrashesOnAnOddField(Audit):
    """Assumes that a message is a mapping."""

    def text_and_tools(self, line):
        line.get("message", {}).get("content")
        return super().text_and_tools(line)


@defect("audit.entries-counted", "strict")
class CallsArraysUnparsed(Audit):
    """Counts JSON that is no object as unparsed."""

    def parse(self, data):
        line = super().parse(data)
        if isinstance(line, list):
            raise ValueError("not an object")
        return line


@defect("audit.entries-counted")
class CountsOnlyUserTurns(Audit):
    """Forgets the turn that entries before the first prompt form."""

    def turns(self, entries, cap=None):
        return [turn for turn in super().turns(entries, cap) if turn[1].startswith("User: ")]


@defect("audit.damaged-raw-is-lossy", "strict")
class RepairsBadUtf8(Audit):
    """Decodes with `errors="replace"`, so that a damaged line looks whole."""

    def parse(self, data):
        return super().parse(data.decode(errors="replace").encode())


@defect("audit.damaged-raw-is-lossy", "strict")
class ReadsTheFirstObjectOfALine(Audit):
    """Stops at the end of a line's first object, and loses the record appended to it."""

    def parse(self, data):
        return json.JSONDecoder().raw_decode(data.decode().strip())[0] if data.strip() else None


@defect("audit.class-follows-survivors")
class EmptyRawIsAbsent(Audit):
    """Tests the raw for truth, so that an empty file is `missing`."""

    def present(self, observation):
        return {key: value for key, value in super().present(observation).items() if value != b""}


@defect("audit.class-follows-survivors")
class EmptyPreviewIsPresent(Audit):
    """Takes an empty list for a preview."""

    def present(self, observation):
        return {key: value for key, value in observation.items() if value is not None}


@defect("audit.class-follows-survivors")
class VectorsOutrankThePreview(Audit):
    """Calls a source with both kinds of rows `vector_only`."""

    def class_of(self, seen):
        return "vector_only" if "vectors" in seen and "raw" not in seen else super().class_of(seen)


@defect("audit.claims-set-no-class")
class TrustsAClaimedClass(Audit):
    """Lets a `class` key of the observation through."""

    def class_of(self, seen):
        return seen.get("class") or super().class_of(seen)


@defect("audit.claims-set-no-class")
class TakesAHashForARaw(Audit):
    """Calls a source `full_raw` when only its hash survives."""

    def class_of(self, seen):
        return "full_raw" if "raw_sha256" in seen else super().class_of(seen)


@defect("audit.raw-hash-exact")
class HashesTheStrippedRaw(Audit):
    """Strips the raw before it hashes it."""

    def classified(self, seen, limits):
        found = super().classified(seen, limits)
        return found | {"raw_sha256": self.raw_hash(seen["raw"].strip())} if "raw" in seen else found


@defect("audit.raw-hash-exact")
class HashesWithUnixNewlines(Audit):
    """Reads the raw in text mode, which turns CRLF into LF."""

    def raw_hash(self, raw):
        return super().raw_hash(raw.replace(b"\r\n", b"\n"))


@defect("audit.row-hashes-follow-rows")
class HashesRowsAsASet(Audit):
    """Sorts the rows before it hashes them, so that a change of order is unseen."""

    def rows_hash(self, rows):
        return digest(sorted(map(digest, rows)))


@defect("audit.row-hashes-follow-rows")
class HashesOnlyRowIds(Audit):
    """Leaves the texts out of a row hash."""

    def rows_hash(self, rows):
        return digest([[row.get("uuid"), row.get("chunk_idx")] for row in rows])


@defect("audit.row-hashes-follow-rows")
class HashesKeyOrder(Audit):
    """Hashes rows in the order that their keys came in."""

    def rows_hash(self, rows):
        return digest(repr(rows))


@defect("audit.unknown-without-raw")
class ClaimsNothingIsMissing(Audit):
    """Without a raw, reports no missing ranges instead of unknown ones."""

    def without_raw(self, preview, vectors, limits):
        found = super().without_raw(preview, vectors, limits)
        return found | {"preview": found["preview"] | {"missing_ranges": []}}


@defect("audit.unknown-without-raw")
class PossiblyCappedOnlyOverTheCap(Audit):
    """Without a raw, counts only rows over the cap, which the legacy store never wrote."""

    def without_raw(self, preview, vectors, limits):
        return super().without_raw(preview, vectors, limits | {"preview_chars": limits["preview_chars"] + 1})


@defect("audit.unknown-without-raw")
class PossiblyTrimmedOnlyAtTheCap(Audit):
    """Without a raw, does not call a preview over the entry cap possibly trimmed."""

    def without_raw(self, preview, vectors, limits):
        found = super().without_raw(preview, vectors, limits)
        found["preview"]["possibly_trimmed"] = len(preview) == limits["preview_entries"]
        return found
