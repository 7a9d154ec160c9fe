"""Faults that people met in real transcripts, one test for each."""

import pytest

from memconform.source_audit import SourceAudit, audit_source
from tests.support.audit_material import (
    assistant,
    chunk,
    ranges,
    raw,
    refused,
    row,
    rows,
    seen,
    text,
    tool,
    user,
)


def audited(observation):
    audit = SourceAudit()
    audit.run([observation], 1)
    return audit


def test_tool_results_and_thinking_leave_no_gap():
    result, thought = (
        user("r", [{"type": "tool_result", "content": "ok"}]),
        assistant("t", {"type": "thinking"}),
    )
    found = audit_source(seen(raw=raw("a", thought, result, "b", result), preview=rows("a", "b")))
    assert (found["raw"]["entries"], ranges(found)) == (2, [])


@pytest.mark.parametrize("kept", [500, 700], ids=["from the preview", "from the file"])
def test_vector_row_of_a_long_prompt_is_no_orphan(kept):
    content = raw(user("a", "x" * 700), assistant("b", "y" * 700))
    stored = f"User: {'x' * kept}\nAssistant: {'y' * kept}\n"[:1000]
    assert audit_source(seen(raw=content, vectors=[chunk(0, stored)]))["vectors"]["orphans"] == 0


def test_repeated_prompt_is_not_renumbered():
    content = raw(user("a", "continue"), user("b", "continue"))
    found = audit_source(seen(raw=content, vectors=[chunk(n, "User: continue\n") for n in (0, 1)]))
    assert (found["vectors"]["renumbered"], found["vectors"]["turns_without_vector"]) == ([], 0)


@pytest.mark.parametrize(
    "content", [b"", raw("a", "b")[:-9], bytes(range(256))], ids=["empty", "torn", "binary"]
)
def test_ruined_raw_beside_a_full_preview_is_not_certified(content):
    with refused("not_lossless"):
        audited(seen(raw=content, preview=rows("a", "b"))).certify("s")


def test_torn_record_and_the_next_append_are_one_unparsed_line():
    content = raw("a") + raw("b")[:20] + raw("c", "d", "e")
    found = audit_source(seen(raw=content, preview=rows("a", "e")))
    assert found["raw"] == {"entries": 3, "turns": 3, "unparsed_lines": 1}
    assert ranges(found) == [(1, 1, "incremental_offset_gap")]


def test_messages_appended_again_are_aligned_in_order():
    found = audit_source(seen(raw=raw(*"abcabd"), preview=rows(*"abcabd")))
    assert (found["confidence"], ranges(found)) == ("lossless", [])


def test_message_appended_again_with_another_text_accuses_nothing():
    found = audit_source(seen(raw=raw(user("a", "old"), user("a", "new")), preview=[row("a", "new")]))
    assert (found["confidence"], found["preview"]["diverged"]) == ("lossless", 0)


@pytest.mark.parametrize("blank", ["", "[removed]"])
def test_message_blanked_after_it_was_indexed_is_not_certified(blank):
    with refused("not_lossless"):
        audited(seen(raw=raw("a", user("b", blank)), preview=rows("a", "b"))).certify("s")


def test_line_of_13_megabytes_is_read_normally(tmp_path):
    (tmp_path / "s.jsonl").write_bytes(raw("a", user("b", "x" * 13_000_000), "c"))
    found = audit_source(seen(raw=tmp_path / "s.jsonl", preview=[row("a"), row("b", "x" * 500), row("c")]))
    assert (found["confidence"], found["preview"]["capped"], ranges(found)) == ("lossless", 1, [])


def test_raw_that_was_cleaned_up_keeps_its_certificate():
    audit = audited(seen(raw=raw("a"), preview=rows("a")))
    certificate = audit.certify("s")
    assert audit.run([seen(preview=rows("a"))], 2) == {"s": {"outcome": "kept", "observed": "preview_only"}}
    assert audit.certify("s") == certificate


@pytest.mark.parametrize(
    ("line", "entries"),
    [
        (user("a", 5), 0),
        (user("a", [text(None)]), 0),
        (user("a", [text(5), text("hi")]), 1),
        (user("a", ["hi", 5]), 1),
        (user(["a"], timestamp=5), 1),
        (user("a") | {"type": ["user"]}, 0),
        (user("a") | {"message": "hi"}, 0),
        (assistant("a", text(None)), 0),
        (assistant("a", text(None), tool(5)), 1),
        ({"type": "summary", "summary": 5}, 0),
    ],
)
def test_field_of_an_odd_type_makes_an_entry_only_with_text_or_tools(line, entries):
    assert audit_source(seen(raw=raw(line)))["raw"] == {
        "entries": entries,
        "turns": entries,
        "unparsed_lines": 0,
    }
