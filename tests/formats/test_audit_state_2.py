"""Version 2 of the audit's record, and what a run makes of verdicts that version 1 got wrong."""

import json
import shutil
from pathlib import Path

from memconform.source_audit import SourceAudit
from memconform.source_audit.state_file import open_state, run_on_state
from tests.support.audit_material import chain, chunk, raw, refused, rows, seen, user

FOLDER = Path(__file__).parent / "v2"
BEFORE = FOLDER / "audit-state-before.json"  # of version 1, by the release that wrote that version
AFTER = FOLDER / "audit-state.json"

# The run that made both files.
TURNS = [chunk(at, f"User: text {uuid}\n", f"at {uuid}") for at, uuid in enumerate("abab")]
OBSERVATIONS = [
    seen("broken", raw=raw(*chain("e", user("g", parentUuid="f"), session="broken"))),
    seen("doubled", raw=raw(*chain("a", "b", session="doubled")), preview=rows(*"abab"), vectors=TURNS),
    seen("doubled and cut", raw=raw("c"), preview=rows(*"cdcd")),
    seen("host", raw=raw(*chain("h", session="host"), *chain("j", session="robbed", parent="i"))),
    seen("robbed", raw=raw(*chain("i", session="robbed"))),
    seen("whole", raw=raw(*chain("k", session="whole"))),
]


def certified(audit):
    return [found["source"] for found in audit.report()["sources"] if found["confidence"] == "lossless"]


def test_next_run_corrects_the_verdicts_of_version_1(tmp_path):
    state = Path(shutil.copy(BEFORE, tmp_path))
    assert certified(open_state(state)) == ["broken", "host", "robbed", "whole"]
    result = run_on_state(state, OBSERVATIONS)
    assert certified(open_state(state)) == ["doubled", "host", "whole"]
    assert [name for name, each in result.outcomes.items() if each["outcome"] != "updated"] == ["whole"]
    assert json.loads(state.read_text(encoding="utf-8"))["version"] == 3
    assert result.audit.report()["sources"] == open_state(AFTER).report()["sources"]


def test_state_opens_whole():
    audit, fresh = open_state(AFTER), SourceAudit()
    fresh.run(OBSERVATIONS, 1)
    assert audit.report() == fresh.report()
    assert audit.dumps() == AFTER.read_text(encoding="utf-8")


def test_stored_sessions_still_judge_a_new_raw():
    audit = open_state(AFTER)
    audit.run([seen("robbed", raw=raw(*chain("i", "x", session="robbed")))], 2)
    with refused("not_lossless", "session host"):
        audit.certify("robbed")
    audit.run([seen("robbed", raw=raw(*chain("i", "x", "j", session="robbed")))], 3)
    assert audit.certify("robbed")
