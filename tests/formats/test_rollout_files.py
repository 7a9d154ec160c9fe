"""A table of owners, a mapping that names it, and a repair list, as version 1 has them."""

from pathlib import Path

from tests.support.rows import run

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
