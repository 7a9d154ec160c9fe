"""The file of the reference conversation store, and saved cases of its rules."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memconform.base.versions import NewerVersion
from memconform.reference.conversation import ConversationAdapter
from memconform_suite.cases import case_from_json, case_to_json
from memconform_suite.rules import find_rule

FOLDER = Path(__file__).parent / "conversation-store-v1"
SAVED = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text().splitlines()]
ANN = [["user", "ann"], ["session", "s1"]]


@pytest.fixture
def file(tmp_path):
    return Path(shutil.copy(FOLDER / "conversations.sqlite", tmp_path))


def test_a_version_1_store_opens_whole_and_goes_on(file):
    with closing(ConversationAdapter(file.parent)) as store:
        store.append_messages(ANN, [{"new": True}])
        old = [{"role": "user", "content": "caf\u00e9\x00"}, {"count": 2**70, "done": None}]
        assert store.read_messages(ANN, None) == [*old, {"new": True}]
        assert store.read_messages([["user", "bob"]], None) == [{"role": "user", "content": "tea"}]


def test_a_newer_store_is_refused_and_left_as_it_is(file):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE meta SET version = 2")
    before = file.read_bytes()
    with pytest.raises(NewerVersion):
        ConversationAdapter(file.parent).clear_messages(ANN)
    assert file.read_bytes() == before


@pytest.mark.parametrize("saved", SAVED, ids=lambda saved: saved["rule"])
def test_a_case_opens_whole(saved):
    case = case_from_json(saved["case"], find_rule(saved["rule"]).case_type)
    assert json.loads(json.dumps(case_to_json(case))) == saved["case"]
