"""What is an entry and what is a turn, by example and against the real legacy parser."""

import os
from unittest import mock

import pytest
from hypothesis import assume, given, settings

from memconform.source_audit import LegacyLimits
from memconform.source_audit.reading import parsing
from memconform.source_audit.reading.turns import Turn, turns_of
from tests.support.audit_material import assistant, raw, summary, text, tool, user
from tests.support.audit_strategies import transcripts

PARSER_CUT = 2000


def entries_in(content):
    return list(parsing.entries_in([content]))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (user("u", "hi"), ("hi", [])),
        (user("u", [text("a"), {"type": "image"}, text(""), text("b")]), ("a\nb", [])),
        (user("u", [text("a"), {"type": "tool_result"}]), ("a", [])),
        (user("u", [{"type": "tool_result"}, text("a")]), None),
        (user("u", ["h", "", "i"]), ("hi", [])),
        (user("u", ["two", "words"]), ("two words", [])),
        (user("u", [*"a" * 20, "bc"]), ("a" * 20 + "bc", [])),
        (user("u", [*"a" * 19, "bc"]), ("a " * 19 + "bc", [])),
        (user("u", [5, text("a")]), None),
        (user("u", [tool("Read")]), None),
        (user("u", ""), None),
        (user("u", []), None),
        (assistant("u", "a", tool("Read"), "b", {"type": "tool_use"}), ("a\nb", ["Read", "unknown"])),
        (assistant("u", 5, tool(None)), ("", ["unknown"])),
        (assistant("u", {"type": "thinking", "text": "hm"}), None),
        (user("u", "a string") | {"type": "assistant"}, None),
        (user("u", ["a string"]) | {"type": "assistant"}, None),
        (summary("so far"), ("so far", [])),
        (summary(""), None),
        (user("u", "note") | {"type": "system"}, ("note", [])),
        (user("u", [text("note")]) | {"type": "system"}, None),
        ({"type": "system", "content": "note"}, None),
        (user("u") | {"type": "progress"}, None),
    ],
)
def test_line_is_an_entry_as_the_legacy_parser_has_it(line, expected):
    found = [(entry.text, list(entry.tools)) for entry in entries_in(raw(line))]
    assert found == ([expected] if expected else [])


def test_turn_has_its_text_cut_and_uncut():
    lines = summary("s"), user("u", "abcdef", timestamp="t"), assistant("v", "x", tool("A"), tool("B"))
    assert turns_of(entries_in(raw(*lines)), LegacyLimits(preview_chars=3, vector_chars=39)) == [
        Turn("", "Summary: s\n", "Summary: s\n"),
        Turn("t", "User: abc\nAssistant: x\nTools used: A, B", "User: abcdef\nAssistant: x\nTools used: A"),
    ]


def test_system_entries_alone_make_no_turn():
    assert turns_of(entries_in(raw(user("u") | {"type": "system"})), LegacyLimits()) == []


@pytest.fixture(scope="module")
def legacy(tmp_path_factory):
    """The real parser and chunker, as a function of a file's bytes."""
    home = tmp_path_factory.mktemp("legacy")
    with mock.patch.dict(os.environ, CLAUDE_CODE_HOME_DIR=str(home), CLAUDE_HOOK_LOG_ENABLED="false"):
        from agentibridge.embeddings import TranscriptEmbedder
        from agentibridge.parser import parse_transcript_entries

    def parse(content, cut):
        (home / "session.jsonl").write_bytes(content)
        entries, _ = parse_transcript_entries(home / "session.jsonl")
        for entry in entries:
            entry.content = entry.content[:cut] + ""  # raises for a summary that is a list
        return entries, TranscriptEmbedder()._chunk_turns(entries)

    return parse


def string(value):
    return value if isinstance(value, str) else ""


@settings(max_examples=max(250, settings.default.max_examples))
@given(transcripts())
def test_entries_and_turns_are_those_of_agentibridge(legacy, content):
    try:
        entries, uncut_chunks = legacy(content, PARSER_CUT)
        _, cut_chunks = legacy(content, 500)
    except TypeError:  # it raises on fields of an odd type
        assume(False)
    ours = entries_in(content)
    assert [(e.kind, e.uuid, e.timestamp, e.text[:PARSER_CUT], list(e.tools)) for e in ours] == [
        (e.entry_type, string(e.uuid), string(e.timestamp), e.content, e.tool_names) for e in entries
    ]
    assert turns_of(ours, LegacyLimits()) == [
        Turn(string(cut["timestamp"]), cut["text"][:1000], uncut["text"][:1000])
        for cut, uncut in zip(cut_chunks, uncut_chunks, strict=True)
    ]
