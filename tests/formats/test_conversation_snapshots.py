"""Snapshots of version 1, taken of `chat.jsonl` and of the same rows as CSV, show what order they can."""

import json
from pathlib import Path

import pytest

from tests.support.rows import run, saved

V1 = Path(__file__).parent / "conversations-v1"
ROWS = list(map(json.loads, (V1 / "chat.jsonl").read_text().splitlines()))
MINTED = [row | {name: row[name] and f"new-{row[name]}" for name in ("id", "parent_id")} for row in ROWS]


def parity(snapshot, rows, folder, *options):
    return run(
        "parity", V1 / snapshot, "--after", saved(folder / "after.jsonl", rows), "--json", "-", *options
    )


@pytest.mark.parametrize(
    ("rows", "causes"),
    [
        (MINTED[::-1], []),
        ([row | {"position": 3 - row["position"]} for row in ROWS], ["reversed", "changed"]),
        ([row | {"id": f"new-{row['id']}"} for row in ROWS], ["link-dangles"]),
    ],
)
def test_its_digests_show_order_and_links(tmp_path, rows, causes):
    ran = parity("of-jsonl.parquet", rows, tmp_path)
    assert (ran.code, [cause["cause"] for cause in ran.json["causes"]]) == (bool(causes), causes)


def test_it_says_that_it_cannot_sort_by_a_digest(tmp_path):
    assert parity("of-csv.parquet", MINTED[::-1], tmp_path).code == 0
    [asked] = parity("of-csv.parquet", MINTED, tmp_path, "--order", "content").json["questions"]
    assert "only hashes of `content`" in asked["question"]
    assert parity("of-csv.parquet", MINTED, tmp_path, *asked["flags"]).code == 0
