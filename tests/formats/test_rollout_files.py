"""A table of owners, a mapping that names it, repair lists and cues, as version 1 has them."""

from pathlib import Path

import pytest

from memconform.base.versions import NewerVersion
from memconform.parity.cue_file import read_cues
from memconform.parity.rollout.repair import read_repairs
from tests.support.rows import run, saved

FOLDER = Path(__file__).with_name("rollout-v1")
PARITY = (
    "parity",
    FOLDER / "before.jsonl",
    "--after",
    FOLDER / "after.jsonl",
    "--mapping",
    FOLDER / "mapping.toml",
)


def test_the_mapping_finds_its_table_and_gives_the_same_repair_list(tmp_path):
    assert run(*PARITY, "--repair", tmp_path / "repair.jsonl").code == 1
    assert (tmp_path / "repair.jsonl").read_text() == (FOLDER / "repair.jsonl").read_text()


def test_the_repair_list_is_checked_again():
    ran = run(*PARITY, "--recheck", FOLDER / "repair.jsonl", "--json", "-")
    assert (ran.json["rows"], [row["record_id"] for row in ran.json["lost"]]) == (1, ["m2"])


def test_a_repair_list_names_rows_without_ids_by_owner_and_conversation():
    listed = read_repairs(FOLDER / "repair-without-ids.jsonl")
    assert (listed.scopes, listed.conversations) == ({(("user", "bob"),)}, {(("session_id", "s1"),)})


def test_a_repair_list_of_a_later_version_is_refused_as_that(tmp_path):
    later = saved(
        tmp_path / "repair.jsonl", [{"format": "memconform-repair", "version": 2, "action": "move"}]
    )
    with pytest.raises(NewerVersion):
        read_repairs(later)


def test_the_cues_have_their_owners_and_answers():
    assert [(cue.cue, cue.scope, cue.expect) for cue in read_cues(FOLDER / "cues.jsonl")] == [
        ("which animals do I keep", (("user", "ann"),), ("m1",)),
        ("where do I row", (), ("m2",)),
        ("when do I read", (("user", "7"),), ("3", "m3")),
    ]
