"""Which lines of a transcript the legacy parser would index, and with what text.

Lines are decoded by msgspec where it agrees with `json.loads`, and otherwise by `json.loads`.
"""

import json
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import Any

import msgspec
from msgspec import Struct, field

UNNAMED_TOOL = "unknown"


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    name: str = UNNAMED_TOOL
    id: str = ""
    tool_use_id: str = ""


class Message(Struct, gc=False):
    content: str | list[Block] = ""


class Attachment(Struct, gc=False):
    type: str = ""
    prompt: str | list[Block] = ""
    mode: str = field(default="", name="commandMode")


class Fork(Struct, gc=False):
    session: str = field(default="", name="sessionId")


class Line(Struct, gc=False):
    """The fields of a line that make it an entry or link it to others, in their usual types."""

    type: str = ""
    uuid: str = ""
    timestamp: str = ""
    summary: str = ""
    message: Message | None = None
    parent: str | None = field(default="", name="parentUuid")  # None at the root of a chain
    session: str = field(default="", name="sessionId")
    is_sidechain: bool = field(default=False, name="isSidechain")
    leaf: str = field(default="", name="leafUuid")
    operation: str = ""
    content: str | list[Block] = ""
    attachment: Attachment | None = None
    forked_from: Fork | None = field(default=None, name="forkedFrom")


class Entry(Struct, frozen=True, gc=False):
    kind: str
    uuid: str
    timestamp: str
    text: str
    tools: Sequence[str] = ()


def entries_of(lines: Iterable[Line]) -> list[Entry]:
    entries = []
    for line in lines:
        kind, text, tools = line.type, "", []
        content = "" if line.message is None else line.message.content
        if kind == "assistant":
            if isinstance(content, list):
                texts = []
                for block in content:
                    if block.type == "tool_use":
                        tools.append(block.name)
                    elif block.type == "text" and block.text:
                        texts.append(block.text)
                text = "\n".join(texts)
        elif kind == "user":
            if isinstance(content, str):
                text = content
            elif content and content[0].type != "tool_result":
                text = text_in(content)
        elif kind == "summary":
            text = line.summary
        elif kind == "system" and isinstance(content, str):
            text = content
        if text or tools:
            entries.append(Entry(kind, line.uuid, line.timestamp, text, tools))
    return entries


def text_in(content: str | list[Block]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join([block.text for block in content if block.type == "text" and block.text])


def line_from_json(value: object) -> Line:
    """Any JSON value as a line. A field of an odd type counts as absent."""
    if not isinstance(value, dict):
        return Line()
    kind, message = _string(value, "type"), value.get("message")
    content = _content(kind, message.get("content")) if isinstance(message, dict) else ""
    attached, fork = value.get("attachment"), value.get("forkedFrom")
    return Line(
        kind,
        _string(value, "uuid"),
        _string(value, "timestamp"),
        _string(value, "summary"),
        Message(content),
        parent=None if value.get("parentUuid", "") is None else _string(value, "parentUuid"),
        session=_string(value, "sessionId"),
        is_sidechain=value.get("isSidechain") is True,
        leaf=_string(value, "leafUuid"),
        operation=_string(value, "operation"),
        content=_content("", value.get("content")),
        attachment=_attachment(attached) if isinstance(attached, dict) else None,
        forked_from=Fork(_string(fork, "sessionId")) if isinstance(fork, dict) else None,
    )


def _attachment(fields: dict[str, Any]) -> Attachment:
    return Attachment(
        _string(fields, "type"), _content("", fields.get("prompt")), _string(fields, "commandMode")
    )


def _content(kind: str, content: object) -> str | list[Block]:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    if kind == "user" and content and not isinstance(content[0], dict):
        return _joined(content) if isinstance(content[0], str) else ""
    return [
        Block(
            _string(block, "type"),
            _string(block, "text"),
            _string(block, "name", UNNAMED_TOOL),
            _string(block, "id"),
            _string(block, "tool_use_id"),
        )
        for block in content
        if isinstance(block, dict)
    ]


def _joined(items: list[object]) -> str:
    """Old clients wrote a prompt as a list of characters, or of words."""
    strings = [item for item in items if isinstance(item, str)]
    are_characters = all(len(string) <= 1 for string in strings[:20])
    return ("" if are_characters else " ").join(strings)


def _string(fields: dict[str, Any], name: str, default: str = "") -> str:
    value = fields.get(name)
    return value if isinstance(value, str) else default


# Numbers are never used, and Python refuses to convert very long integers.
_loads = json.JSONDecoder(parse_int=len).decode
_decode = msgspec.json.Decoder(Line).decode


def decode_plainly(line: bytes) -> Line | str:
    """The line's fields, or why it is unparsed. This defines what `decode_lines` must give."""
    try:
        text = line.decode().strip()
        return line_from_json(_loads(text) if text else None)
    except UnicodeDecodeError:
        return "not UTF-8"
    except ValueError:
        return "not JSON"
    except RecursionError:
        return "nested too deeply"


def decode_lines(lines: Sequence[bytes]) -> tuple[list[Line], list[tuple[int, str]]]:
    """The fields of the lines that parse, and the index of each other line with the reason."""
    parsed: list[Line] = []
    unparsed: list[tuple[int, str]] = []
    remaining = map(_decode, lines if _are_utf8(lines) else map(bytes.decode, lines))
    while True:
        try:
            parsed.extend(remaining)  # it keeps what came before an error, and goes on after it
            return parsed, unparsed
        except (ValueError, RecursionError, msgspec.DecodeError):
            index = len(parsed) + len(unparsed)
            plain = decode_plainly(lines[index])
            if isinstance(plain, str):
                unparsed.append((index, plain))
            else:
                parsed.append(plain)


def _are_utf8(lines: Iterable[bytes]) -> bool:
    """msgspec does not check the UTF-8 of fields that it skips."""
    try:
        deque(map(bytes.decode, filterfalse(bytes.isascii, lines)), maxlen=0)
    except UnicodeDecodeError:
        return False
    return True
