"""What ids and names do not show: a value's type, a key with a dot, a hidden row's owner, a merge."""

import pytest

from tests.memconform.parity.dumps import mem0
from tests.support.rows import run, saved

ROWS = 40
PAYLOAD = {"user_id": 7, "rank": 2, "at": 1735725600, "ranks": [1], "meta": {"topic": "tea"}}
CHANGES = {
    "an owner as a float": {"user_id": 7.0},
    "an owner as a text": {"user_id": "7"},
    "a float": {"rank": 2.0},
    "an ISO time": {"at": "2025-01-01T10:00:00Z"},
    "a float in a list": {"ranks": [1.0]},
    "a key with a dot": {"meta": {}, "meta.topic": "tea"},
}


def points(change=None, rows=range(ROWS)):
    return [
        {"id": n, "payload": {"text": f"text {n}"} | PAYLOAD | (change if change and n in rows else {})}
        for n in range(ROWS)
    ]


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("rows", [range(ROWS), [ROWS - 1]], ids=["all", "one"])
@pytest.mark.parametrize("sampled", [5, 1000])
def test_within_one_typed_library_a_value_keeps_its_type_and_place(
    compared, monkeypatch, change, rows, sampled
):
    monkeypatch.setattr("memconform.parity.side.SAMPLED_ROWS", sampled)
    changed = points(change, rows)
    for before, after in (points(), changed), (changed, points()):
        report = compared(before, after).json
        assert len(report["changed"] + report["lost"]) == len(rows)
    assert compared(changed, changed).code == 0


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_snapshot_keeps_types_and_places(compared, tmp_path, change):
    saved(tmp_path / "plain.jsonl", points())
    run("snapshot", "take", saved(tmp_path / "a.jsonl", points(change)), "s.parquet")
    assert [run("parity", "s.parquet", "--after", name).code for name in ("a.jsonl", "plain.jsonl")] == [0, 1]


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_another_kind_of_store_may_spell_them_its_way(compared, change):
    assert compared(points(), [{"id": row["id"]} | row["payload"] for row in points(change)]).code == 0


def test_sql_alone_proves_marked_rows_that_agree(compared, monkeypatch):
    monkeypatch.setattr("memconform.parity.checks.fields.FieldsCheck.of_pair", None)
    rows = points({"user_id": 7.0, "a.b": 1})
    assert compared(rows, rows).code == 0


def table(*owners):
    return [{"id": f"m{n}", "text": f"text {n}", "user_id": owner} for n, owner in enumerate(owners)]


def test_an_empty_owner_is_not_null(compared):
    ran = compared(table("ann", "bob", None), table("ann", "bob", ""))
    assert [found["record_id"] for found in ran.json["changed"]] == ["m2"] and ran.causes == {"retyped"}
    assert compared(table("ann", "bob", ""), table("ann", "bob", "")).code == 0
    as_csv = "id,text,user_id\nm0,text 0,ann\nm1,text 1,bob\nm2,text 2,\n"
    assert compared(table("ann", "bob", None), as_csv, suffixes=("jsonl", "csv")).code == 0


@pytest.mark.parametrize(
    ("change", "fields"),
    [
        ({}, []),
        ({"user_id": "bob"}, ["owner"]),
        ({"user_id": None}, ["owner"]),
        ({"memory": "another"}, ["text"]),
        ({"memory": "", "user_id": None}, []),
    ],
)
def test_a_hidden_row_that_is_copied_keeps_its_text_and_owner(compared, change, fields):
    served, expired = [mem0("a"), mem0("b", "bob")], mem0("c", agent_id="x", expiration_date="2020-01-01")
    ran = compared(
        [*served, expired],
        [*served, expired | change | ({"agent_id": None} if None in change.values() else {})],
    )
    assert [found["field"] for found in ran.json["changed"]] == fields and ran.code == len(fields)


def test_a_rename_is_reported_and_a_merge_is_asked_about(compared, tmp_path):
    saved(tmp_path / "m.toml", '[owners.user]\nann = "bob"')
    ran = compared(table("ann", "cy"), table("bob", "cy"), "--mapping", "m.toml")
    assert ran.code == 0
    assert {"what": "renamed owner", "before": "user=ann", "after": "user=bob"} in ran.json["mapping"]
    merge = table("ann", "bob", "cy"), table("bob", "bob", "cy"), "--mapping", "m.toml"
    [question] = compared(*merge).json["questions"]
    assert question["flags"] == ["--ignore", "merged:user:bob"]
    assert compared(*merge, *question["flags"]).code == 0
