"""A copy of a transcript is verified line for line."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memconform.imports.lines import line_faults
from memconform.source_audit.reading.digests import column_of
from tests.memconform.imports.material import NO_ROWS, Audited, answers, faults
from tests.support.audit_material import assistant, raw, user
from tests.support.rows import saved

CALL = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "rm logs"}}
LINES = [
    user("u1", "Zoë \ud83d", cost=1.0),
    assistant("a1", CALL, size=10**30),
    user("r1", [{"type": "tool_result", "tool_use_id": "t", "content": "naïve"}], cost=2.0),
    {"type": "file-history-snapshot", "messageId": "u1"},
    user("u2"),
]


@pytest.fixture
def copy(tmp_path):
    audited = Audited(tmp_path, {"s": raw(*LINES)})

    def verified(content):
        saved(audited.file("s"), content)
        return audited.verify(audited.projects, *NO_ROWS)

    return verified


def test_how_the_json_is_laid_out_does_not_count(copy):
    texts = [json.dumps(line, sort_keys=True, separators=(",", ":"), ensure_ascii=False) for line in LINES]
    content = "\r\n\r\n".join(texts).replace(".0,", ",").encode(errors="backslashreplace")
    ran = copy(b"\xef\xbb\xbf" + content)
    assert faults(ran) == [] and "each line once and whole" in ran.err


@pytest.mark.parametrize(
    ("content", "kind", "line"),
    [
        (raw(*LINES[:2], *LINES[3:]), "absent_line", 3),
        (raw(*LINES).replace(b"rm logs", b"ls logs"), "changed_line", 2),
        (raw(*LINES).replace(b"ve", b"f"), "changed_line", 3),
        (raw(*LINES).replace(b'"cost": 1.0', b'"cost": 1.5'), "changed_line", 1),
        (raw(*LINES).replace(b'"cost": 2.0', b'"cost": "2"'), "changed_line", 3),
        (raw(*LINES[:3], *LINES[2:]), "inserted_line", 4),
        (raw(*LINES, b'{"type": "us'), "inserted_line", 6),
        (raw(LINES[2], *LINES[:2], *LINES[3:]), "line_out_of_order", 3),
    ],
)
def test_a_line_that_is_no_entry_counts_too(copy, content, kind, line):
    ran = copy(content)
    assert faults(ran) == [(kind, "s", None)] and f"s: line {line}: " in ran.err
    assert "logs" not in ran.out + ran.err


def test_a_file_that_was_never_audited_is_a_question(audited):
    for content in (raw("x"), raw({"event": "hello"})):
        saved(audited.file("new"), content)
        assert answers(audited.verify(audited.projects, *NO_ROWS)) == ["--ignore other-sources"]


@settings(max_examples=300)
@given(*[st.lists(st.sampled_from("abc"), max_size=6)] * 2)
def test_any_difference_is_a_fault(audited_lines, copied):
    found = list(line_faults("s", column_of(audited_lines), column_of(copied)))
    assert bool(found) == (audited_lines != copied)
    gained = {"inserted_line": 1, "absent_line": -1}
    assert sum(gained.get(fault.kind, 0) * fault.count for fault in found) == len(copied) - len(audited_lines)
