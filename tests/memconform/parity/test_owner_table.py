"""`--owners`: every row is held to a table of where its owner goes."""

from pathlib import Path

import pytest
from langgraph.store.memory import InMemoryStore

from memconform_suite.embedding import embed
from tests.memconform.parity.dumps import item, mem0

ORGS = {"ida": "north", "max": "north", "uma": "south"}
TABLE = "before.user,after.org,after.user\n" + "".join(f"{u},{org},{u}\n" for u, org in ORGS.items())
ROWS = [(f"m{n}", user, ["bot"] * (n % 4 == 0)) for n, user in enumerate([*ORGS] * 4)]
BEFORE = [mem0(id, user, **dict.fromkeys(["agent_id"] * len(agent), "bot")) for id, user, agent in ROWS]
OWNERS = "--owners", "owners.csv"


def moved(place=lambda id, user: (ORGS[user], user)):
    return [item(id, "memories", *place(id, user), *agent) for id, user, agent in ROWS]


@pytest.fixture(autouse=True)
def table(tmp_path):
    (path := tmp_path / "owners.csv").write_text(TABLE)
    return path


@pytest.mark.parametrize("levels", [(), ("--after-levels", "'memories',org,user,agent")])
def test_a_move_under_the_listed_orgs_passes(compared, levels):
    assert compared(BEFORE, moved(), *OWNERS, *levels).json["verdict"] == "passed"


def test_without_a_table_the_new_level_never_passes(compared):
    ran = compared(BEFORE, moved(), "--after-levels", "'memories',org,user,agent")
    assert ran.code != 0


@pytest.mark.parametrize(
    ("place", "blamed"),
    [
        (lambda id, user: ("south" if user == "ida" else ORGS[user], user), {"m0", "m3", "m6", "m9"}),
        (lambda id, user: ("south" if id == "m1" else ORGS[user], user), {"m1"}),
        (lambda id, user: (ORGS[user], "ida" if id == "m1" else user), {"m1"}),
        (lambda id, user: ("north", user), {"m2", "m5", "m8", "m11"}),
    ],
)
def test_only_the_rows_in_a_wrong_place_are_blamed(compared, place, blamed):
    ran = compared(BEFORE, moved(place), *OWNERS)
    assert {row["record_id"] for row in ran.json["lost"]} == blamed


def test_a_copy_that_ignores_the_table_fails(compared):
    assert compared(BEFORE, moved(lambda id, user: (user,)), *OWNERS).code == 1
    assert compared(BEFORE, BEFORE, *OWNERS).code == 1


def test_new_ids_of_owners_in_a_table_with_new_row_ids(compared, table):
    table.write_text("customer;before.user;after.org;after.user\nI;ida;n;7\nM;max;n;8\nU;uma;s;7\n")
    places = {"ida": ("n", 7), "max": ("n", 8), "uma": ("s", 7)}
    after = [
        {
            "id": f"x{id}",
            "text": f"text of {id}",
            "a": places[user][0],
            "b": places[user][1],
            "agent": [*agent, None][0],
        }
        for id, user, agent in ROWS
    ]
    assert compared(BEFORE, after, *OWNERS).code == 0
    after[2]["a"] = "n"
    assert [row["record_id"] for row in compared(BEFORE, after, *OWNERS).json["widened"]] == ["m2"]


def test_an_owner_whom_it_lacks_is_a_question_and_their_lost_row_a_failure(compared, table):
    table.write_text(TABLE.replace("uma,south,uma\n", ""))
    ran = compared(BEFORE, moved(), *OWNERS)
    assert ran.json["verdict"] == "undecided" and "`user=uma`" in ran.json["questions"][0]["question"]
    assert compared(BEFORE, moved()[:-1], *OWNERS).code == 1


def test_two_owners_in_one_place_are_a_question(compared, table):
    table.write_text(TABLE.replace("max,north,max", "max,north,ida"))
    after = moved(lambda id, user: (ORGS[user], user.replace("max", "ida")))
    [question] = compared(BEFORE, after, *OWNERS).json["questions"]
    assert compared(BEFORE, after, *OWNERS, *question["flags"]).code == 0


def test_the_mapping_file_keeps_the_table_by_a_path_from_its_folder(compared):
    Path("settings").mkdir()
    assert compared(BEFORE, moved(), *OWNERS, "--write-mapping", "settings/m.toml").code == 0
    assert 'owner_table = "../owners.csv"' in Path("settings/m.toml").read_text()
    again = "--mapping", "settings/m.toml", "--write-mapping", "settings/m.toml"
    assert compared(BEFORE, moved(), *again).code == 0
    assert compared(BEFORE, moved(lambda id, user: ("north", user)), *again).code == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("user,org\nida,north\n", "must start with a header"),
        ("", "must start with a header"),
        ("before.user,after.user\n", "lists no owner"),
        (f"{TABLE}ida,south,ida\n", "line 5: an earlier line gives this owner another place"),
        (f"{TABLE}eve,north\n", "line 5: the header has 3 columns"),
        (f"{TABLE}eve,,\n", "goes nowhere"),
        (f'{TABLE}"eve,n,eve\n', "not CSV"),
        (
            TABLE.replace("before.user", "before.person"),
            "names the level person; the old store has agent, user",
        ),
    ],
)
def test_a_wrong_table_is_an_error(compared, table, content, words):
    table.write_text(content)
    ran = compared(BEFORE, moved(), *OWNERS)
    assert (ran.code, ran.out) == (2, "") and words in ran.err


def test_a_table_as_a_spreadsheet_saves_it(compared, table):
    table.write_bytes(TABLE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16") + b"\r\0\n\0")
    assert compared(BEFORE, moved(), *OWNERS).code == 0


def store_of(place):
    store = InMemoryStore(index={"dims": 64, "embed": lambda texts: [embed(t, 64) for t in texts]})
    for id, user, _ in ROWS:
        store.put(("memories", *place(user)), id, {"text": f"the note {id} of {user}"})
    return store


def test_each_store_is_searched_by_its_own_levels(parity, table):
    table.write_text(TABLE.replace("before.user", "before.level2"))
    old, aside = store_of(lambda user: [user]), ("--ignore", "created_at", "--ignore", "updated_at")
    assert parity(old, store_of(lambda user: [ORGS[user], user]), *OWNERS, *aside).verdict == "passed"
    assert parity(old, store_of(lambda user: ["north", user]), *OWNERS, *aside).verdict == "failed"


def test_the_rows_of_an_upper_level_go_where_all_of_its_owners_take_it(compared, table):
    def rows(app, *users):
        return [
            {"id": f"m{n}", "text": f"the note {n}", "app_id": app, "user_id": user}
            for n, user in enumerate([None, *users])
        ]

    header = "before.app,before.user,after.app,after.user\n"
    table.write_text(f"{header}shop,ida,store,u1\nshop,max,store,u2\n")
    before, after = rows("shop", "ida", "max"), rows("store", "u1", "u2")
    assert compared(before, after, *OWNERS).code == 0
    assert compared(before, [before[0], *after[1:]], *OWNERS).code == 1
    table.write_text(f"{header}shop,ida,store,u1\nshop,max,mall,u2\n")
    assert "lacks 1 owner" in compared(before, after, *OWNERS).json["questions"][0]["question"]


@pytest.mark.parametrize("above", ["Owners, before and after\n\n", "sep=,\r\n", '"Wave 1",,\n,,\n'])
def test_a_title_may_stand_above_the_header(compared, table, above):
    table.write_text(above + TABLE)
    assert compared(BEFORE, moved(), *OWNERS).code == 0
    table.write_text(f"{above}{TABLE}ida,south,ida\n")
    assert f"line {len(above.splitlines()) + 5}: an earlier line" in compared(BEFORE, moved(), *OWNERS).err


def test_the_columns_may_have_any_order(compared, table):
    table.write_text("".join(",".join(line.split(",")[::-1]) + "\n" for line in TABLE.splitlines()))
    assert compared(BEFORE, moved(), *OWNERS).code == 0
    assert compared(BEFORE, moved(lambda id, user: ("north", user)), *OWNERS).code == 1


@pytest.mark.parametrize(("id", "words"), [("1.23457E+15", "a spreadsheet"), ("1001.0", "without .0")])
def test_ids_that_were_saved_as_numbers_are_refused(compared, table, id, words):
    table.write_text(f"before.user,after.user\nida,{id}\n")
    ran = compared(BEFORE, moved(), *OWNERS)
    assert (ran.code, ran.out) == (2, "") and words in ran.err
