"""A link names the row that it named, whatever its id is now."""

from random import Random

import pytest

from memconform.parity import parity_between
from tests.memconform.parity.test_order import Store, answers
from tests.support.rows import run


def nodes(prefix, parents, *, texts=None, id="id", link="parent_id"):
    """`parents` has the place of each row's parent. Ids are numbers if the prefix is one."""

    def id_of(at):
        if isinstance(at, list):
            return list(map(id_of, at))
        return at if not isinstance(at, int) else prefix + at if isinstance(prefix, int) else f"{prefix}{at}"

    return [
        {id: id_of(at), "user_id": "ann", "text": texts[at] if texts else f"fact {at}", link: id_of(parent)}
        for at, parent in enumerate(parents)
    ]


CHAIN = [None, 0, 1, 2]


def titles(ran):
    return [cause["title"] for cause in ran.json["causes"]]


@pytest.mark.parametrize("id", ["id", "id_", "nodeId"])
def test_ids_and_links_that_are_minted_together_pass(compared, id):
    ran = compared(nodes("a", CHAIN, id=id), nodes("b", CHAIN, id=id)[::-1])
    assert ran.code == 0 and "the target of 3 links, in parent_id" in ran.json["compared"]


def test_a_link_may_be_renamed_and_become_a_number_too(compared):
    assert compared(nodes("a", CHAIN), nodes(1, CHAIN, link="up"), suffixes=("jsonl", "csv")).code == 0


@pytest.mark.parametrize("aside", [(), ("--ignore", "id", "--after-ignore", "id")])
def test_links_that_keep_old_ids_name_no_row(compared, aside):
    ran = compared(nodes("a", CHAIN), nodes("b", [None, "a0", "a1", "a2"]), *aside)
    assert titles(ran) == ["3 links point to no row, in `parent_id`"]


@pytest.mark.parametrize(
    ("before", "after", "title"),
    [
        (CHAIN, [None, 0, None, 2], "1 link is gone"),
        (CHAIN, [None, 0, 0, 2], "1 link points to another row"),
        ([None, 0, "b3", 2], [None, 0, 3, 2], "1 link points to another row"),
        ([[], [0], [0, 1, 3], [1]], [[], [0], [1, 3], [1]], "1 link is gone"),
        ([[], [0], [0, 1], [1]], [[], [0], [0, "a1"], [1]], "1 link points to no row"),
    ],
)
def test_only_the_wrong_link_is_blamed(compared, before, after, title):
    ran = compared(nodes("a", before), nodes("b", after))
    assert titles(ran) == [f"{title}, in `parent_id`"]
    assert [row["record_id"] for row in ran.json["changed"]] == ["a2"]


def test_what_names_no_row_is_compared_as_a_value(compared):
    before = nodes("a", ["root", 0, 1, 2])
    assert compared(before, nodes("b", ["root", 0, 1, 2])).code == 0
    assert compared(before, nodes("b", ["none", 0, 1, 2])).causes == {"changed"}
    before, after = (nodes(p, [[{"to": f"{p}1", "weight": w}], None]) for p, w in (("a", 1), ("b", 2)))
    assert compared(before, after).causes == {"changed"}


def test_a_lost_row_does_not_blame_the_links_to_it(compared):
    assert compared(nodes("a", CHAIN), nodes("b", CHAIN)[1:]).causes == {"absent"}


def test_a_number_that_may_be_an_id_by_chance_is_a_question_and_is_still_compared(compared):
    before = nodes(1, [1, 0, 0, 1], link="topic_id")
    after = [row | {"id": row["id"] + 100} for row in before]
    flags = answers(compared(before, after))
    assert flags == ["--ignore", "links:topic_id"] and compared(before, after, *flags).code == 0
    after[0]["topic_id"] = 9
    assert compared(before, after, *flags).code == 1


@pytest.mark.parametrize("seed", range(3))
def test_equal_rows_are_told_apart_by_their_links(compared, seed):
    dice = Random(seed)
    parents = [None, *(dice.choice((at, dice.randint(0, at))) for at in range(60))]
    before, after = (
        nodes(f"{prefix}-", parents, texts=["start", "ok", "then", *["ok"] * 58]) for prefix in "ab"
    )
    assert compared(before, dice.sample(after, len(after))).code == 0
    after[60]["parent_id"] = None
    assert compared(before, dice.sample(after, len(after))).code == 1


def test_among_equal_replies_only_the_wrong_link_is_blamed(compared):
    texts = [f"question {at}" if at % 2 == 0 else "ok" for at in range(12)]
    before, after = (nodes(prefix, [None, *range(11)], texts=texts) for prefix in "ab")
    after[5]["parent_id"] = None
    assert [row["record_id"] for row in compared(before, after[::-1]).json["changed"]] == ["a5"]


def test_a_declared_link_names_a_row_of_its_own_conversation():
    def store(parents):
        rows = [
            {"thread": thread, "key": at + 1, "content": f"{thread} says {at}", "up": up}
            for thread in ("t1", "t2")
            for at, up in enumerate(parents)
        ]
        return Store(rows, id="key", levels=("thread=thread",), conversation=("thread",), links=("up",))

    assert parity_between(store([None, 1, 2]), store([None, 1, 2])).passed
    found = parity_between(store([None, 1, 2]), store([None, 1, 7])).differences
    assert [(each.cause, each.conversation.name) for each in found] == [
        ("link-dangles", (("thread", thread),)) for thread in ("t1", "t2")
    ]


def test_a_snapshot_keeps_links(compared):
    compared(nodes(1, CHAIN), nodes("b", [None, 0, 1, 1]), suffixes=("csv", "jsonl"))
    assert run("snapshot", "take", "a.csv", "s.parquet").code == 0
    assert titles(run("parity", "s.parquet", "--after", "b.jsonl", "--json", "-")) == [
        "1 link points to another row, in `parent_id`"
    ]


def test_an_id_may_start_as_a_list_does(compared):
    assert compared(nodes("[a", CHAIN), nodes("[b", CHAIN)).code == 0
