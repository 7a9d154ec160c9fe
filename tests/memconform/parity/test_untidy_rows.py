"""What is learned from untidy rows must neither explain a fault away nor raise a false alarm."""

import json

import pytest

from tests.memconform.parity.dumps import item, mem0
from tests.support.rows import ANN, as_csv, entry, record, run, saved

USERS = ("ann", "bob", "cy")
BEFORE = [mem0(f"m{number}", USERS[number % 3], f"note {number} is long enough") for number in range(6)]
TABLE = [{"id": row["id"], "text": row["memory"], "user_id": row["user_id"]} for row in BEFORE]
NAN = float("nan")


@pytest.mark.parametrize(
    ("field", "harmless", "hiding"),
    [
        ("is_deleted", False, True),
        ("deletedAt", None, "2026-01-05"),
        ("active", 1, 0),
        ("state", "active", "ARCHIVED"),
        ("expires_at", "", 1772346600),
    ],
)
def test_a_new_field_may_not_hide_a_row(compared, field, harmless, hiding):
    after = [row | {field: harmless} for row in TABLE]
    assert compared(BEFORE, after).code == (0 if harmless is None else 2)
    assert compared(BEFORE, after, "--after-ignore", field).code == 0
    after[4][field] = hiding
    ran = compared(BEFORE, after)
    assert ran.causes == {"marked"} and [row["record_id"] for row in ran.json["changed"]] == ["m4"]


@pytest.mark.parametrize(
    ("column", "wrong"),
    [("uid", {"ann": "bob", "bob": "ann"}), ("uid", {"cy": "Cy"}), ("owner_id", dict.fromkeys(USERS, "x"))],
)
def test_a_kept_copy_of_the_owner_does_not_hide_a_wrong_one(compared, column, wrong):
    def after(ids):
        return [
            {"id": row["id"], "text": row["text"], column: ids.get(user, user), "old": {"user_id": user}}
            for row in TABLE
            for user in [row["user_id"]]
        ]

    assert compared(BEFORE, after({}), "--after-levels", f"{column}=user", "--after-ignore", "old").code == 0
    asked = compared(BEFORE, after(wrong))
    assert asked.code == 2 and f"`{column}`" in asked.err
    assert compared(BEFORE, after(wrong), "--after-levels", f"{column}=user").code == 1


def test_a_kept_copy_of_the_text_does_not_hide_a_damaged_one(compared):
    after = [row | {"old": {"data": row["text"]}} for row in TABLE]
    assert compared(BEFORE, after, "--after-ignore", "old").code == 0
    cut = [row | {"text": row["text"][:9]} for row in after]
    assert "--after-text-field text" in compared(BEFORE, cut).err
    after[0]["text"] = ["a", "list"]
    assert compared(BEFORE, after).causes == {"changed"}


@pytest.mark.parametrize(
    "rows",
    [
        [row | {"memory": None, "role": "a user"} for row in BEFORE],
        [row | {"memory": ""} for row in BEFORE],
        [{"id": "a", "user_id": "ann", "category": "food"}],
    ],
)
def test_a_label_is_not_taken_for_the_text(compared, rows):
    ran = compared(rows, rows)
    assert ran.code == 2 and "--text-field" in ran.err


def test_texts_that_were_all_lost_are_reported_so(compared):
    before = [row | {"role": "user"} for row in BEFORE]
    assert compared(before, [row | {"memory": None} for row in before]).causes == {"dropped"}


def test_a_store_that_keeps_ids_keeps_all(compared):
    profiles = [item("profile", "memories", f"u{number}", text=f"is {number}") for number in range(30)]
    assert compared(profiles, [*profiles[1:], profiles[0] | {"key": "p"}]).causes == {"absent", "new-id"}
    records = [record("a", ANN), record("z", ANN, "text of b")]
    assert compared([entry("a", ANN), entry("b", ANN)], records).causes == {"absent", "new-id"}


def test_another_kind_of_store_may_mint_some_ids_and_that_is_asked(compared):
    after = [*TABLE[1:], TABLE[0] | {"id": "new"}]
    assert compared(BEFORE, after).code == 2
    ran = compared(BEFORE, after, "--ignore", "id")
    assert ran.code == 0 and "the ids of 1 row" in [line["what"] for line in ran.json["not_compared"]]


def test_counted_ids_that_shift_after_a_gap_pair_nothing(compared):
    before = [mem0(id, text=f"note {id}") for id in (1, 2, 3, 4, 6, 7)]
    assert compared(before, [row | {"id": id} for id, row in enumerate(before, 1)]).code == 0


def test_a_new_level_does_not_mix_up_owners_of_one_text(compared):
    before = [mem0(user, user, "likes tea") for user in USERS] + BEFORE
    after = [{"text": row["memory"], "user_id": row["user_id"], "tenant_id": "acme"} for row in before]
    assert compared(before, after[::-1], "--after-levels", "tenant_id=tenant,user_id=user").code == 0


def test_a_row_without_a_user_is_not_given_to_a_new_one(compared):
    before = [*BEFORE, mem0("x", None)]
    for word in ("_shared", "carol"):
        after = [item(row["id"], "memories", row["user_id"] or word, text=row["memory"]) for row in before]
        [question] = compared(before, after).json["questions"]
        assert question["flags"] == ["--after-levels", f"'memories',user|'{word}'"]
        assert compared(before, after, *question["flags"]).code == 0


def test_a_single_user_is_not_split(compared):
    graph = [{"name": name, "entityType": "person", "observations": [f"{name} runs"]} for name in "AB"]
    rows = [
        mem0(row["name"], "me", row["observations"][0], metadata=row | {"type": "entity"}) for row in graph
    ]
    declared = "--after-levels", "user_id=user"
    assert compared(graph, rows, *declared).code == 0
    ran = compared(graph, [rows[0], rows[1] | {"user_id": "you"}], *declared)
    assert ran.code == 2 and "has the level `user_id`" in ran.err


def test_a_column_that_is_nearly_always_null_is_learned(compared):
    before = [mem0(f"m{n}", f"u{n % 7}", agent_id=None, metadata={"diet": None}) for n in range(2500)]
    before[2400] |= {"agent_id": "coach", "metadata": {"diet": "no peanuts"}}
    after = [item(row["id"], row["user_id"]) for row in before]
    after[2400] = item("m2400", before[2400]["user_id"], "coach", food="no peanuts")
    assert compared(before, after).code == 0


def test_an_owner_may_be_an_object_and_a_data_frame_has_nan_for_none(compared):
    nested = [{"text": row["text"], "user": {"id": row["user_id"]}, "agent_id": NAN} for row in TABLE]
    assert compared(nested, BEFORE).code == compared(nested, nested[::-1]).code == 0
    assert compared(nested, [*nested[1:], nested[0] | {"user": {"id": "bob"}}]).causes == {"moved"}


def test_csv_keeps_text_as_text_and_objects_in_any_column(compared):
    rows = [row | {"release": "1.10", "note2": "", "meta": {"topic": row["id"]}} for row in TABLE]
    assert compared(rows, as_csv(rows), suffixes=("jsonl", "csv")).code == 0
    assert compared(rows, as_csv(rows).replace("1.10", "1.1"), suffixes=("jsonl", "csv")).code == 1


def test_a_snapshot_of_csv_agrees_with_it(tmp_path):
    rows = saved(tmp_path / "a.csv", as_csv([row | {"n": 5, "ok": True} for row in TABLE]))
    assert run("snapshot", "take", rows, tmp_path / "s.parquet").code == 0
    assert run("parity", tmp_path / "s.parquet", "--after", rows).code == 0
    saved(rows, rows.read_text().replace(",5,", ",6,"))
    assert run("parity", tmp_path / "s.parquet", "--after", rows).code == 1


def test_what_is_written_can_be_read_again(compared):
    before = [mem0("a", metadata={"half \ud83d": 1, "n": NAN})]
    after = [item("a", "half \ud83d", "ann", **{"half \ud83d": 1, "n": 2})]
    ran = compared(before, after, "--show-values", "--write-mapping", "map.toml")
    assert json.loads(ran.out, parse_constant=pytest.fail)["changed"][0]["values"] == ["NaN", 2]
    assert compared(before, after, "--mapping", "map.toml").causes == ran.causes


def test_a_waiver_names_an_owner_as_reports_do(compared, tmp_path):
    before = [item(row["id"], "memories", row["user_id"]) for row in BEFORE]
    under = '[["level2", "ann"]]'
    saved(tmp_path / "w.toml", f'[[waiver]]\nkind = "lost"\nunder = {under}\nreason = "She left."')
    assert compared(before, before[1:], "--waivers", "w.toml").code == 0
    assert compared(before, before[2:], "--waivers", "w.toml").code == 1


def test_a_tenant_is_not_taken_for_a_filter_if_two_have_one_user(compared):
    def moved(rows):
        return [item(row["id"], row["user_id"], text=row["text"], tenant_id=row["tenant_id"]) for row in rows]

    apart = [row | {"tenant_id": f"of {row['user_id']}"} for row in TABLE]
    ran = compared(apart, moved(apart))
    assert ran.code == 0 and "whether the application filters on value.tenant_id" in ran.err
    shared = [*apart[1:], apart[0] | {"tenant_id": "other"}]
    assert compared(shared, moved(shared)).causes == {"level-dropped"}
    assert compared(shared, moved(shared), "--after-levels", "user,value.tenant_id=tenant").code == 0


def test_an_expiry_may_be_kept_twice(compared):
    after = [item("a", "ann", expiration_date="2099-01-01") | {"expires_at": "2099-01-02T00:00:00Z"}]
    assert compared([mem0("a", expiration_date="2099-01-01")], after).code == 0
