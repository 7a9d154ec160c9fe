"""Every shape of transcript line, each built together with the entry that it is, or is not."""

import json
from collections.abc import Callable
from typing import Any

from memconform_suite.legacy.transcript import Entry, Line

# A shape takes the line's number, which gives its uuid and timestamp, and a text that is not empty.
Shape = Callable[[int, str], Line]

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_TOOL_RESULT = {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "output"}]}
_THINKING = {"type": "thinking", "thinking": "hmm"}
_IMAGE = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}


def _text(text: Any) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _tool(name: str) -> dict[str, Any]:
    return {"type": "tool_use", "name": name, "input": {"text": "not content"}}


def _dumped(fields: dict[str, Any]) -> str:
    text = _ENCODER.encode(fields)
    return text.encode(errors="backslashreplace").decode() + "\n"  # a lone surrogate becomes its JSON escape


def _line(kind: Any, n: int, content: Any, text: str | None = None, *tools: str, **overrides: Any) -> Line:
    """A message line; `text` is None if it is no entry. An override of `...` leaves the field out."""
    stamp = f"2026-01-01T{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}.100Z"
    fields = {"type": kind, "uuid": f"u{n}", "timestamp": stamp, "message": {"content": content}} | overrides
    fields = {key: value for key, value in fields.items() if value is not ...}
    if text is None:
        return Line(_dumped(fields))
    return Line(
        _dumped(fields), Entry(kind, text, fields.get("uuid", ""), fields.get("timestamp", ""), tools)
    )


def user(n: int, text: str) -> Line:
    return _line("user", n, text, text)


def assistant(n: int, text: str) -> Line:
    return _line("assistant", n, [_text(text)], text)


def summary(n: int, text: str) -> Line:
    return Line(_dumped({"type": "summary", "summary": text, "leafUuid": f"u{n}"}), Entry("summary", text))


def tool_result(n: int, text: str) -> Line:
    return _line("user", n, [_TOOL_RESULT | {"content": text}])


def undated_user(n: int, text: str) -> Line:
    return _line("user", n, text, text, timestamp=...)


def anonymous_user(n: int, text: str) -> Line:
    return _line("user", n, text, text, uuid=...)


def _respelled(line: Line, spell: Callable[[str], str]) -> Line:
    return Line(spell(line.text), line.entry)


def _listed(n: int, items: list[str], joint: str) -> Line:
    return _line("user", n, items, joint.join(items))


def _spaced_and_escaped(text: str) -> str:
    return json.dumps(dict(reversed(json.loads(text).items())), separators=(" , ", " : ")) + "\n"


PLAIN: dict[str, Shape] = {"user": user, "assistant": assistant}

ENTRIES: dict[str, Shape] = PLAIN | {
    "summary": summary,
    "user without a uuid": anonymous_user,
    "user without a timestamp": undated_user,
    "user block": lambda n, t: _line("user", n, [_text(t)], t),
    "user blocks": lambda n, t: _line("user", n, [_text(t), _text(""), _IMAGE, _text("b")], f"{t}\nb"),
    "user image first": lambda n, t: _line("user", n, [_IMAGE, _text(t)], t),
    "user tool result second": lambda n, t: _line("user", n, [_text(t), _TOOL_RESULT], t),
    "user characters": lambda n, t: _listed(n, [*t, ""], ""),
    "user words": lambda n, t: _listed(n, [t, "bc"], " "),
    "user long 20th string": lambda n, t: _listed(n, [*t.ljust(19, "c")[:19], "ab"], " "),
    "user long 21st string": lambda n, t: _listed(n, [*t.ljust(20, "c")[:20], "ab"], ""),
    "user marked meta": lambda n, t: _line("user", n, t, t, isMeta=True, isSidechain=True),
    "user spaced and escaped": lambda n, t: _respelled(user(n, t), _spaced_and_escaped),
    "user indented": lambda n, t: _respelled(user(n, t), lambda text: f"  {text[:-1]} \n"),
    "user quoting a tool result": lambda n, t: _line("user", n, t, t, toolUseResult=_TOOL_RESULT),
    "assistant blocks": lambda n, t: _line("assistant", n, [_text(t), _text(""), _text("b")], f"{t}\nb"),
    "assistant thinking first": lambda n, t: _line("assistant", n, [_THINKING, _text(t)], t),
    "assistant with a tool": lambda n, t: _line("assistant", n, [_text(t), _tool("Read")], t, "Read"),
    "assistant with tools": lambda n, t: _line(
        "assistant", n, [_tool("Read"), _text(t), _tool("Bash"), _tool("Read")], t, "Read", "Bash", "Read"
    ),
    "assistant tool only": lambda n, t: _line("assistant", n, [_tool("Bash")], "", "Bash"),
    "assistant unnamed tool": lambda n, t: _line("assistant", n, [{"type": "tool_use"}], "", "unknown"),
    "user with many blocks": lambda n, t: _line("user", n, [_text(t), *[_text("b")] * 130], t + "\nb" * 130),
    "assistant with many blocks": lambda n, t: _line(
        "assistant", n, [_text(t), *[_text("b"), _tool("A")] * 130], t + "\nb" * 130, *["A"] * 130
    ),
    "system": lambda n, t: _line("system", n, t, t),
}

NEVER_INDEXED: dict[str, Shape] = {
    "tool result": tool_result,
    "tool result, then text": lambda n, t: _line("user", n, [_TOOL_RESULT, _text(t)]),
    "thinking only": lambda n, t: _line("assistant", n, [_THINKING | {"thinking": t}]),
    "empty user": lambda n, t: _line("user", n, ""),
    "user without blocks": lambda n, t: _line("user", n, []),
    "user image only": lambda n, t: _line("user", n, [_IMAGE, _text("")]),
    "assistant string": lambda n, t: _line("assistant", n, t),
    "empty assistant": lambda n, t: _line("assistant", n, [_text(""), _text("")]),
    "empty summary": lambda n, t: Line(_dumped({"type": "summary", "summary": ""})),
    "system notice": lambda n, t: Line(_dumped({"type": "system", "uuid": f"u{n}", "content": t})),
    "system blocks": lambda n, t: _line("system", n, [_text(t)]),
    "empty system": lambda n, t: _line("system", n, ""),
    "progress": lambda n, t: _line("progress", n, t, data={"type": "user"}),
    "no type": lambda n, t: _line(..., n, t, message={"role": "user", "content": t}),
    "blank": lambda n, t: Line("\n"),
    "only spaces": lambda n, t: Line(" \t\n"),
    "array": lambda n, t: Line(f"[{user(n, t).text.strip()}]\n"),
    "number": lambda n, t: Line("5\n"),
    "null": lambda n, t: Line("null\n"),
}

# Valid JSON on which the real parser may raise, and a line ending that throws its offsets off.
ODD: dict[str, Shape] = {
    "content 5": lambda n, t: _line("user", n, 5),
    "content null": lambda n, t: _line("assistant", n, None),
    "text null": lambda n, t: _line("assistant", n, [_text(None)]),
    "text null beside text": lambda n, t: _line("user", n, [_text(None), _text(t)], t),
    "text null beside a tool": lambda n, t: _line("assistant", n, [_text(None), _tool("Bash")], "", "Bash"),
    "null block beside text": lambda n, t: _line("assistant", n, [_text(t), None], t),
    "message null": lambda n, t: _line("user", n, None, message=None),
    "message 5": lambda n, t: _line("assistant", n, None, message=5),
    "message a string": lambda n, t: _line("user", n, None, message=t),
    "system message a list": lambda n, t: _line("system", n, None, message=[t]),
    "content a list of 5": lambda n, t: _line("user", n, [5]),
    "text null beside an unnamed tool": lambda n, t: _line(
        "assistant", n, [_text(None), {"type": "tool_use"}], "", "unknown"
    ),
    "no message": lambda n, t: _line("user", n, None, message=...),
    "summary null": lambda n, t: Line(_dumped({"type": "summary", "summary": None})),
    "type a list": lambda n, t: _line(["user"], n, t),
    "CRLF": lambda n, t: _respelled(user(n, t), lambda text: f"{text[:-1]}\r\n"),
}

UNPARSED: dict[str, Shape] = {
    "torn": lambda n, t: Line(user(n, t).text[:-3] + "\n", unparsed=True),
    "torn tool result": lambda n, t: Line(tool_result(n, t).text[:-3] + "\n", unparsed=True),
    "torn and appended to": lambda n, t: Line(user(n, t).text[:20] + user(n, t).text, unparsed=True),
    "two objects": lambda n, t: Line(user(n, t).text[:-1] + user(n, t).text, unparsed=True),
    "prose": lambda n, t: Line("no JSON here\n", unparsed=True),
    "zeroes": lambda n, t: Line("\0\0\0\0\n", unparsed=True),
    "binary": lambda n, t: Line("\udc89PNG\udcff\udcfe\n", unparsed=True),
    "zeroes in a text": lambda n, t: Line(user(n, "a?").text.replace("?", "\0\0"), unparsed=True),
    "encoded surrogate": lambda n, t: Line(
        user(n, "a?").text.replace("?", "\udced\udca0\udc80"), unparsed=True
    ),
    "Latin-1 in a text": lambda n, t: Line(user(n, "caf?").text.replace("?", "\udce9"), unparsed=True),
    "Latin-1 in a tool result": lambda n, t: Line(
        tool_result(n, "caf?").text.replace("?", "\udce9"), unparsed=True
    ),
}
