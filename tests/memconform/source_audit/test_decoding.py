"""The fast path gives what plain `json.loads` gives, and blocks may end anywhere."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memconform.source_audit import LegacyLimits, audit_source
from memconform.source_audit.reading.json_lines import (
    InvalidLine,
    column_of_values,
    decode_lines,
    decode_plainly,
)
from memconform.source_audit.reading.providers.claude_code import entries_of, line_from_json, lines_of
from memconform.source_audit.reading.raw_file import line_batches
from memconform.source_audit.reading.transcript import read_transcript
from tests.support.audit_material import raw, seen
from tests.support.audit_strategies import line_bytes, mutated, transcripts

USER = b'"type":"user","uuid":"u","message":{"content":"hi"}'


def by_json_loads(line):
    """The line's entries, or None if it is unparsed."""
    try:
        stripped = line.decode().strip()
        return entries_of([line_from_json(json.loads(stripped))])[0] if stripped else []
    except ValueError:
        return None


def by_fast_path(line):
    values = decode_lines([line])
    return None if isinstance(values[0], InvalidLine) else entries_of(lines_of(values))[0]


@settings(max_examples=max(400, settings.default.max_examples))
@given(mutated(line_bytes()))
def test_fast_path_agrees_with_json_loads(line):
    assert by_fast_path(line) == by_json_loads(line)
    assert column_of_values(decode_lines([line])) == column_of_values([decode_plainly(line)])


@given(
    st.lists(
        st.sampled_from([b"{%s}" % USER, b'{"uuid":5}', b"{", b'{"a":"\xff"}', b"\n", b'{"a":"\xc3\xa9"}'])
    )
)
def test_a_batch_is_decoded_as_each_of_its_lines_is(lines):
    values = decode_lines(lines)
    assert values == list(map(decode_plainly, lines))
    assert entries_of(lines_of(values))[0] == entries_of(map(line_from_json, values))[0]


@pytest.mark.parametrize(
    ("extra", "texts"),
    [
        (b'"skipped":"\xff"', None),
        (b'"skipped":"\xed\xa0\x80"', None),
        (b'"\xc0\xaf":1', None),
        (b'"skipped":"\x01"', None),
        (b'"skipped":"\\x"', None),
        (b'"skipped":01', None),
        (b'"skipped":[1,]', None),
        (b'"skipped":1}{"a":1', None),
        (b'"skipped":"\\ud800"', ["hi"]),
        (b'"skipped":NaN', ["hi"]),
        (b'"skipped":1e999', ["hi"]),
        (b'"message":{"content":"half \\ud83d"}', ["half \ud83d"]),
        (b'"message":{"content":"first","content":"last"}', ["last"]),
        (b'"message":{"role":"user"}', []),
        (b'"message":null', []),
        (b'"\\u0074ype":"progress"', []),
        (b'"type":5,"type":"user"', ["hi"]),
        (b'"uuid":null', ["hi"]),
    ],
)
def test_known_differences_between_the_parsers_are_covered(extra, texts):
    line = b"{" + USER + b"," + extra + b"}"
    found = by_fast_path(line)
    assert found == by_json_loads(line)
    assert (None if found is None else [entry.text for entry in found]) == texts


@pytest.mark.parametrize("odd_field", [b"", b',"uuid":5'])
def test_integer_too_long_for_python_is_still_json(odd_field):
    assert len(by_fast_path(b"{" + USER + odd_field + b',"n":' + b"9" * 5000 + b"}")) == 1


def in_blocks(content, size):
    return [content[start : start + size] for start in range(0, len(content), size)]


@given(st.text("ab\r\n", max_size=20).map(str.encode), st.integers(1, 4))
def test_lines_are_those_of_text_mode_with_long_ones_replaced_by_their_length(content, size):
    found = []
    for batch in line_batches(in_blocks(content, size), max_line=5):
        found += batch if isinstance(batch, list) else [batch]
    assert found == [line if len(line) <= 5 else len(line) for line in content.splitlines(keepends=True)]


@given(mutated(transcripts()), st.integers(1, 300), st.none() | st.integers(0, 1000))
def test_measurements_do_not_depend_on_where_blocks_end(content, size, collected_bytes):
    whole = read_transcript([content], LegacyLimits(), collected_bytes)
    assert read_transcript(in_blocks(content, size), LegacyLimits(), collected_bytes) == whole
    assert whole.size == len(content)


@given(st.binary(max_size=60) | mutated(transcripts()))
def test_any_bytes_are_classified_and_lossless_only_if_every_line_parses(content):
    lines = content.removeprefix(b"\xef\xbb\xbf").split(b"\n")
    unparsed = sum(any(by_json_loads(part) is None for part in line.split(b"\r")) for line in lines)
    found = audit_source(seen(raw=content))
    assert found["raw"]["unparsed_lines"] == unparsed
    assert (found["confidence"] == "lossless") == (unparsed == 0)


@pytest.mark.parametrize(
    "save",
    [
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.replace(b"\n", b"\r"),
        lambda content: b"\n" + content.replace(b"\n", b" \t\n\n"),
        lambda content: content.rstrip(),
        lambda content: content + b'5\n"text"\n[]\nnull\n',
    ],
    ids=["bom", "crlf", "cr", "blank lines", "no final newline", "json that is no object"],
)
def test_ordinary_ways_of_saving_change_no_measurement(save):
    found = audit_source(seen(raw=save(raw("a", "b"))))
    assert found["raw"] == {"entries": 2, "turns": 2, "unparsed_lines": 0}


@pytest.mark.parametrize(
    ("content", "first"),
    [
        (raw("a", b"", b"{torn", b"\xff"), {"line": 3, "reason": "not JSON"}),
        (raw("a").decode().encode("utf-16"), {"line": 1, "reason": "not UTF-8"}),
        (raw("a") + b"\xef\xbb\xbf" + raw("b"), {"line": 2, "reason": "not JSON"}),
    ],
)
def test_first_unparsed_line_is_named_with_its_reason(content, first):
    assert audit_source(seen(raw=content))["first_unparsed"] == first
