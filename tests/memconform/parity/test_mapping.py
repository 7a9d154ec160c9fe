"""A learned mapping explains a change of layout, never a change of value; and it asks before it guesses."""

import tomllib
from hashlib import md5

import pytest

from memconform.parity.mapping import read_pins
from tests.memconform.parity.dumps import item, mem0
from tests.support.rows import ACME, ANN, entry, record, saved

USERS = [mem0("a", "ann"), mem0("b", "bob"), mem0("c", "bob", agent_id="coach")]


def owner_of(ran):
    return next(line["after"] for line in ran.json["mapping"] if line["what"] == "owner")


def test_labels_and_optional_levels_are_learned(compared):
    before = [*USERS, mem0("d", "ann", run_id="r1")]
    after = [
        item("a", "u", "ann"),
        item("b", "u", "bob"),
        item("c", "u", "bob", "coach"),
        item("d", "u", "ann", "r1"),
    ]
    ran = compared(before, after)
    assert (ran.code, owner_of(ran)) == (0, "namespace ('u', user, agent|run)")


@pytest.mark.parametrize("new", ["bob", "Ann", "9f86d0"])
@pytest.mark.parametrize(
    "layout", [lambda id: ("memories", id), lambda id: (id, "memories"), lambda id: (id,)]
)
def test_the_only_owner_cannot_become_another(compared, layout, new):
    after = [item(key, *layout(new)) for key in "ab"]
    for before in ([mem0("a"), mem0("b")], [item(key, *layout("ann")) for key in "ab"]):
        assert compared(before, after).causes == {"owner-renamed"}
    assert compared([item(key, *layout("ann")) for key in "ab"], [mem0("a", new), mem0("b", new)]).code == 1


def test_an_owner_may_be_renamed_if_the_user_says_so(compared, tmp_path):
    after = [item("a", "u1"), item("b", "u2"), item("c", "u2", "coach")]
    saved(tmp_path / "map.toml", '[owners.user]\nann = "u1"\nbob = "u2"')
    assert compared(USERS, after, "--mapping", "map.toml").code == 0
    saved(tmp_path / "map.toml", '[owners.user]\nann = "u2"\nbob = "u1"')
    assert compared(USERS, after, "--mapping", "map.toml").code == 1


def test_a_misspelt_level_of_renamed_owners_is_refused(compared, tmp_path):
    saved(tmp_path / "map.toml", '[owners.usr]\nann = "u1"')
    assert "renamed owners name the level usr" in compared(USERS, USERS, "--mapping", "map.toml").err


def test_a_dotted_field_needs_no_quotes(tmp_path):
    pins = read_pins(saved(tmp_path / "map.toml", '[fields]\nmetadata.topic = "value.about"\n"a.b" = "c"'))
    assert pins.fields == {"metadata.topic": "value.about", "a.b": "c"}


def test_a_merge_names_both_owners(compared):
    ran = compared([mem0("a", "ann"), mem0("b", "Ann")], [mem0("a", "ann"), mem0("b", "ann")])
    assert ran.json["causes"][0]["title"] == "user `Ann` is lower-cased and merged into `ann`"


def test_rows_under_another_label_are_lost(compared):
    after = [item("a", "memories", "ann"), item("b", "memories", "bob"), item("c", "old", "bob", "coach")]
    assert [lost["record_id"] for lost in compared(USERS, after).json["lost"]] == ["c"]


def test_a_user_that_is_only_a_field_is_a_leak_until_declared(compared):
    after = [item(row["id"], "memories", user_id=row["user_id"]) for row in USERS[:2]]
    ran = compared(USERS[:2], after)
    assert ran.causes == {"level-dropped"} and len(ran.json["widened"]) == 2
    assert compared(USERS[:2], after, "--after-levels=-,value.user_id=user").code == 0


def test_a_field_that_repeats_the_owner_need_not_be_kept_twice(compared):
    before = [item(row["id"], "memories", row["user_id"], user_id=row["user_id"]) for row in USERS[:2]]
    assert compared(before, USERS[:2]).code == 0


def test_swapped_fields_are_no_layout(compared):
    before = [mem0("a", "ann", agent_id="coach", metadata={"likes": "tea", "hates": "coffee"})]
    assert compared(before, [item("a", "ann", "coach", likes="coffee", hates="tea")]).causes == {"changed"}
    assert compared(before, [before[0] | {"user_id": "coach", "agent_id": "ann"}]).code == 1


def test_a_dropped_flag_is_not_taken_for_a_new_one(compared):
    before = [mem0(id, metadata={"pinned": True}) for id in "ab"]
    assert compared(before, [item(id, "ann", migrated=True) for id in "ab"]).code == 2


def test_each_store_is_judged_by_its_own_model(compared):
    before, after = [entry("t"), entry("u", ANN)], [item("t", "acme"), item("u", "acme", "ann")]
    ran = compared(before, after)
    found = [
        (item["kind"], item["record_id"], item["query"]) for item in ran.json["widened"] + ran.json["lost"]
    ]
    assert found == [("widened", "u", [list(ACME[0])]), ("lost", "t", [list(level) for level in ANN])]
    assert ran.causes == {"other-model"}
    assert compared(before, after, "--after-visibility", "ancestors").code == 0


PADDED = "--after-levels", "user|'_',agent|'_'"


def test_only_the_listed_queries_count_but_an_owner_still_may_not_change(compared):
    before = [*USERS, mem0("d", None, agent_id="coach")]
    after = [item("a", "ann", "_"), item("b", "bob", "_"), item("c", "bob", "coach"), item("d", "_", "coach")]
    assert compared(before, after).causes == {"other-model"}
    assert compared(before, after, "--queries", "user, user + agent", *PADDED).code == 0
    after[2] = item("c", "bob", "shop")
    assert compared(before, after, "--queries", "user").code == 1
    assert "name the level usr" in compared(before, after, "--queries", "usr").err


def test_ids_pair_where_they_survive_in_any_field(compared):
    before = [mem0("a", text="tea"), mem0("b", text="chess")]
    after = [item("x", "ann", text="chess", old="a"), item("y", "ann", text="tea", old="b")]
    assert len(compared(before, after, "--after-id-field", "value.old").json["changed"]) == 2


def test_ids_that_both_stores_count_from_one_pair_nothing(compared):
    before = [mem0(1, text="tea"), mem0(2, "bob", "chess"), mem0(3, text="hiking")]
    assert compared(before, [mem0(1, "bob", "chess"), mem0(2, text="hiking"), mem0(3, text="tea")]).code == 0


TABLE = [{"id": "a", "body": "tea", "who": "ann"}]


@pytest.mark.parametrize(
    ("before", "after", "options", "question"),
    [
        ([{"id": "a", "body": "tea"}], [{"id": "a", "memory": "tea"}], [], "--levels FIELD=user"),
        ([mem0("a", None)], [mem0("a", None)], [], "--levels none"),
        (
            [{"id": "a", "user_id": "ann", "n": 1}],
            [{"id": "a", "user_id": "ann", "n": 1}],
            [],
            "--text-field",
        ),
        ([mem0("a")], [mem0("a")], ["--text-field", "memry"], "did you mean memory?"),
        ([mem0("a")], [mem0("a")], ["--after-id-field", "uuid"], "no new row has the field uuid"),
        ([mem0("a")], [mem0("a")], ["--levels", "user_id=user,agentid=agent"], "the field agentid"),
        ([mem0("a")], [mem0("a")], ["--levels", "user"], "FIELD=KIND"),
        ([entry("a")], [record("a")], ["--levels", "tenant_id=org"], "does not apply"),
    ],
)
def test_input_that_is_not_understood_gets_a_question(compared, before, after, options, question):
    ran = compared(before, after, *options)
    assert ran.code == 2 and question in ran.err


def test_the_answers_to_those_questions_work(compared):
    assert compared(TABLE, TABLE, "--levels", "who=user").code == 0
    assert compared(TABLE, [TABLE[0] | {"who": "bob"}], "--levels", "who=user").code == 1
    assert compared(TABLE, TABLE, "--levels", "none").code == 0
    assert compared(TABLE, [TABLE[0] | {"who": "bob"}], "--levels", "none").code == 1


def test_a_written_mapping_pins_the_verdict_and_is_never_replaced(compared, tmp_path):
    before = [row | {"metadata": {"topic": f"t{row['id']}"}} for row in USERS]
    after = [
        item(row["id"], "it's", row["user_id"], *filter(None, [row.get("agent_id")]), about=f"t{row['id']}")
        for row in USERS
    ]
    learned = compared(before, after, "--write-mapping", "map.toml")
    written = tomllib.loads((tmp_path / "map.toml").read_text())
    assert learned.code == 0 and written["fields"] == {"metadata.topic": "value.about"}
    assert compared(before, after, "--mapping", "map.toml").json == learned.json
    moved = [row | {"namespace": ["new", *row["namespace"][1:]]} for row in after]
    assert (compared(before, moved).code, compared(before, moved, "--mapping", "map.toml").code) == (0, 1)
    assert "would overwrite" in compared(before, after, "--write-mapping", "map.toml").err


def test_a_memory_that_is_its_owners_name_does_not_make_the_owner_the_text(compared):
    texts = ["ann", "ann", "ann", *(f"likes tea number {n}" for n in range(5))]
    before = [{"id": f"m{n}", "text": text, "wer": ("ann", "bob")[n > 5]} for n, text in enumerate(texts)]
    after = [
        mem0(row["id"], row["wer"], row["text"], hash=md5(row["text"].encode()).hexdigest()) for row in before
    ]
    assert compared(before, after, "--after-format", "mem0").code == 0
