"""Version 3 of the audit's record, which has all that an import is held to."""

import json
import shutil
from pathlib import Path

from memconform.source_audit import SourceAudit
from memconform.source_audit.state_file import open_state, run_on_state
from tests.formats import test_audit_state_2 as version_2
from tests.memconform.imports.material import NO_ROWS, answers, edited, faults
from tests.memconform.imports.test_providers import CODEX, MESSAGES, document
from tests.support.audit_material import assistant, chunk, raw, rows, seen, tool, user, write_list
from tests.support.rows import run, saved

STATE = Path(__file__).parent / "v3" / "audit-state.json"
EXPORT = STATE.with_name("export.jsonl")
BEFORE = STATE.with_name("audit-state-before.json")  # of version 2, by the release that wrote that version

# The run that made the three files.
RAWS = {
    "claude": raw(
        user("u", "Zoë \ud83d", timestamp="2026-01-05T10:00:00.250Z"),
        assistant("a", tool("Bash"), cost=0.5),
        user("r", [{"type": "tool_result", "content": "ok"}]),
    ),
    "codex": raw(*CODEX),
    "gemini": document(MESSAGES, indent=2),
}
OBSERVATIONS = [
    *(seen(source, raw=content) for source, content in RAWS.items()),
    seen("fragment", vectors=[chunk(0, timestamp="t")]),
    seen("preview", preview=rows("p", "q")),
]
ROWS = [json.loads(line) for line in EXPORT.read_bytes().splitlines()]


def verified(state, imported, *options):
    return run("audit", "verify", state, imported, *options, "--json", "-")


def test_state_opens_whole():
    audit, fresh = open_state(STATE), SourceAudit()
    fresh.run(OBSERVATIONS, 1)
    assert audit.report() == fresh.report()
    assert audit.dumps() == STATE.read_text(encoding="utf-8")


def test_stored_digests_still_judge_rows_and_lines(tmp_path):
    assert faults(verified(STATE, EXPORT)) == []
    wrong = edited(edited(edited(ROWS, "u", timestamp="2026-01-05"), "a", tools=["Read"]), "q", type="system")
    assert faults(verified(STATE, saved(tmp_path / "rows.json", wrong))) == [
        ("wrong_tools", "claude", 1),
        ("wrong_timestamp", "claude", 0),
        ("wrong_type", "preview", 1),
    ]
    for source, content in RAWS.items():
        saved(tmp_path / f"{source}.jsonl", content + b"\n")  # so that the hash proves nothing
    assert faults(verified(STATE, tmp_path, *NO_ROWS)) == []
    saved(tmp_path / "claude.jsonl", RAWS["claude"].replace(b'"ok"', b'"no"'))
    assert faults(verified(STATE, tmp_path, *NO_ROWS)) == [("changed_line", "claude", None)]


def test_a_rollout_that_version_2_certified_unread_is_not_green_until_it_is_read(tmp_path):
    state, listed = shutil.copy(BEFORE, tmp_path), write_list(tmp_path, *OBSERVATIONS)
    ran = run("audit", "export", state, "--observations", listed, "--output", tmp_path / "rows.jsonl")
    assert ran.code == 1 and "codex: an earlier release could not read its raw" in ran.out
    ran = verified(state, tmp_path / "rows.jsonl", "--ignore", "earlier-record")
    assert answers(ran) == [""] and "No message could be read in 2 sources" in ran.err
    assert run("audit", "run", state, listed, 2, "--jobs", 1).code == 0
    assert open_state(Path(state)).record().sources == open_state(STATE).record().sources


def test_version_2_still_proves_a_copy_that_has_the_audited_hash(tmp_path):
    options = (*NO_ROWS, "--ignore-source", "codex", "--ignore-source", "gemini")
    saved(tmp_path / "claude.jsonl", RAWS["claude"])
    assert faults(verified(BEFORE, tmp_path, *options)) == []
    saved(tmp_path / "claude.jsonl", RAWS["claude"].replace(b'"ok"', b'"no"'))
    assert answers(verified(BEFORE, tmp_path, *options)) == [""]


def test_a_run_that_finds_the_same_still_fills_in_version_2(tmp_path):
    state = Path(shutil.copy(version_2.AFTER, tmp_path))
    result = run_on_state(state, version_2.OBSERVATIONS)
    assert {each["outcome"] for each in result.outcomes.values()} == {"replayed"}
    assert open_state(state).report()["sources"] == open_state(version_2.AFTER).report()["sources"]
    assert all(held.contents for held in open_state(state).record().sources)
    assert run_on_state(state, version_2.OBSERVATIONS).audit.revision == 2
