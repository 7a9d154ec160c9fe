"""A transcript as evidence about itself, and about the other transcripts of a record."""

from itertools import permutations

import pytest

from memconform.source_audit import LegacyLimits, SourceAudit, audit_source
from memconform.source_audit.deciding import notes as noting
from memconform.source_audit.reading.transcript import read_transcript
from tests.support.audit_material import assistant, chain, raw, refused, rows, seen, summary, text, user


def call(uuid, *ids):
    return assistant(uuid, *({"type": "tool_use", "name": "Read", "id": id} for id in ids))


def result(uuid, id):
    return user(uuid, [{"type": "tool_result", "tool_use_id": id, "content": "ok"}])


def enqueued(content):
    return {"type": "queue-operation", "operation": "enqueue", "sessionId": "s", "content": content}


def attached(prompt, mode="prompt"):
    return {
        "type": "attachment",
        "attachment": {"type": "queued_command", "prompt": prompt, "commandMode": mode},
    }


def found_in(*lines):
    return audit_source(seen(raw=raw(*lines)))


def by_name(audit):
    return {found["source"]: found for found in SourceAudit.loads(audit.dumps()).report()["sources"]}


COMPACTED = {"type": "system", "subtype": "compact_boundary", "uuid": "c", "parentUuid": None}
NORMAL = {
    "a branch": chain("a", "b", user("c", parentUuid="a")),
    "a sidechain": chain("a", user("b", parentUuid=None, isSidechain=True), user("c", parentUuid="a")),
    "a subagent's file": chain(user("a", isSidechain=True), user("b", isSidechain=True), session="main"),
    "compaction": chain("a", COMPACTED | {"logicalParentUuid": "gone"}, user("b", isCompactSummary=True)),
    "a parent that is no entry": chain("a", {"type": "progress", "uuid": "p"}, "b"),
    "a parent written after its child": chain("a", user("c", parentUuid="b"), user("b", parentUuid="a")),
    "parallel calls": chain("a", call("b", "t1", "t2"), result("c", "t2"), result("d", "t1")),
    "an interrupted call": chain("a", call("b", "t1"), "c"),
    "its own summary": [summary("x") | {"leafUuid": "b"}, *chain("a", "b")],
    "a source under another name": chain("a", "b", session="0b1c"),
    "links of odd types": chain("a", user("b", parentUuid=5, sessionId=[], attachment=1, forkedFrom="x")),
}


@pytest.mark.parametrize("lines", NORMAL.values(), ids=NORMAL)
def test_normal_shapes_raise_no_alarm_and_no_note(lines):
    audit = SourceAudit()
    audit.run([seen(raw=raw(*lines)), seen("main", raw=raw(*chain("m", session="main")))], 1)
    assert [(found["confidence"], found.get("notes")) for found in by_name(audit).values()] == [
        ("lossless", None)
    ] * 2


@pytest.mark.parametrize("odd", [{}, {"timestamp": 5}], ids=["fast decoder", "plain decoder"])
@pytest.mark.parametrize(
    ("lines", "defect", "sentence"),
    [
        (chain("a", "b", user("d", parentUuid="c")), "absent_parent", "line 4 names a parent"),
        (chain("a", call("b", "t1"), result("c", "t2")), "result_without_call", "line 4 is a tool result"),
    ],
)
def test_broken_link_costs_the_certificate_and_names_its_line(lines, defect, sentence, odd):
    audit = SourceAudit()
    audit.run([seen(raw=raw(b"", *(line | odd for line in lines)))], 1)
    assert by_name(audit)["s"]["defects"] == [defect]
    with refused("not_lossless", sentence):
        audit.certify("s")


def test_lines_are_numbered_past_an_unparsed_one():
    found = found_in(*chain("a"), b"{", *chain("c", parent="b"), *chain("e", parent="d"))
    assert found["absent_parent"] == {"count": 2, "line": 3}


def test_parent_that_is_written_later_restores_the_certificate():
    audit, lines = SourceAudit(), NORMAL["a parent written after its child"]
    audit.run([seen(raw=raw(*lines[:2]))], 1)
    assert by_name(audit)["s"]["confidence"] == "lossy"
    audit.run([seen(raw=raw(*lines))], 2)
    assert audit.certify("s")


@pytest.mark.parametrize("size", [1, 150, 400])
def test_links_do_not_depend_on_where_batches_end(size):
    lines = chain(
        "a", call("b", "t1"), "c", "d", result("e", "t1"), result("f", "t9"), user("g", parentUuid="a")
    )
    content = raw(*lines, *chain("i", parent="h"), *chain("x", session="other", parent="w"))
    whole = read_transcript([content], LegacyLimits(), None, "s")
    blocks = [content[at : at + size] for at in range(0, len(content), size)]
    assert read_transcript(blocks, LegacyLimits(), None, "s") == whole
    assert (whole.links.absent_parents.count, whole.links.results_without_call.count) == (1, 1)


NOTED = [
    ([summary("x"), *chain("a", user("b", parentUuid="old"), parent="old")], {"code": "continues_elsewhere"}),
    ([summary("x") | {"leafUuid": "old"}, *chain("a")], {"code": "foreign_summaries", "count": 1}),
    ([summary("x"), summary("y"), *chain("a", "b") * 2], {"code": "repeated_entries", "count": 2}),
    (
        chain(user("a", forkedFrom={"sessionId": "old", "messageUuid": "z"}), "b"),
        {"code": "repeated_history", "count": 1, "session": "old"},
    ),
    ([*chain("a"), attached("wait"), attached([text("no")])], {"code": "queued_prompts", "count": 2}),
    ([*chain("a"), enqueued("wait"), attached("wait")], {"code": "queued_prompts", "count": 1}),
    ([enqueued("text a"), *chain("a"), enqueued([text("wait")])], {"code": "queued_prompts", "count": 1}),
    ([*chain("a"), enqueued("/clear"), attached("done", "task-notification"), attached(" ")], None),
    ([], {"code": "empty_file"}),
    ([{"type": "system", "content": "started"}], {"code": "no_entries"}),
]


@pytest.mark.parametrize(("lines", "note"), NOTED)
def test_note_does_not_cost_the_certificate(lines, note):
    found = found_in(*lines)
    assert (found["confidence"], found.get("notes")) == ("lossless", note and [note])


def test_repeats_in_a_long_transcript_are_counted_the_same(monkeypatch):
    monkeypatch.setattr(noting, "_MOST_IN_A_SET", 3)
    assert found_in(*"abcdefgh" * 2, summary("x"), summary("y"))["notes"] == [
        {"code": "repeated_entries", "count": 8}
    ]


STRAYS = chain("c", call("d", "t2"), result("e", "t1"), session="one", parent="b")
ONE = chain("a", call("b", "t1"), session="one")
TWO = [*chain("x", session="two"), *STRAYS, *chain("y", session="two", parent="x")]
BOTH = [seen("one", raw=raw(*ONE)), seen("two", raw=raw(*TWO))]


@pytest.mark.parametrize("runs", [[BOTH], *([[each] for each in order] for order in permutations(BOTH))])
def test_entries_in_the_wrong_file_name_both_sessions_and_accuse_the_one_that_lacks_them(runs):
    audit = SourceAudit()
    for observations in runs:
        audit.run(observations, audit.revision + 1)
    assert by_name(audit)["two"]["notes"] == [{"code": "foreign_entries", "count": 2, "session": "one"}]
    assert audit.certify("two")
    with refused("not_lossless", "'one': it lacks 2 entries, written to the file of session two"):
        audit.certify("one")
    assert {each["outcome"] for each in audit.run(BOTH, 0).values()} == {"replayed"}


def test_accused_source_is_updated_though_its_own_file_did_not_change():
    audit = SourceAudit()
    audit.run([BOTH[0], seen("two", raw=raw(TWO[0]))], 1)
    assert audit.run(BOTH, 2)["one"]["outcome"] == "updated"


def test_accusation_outlives_both_files_and_ends_when_the_entries_are_put_back():
    audit = SourceAudit()
    audit.run(BOTH, 1)
    audit.run([seen("one", preview=rows("a")), seen("two"), seen("three")], 2)
    assert by_name(audit)["one"]["defects"] == ["entries_in_another_file"]
    audit.run([seen("one", raw=raw(*ONE, *STRAYS))], 3)
    assert audit.certify("one")
    assert [found.get("notes") for found in by_name(audit).values()] == [None] * 3


def test_file_that_holds_only_another_sessions_entries_accuses_it():
    audit = SourceAudit()
    audit.run([BOTH[0], seen("two", raw=raw(STRAYS[0]))], 1)
    assert by_name(audit)["one"]["misplaced"] == [{"count": 1, "session": "two"}]


@pytest.mark.parametrize("copied_as", ["one", "fork"])
@pytest.mark.parametrize("start", [0, 1])
def test_fork_that_repeats_history_gets_a_note_and_both_are_certified(copied_as, start):
    copied = chain("a", "b", "c", session=copied_as)[start:]
    fork = seen("fork", raw=raw(*copied, *chain("x", session="fork", parent="c")))
    audit = SourceAudit()
    audit.run([seen("one", raw=raw(*chain(*"abcd", session="one"))), fork], 1)
    assert audit.certify("one") and audit.certify("fork")
    assert by_name(audit)["fork"]["notes"][-1] == {
        "code": "repeated_history",
        "count": 3 - start,
        "session": "one",
    }


def test_gap_in_the_history_that_a_fork_copied_is_its_own_loss():
    first, _, third = chain(*"abc", session="one")
    assert found_in(first, third, *chain("x", parent="c"))["defects"] == ["absent_parent"]
