"""No report shows a message's text, wherever an import has put it."""

import json

import pytest

from memconform.parity.words import hashed
from tests.memconform.imports.material import Audited, answers, dropping, edited
from tests.memconform.imports.test_gate import SCAN, VERIFY, gate
from tests.support.audit_material import raw, user
from tests.support.rows import saved

SENTENCE, WORD = "Zebra crossings frighten my aunt", "zebra4711"


@pytest.fixture
def audited(tmp_path):
    return Audited(tmp_path, {"ann": raw("a1", user("a2", SENTENCE), user("a3", WORD), "a4")})


@pytest.mark.parametrize("field", ["source", "uuid"])
@pytest.mark.parametrize("value", [SENTENCE, SENTENCE[:10], "zebra-crossings-frighten", WORD])
def test_a_text_as_an_id_is_hashed(audited, field, value):
    for more in ({}, {"label": "lossy", "timestamp": "2020-01-01T00:00:00Z"}):
        ran = audited.verify(edited(audited.rows(), "a2", **{field: value}, **more))
        said = ran.err + json.dumps(ran.json)
        assert ran.code == 1 and hashed(value) in said and "zebra" not in said.lower()


def test_a_question_hashes_a_text_and_shows_a_name(audited):
    rows = audited.rows()
    for source, shown in (SENTENCE, hashed(SENTENCE)), ("other", "other"):
        ran = audited.verify([*rows, rows[0] | {"source": source, "uuid": "x1", "label": "lossy"}])
        assert answers(ran) == ["--ignore other-sources"] and f"the first: {shown}, uuid x1" in ran.err


def test_a_text_as_a_key_is_hashed_and_an_answer_may_give_it_so(audited):
    rows = [row | {"meta": {SENTENCE: row["label"]}, "Date of last update": 1} for row in audited.rows()]
    ran = audited.verify(dropping(rows, "text"))
    assert ran.code == 2 and "Zebra" not in ran.err and "Date of last update" in ran.err
    [answer] = answers(audited.verify(dropping(rows, "label")))
    ran = audited.verify(dropping(rows, "label"), *answer.split())
    assert ran.code == 0 and "Zebra" not in answer + ran.err


def test_the_gate_hashes_them_too(audited):
    rows = edited(edited(audited.rows(), "a2", source=SENTENCE), "a3", uuid=WORD)
    saved(audited.folder / "imported.jsonl", rows)
    ran, broken = gate(audited, SCAN + VERIFY, ("cleaned", "evicted", "vanished"))
    said = ran.err + json.dumps(ran.json) + (audited.folder / "gate.html").read_text()
    assert broken and hashed(SENTENCE) in said and "zebra" not in said.lower()
