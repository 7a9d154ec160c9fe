"""A pass is earned: a mapping cannot absorb a fault, and values are equal only if they are."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.memconform.parity.dumps import item, mem0
from tests.support.rows import as_csv, record, run, saved

PEOPLE = [
    ("r1", "ida", "keeps two goats"),
    ("r2", "max", "rows on the lake"),
    ("r3", "ida", "reads at night"),
]
DAYS = ["2026-03-01T08:00:00Z", "2026-04-09T09:30:00Z", "2026-05-17T21:15:00Z"]
UNIX = [1772352000, 1775727000, 1779052500]


def table(**columns):
    """Three rows. A column is one value, a list of three, or a function of the usual row."""
    rows = [{"id": id, "content": text, "user_id": user} for id, user, text in PEOPLE]
    for name, cells in columns.items():
        for at, row in enumerate(rows):
            row[name] = cells(row) if callable(cells) else cells[at] if isinstance(cells, list) else cells
    return [{name: value for name, value in row.items() if value is not ...} for row in rows]


def memories(**columns):
    return table(memory=lambda row: row["content"], content=..., **columns)


def items(namespace=lambda user: ("memories", user), **value):
    rows = zip(PEOPLE, table(id=..., content=..., user_id=..., **value), strict=True)
    return [item(id, *namespace(user), text=text, **more) for (id, user, text), more in rows]


def points(users):
    return [
        {"id": id, "payload": {"text": text, "user_id": user}}
        for (id, _, text), user in zip(PEOPLE, users, strict=True)
    ]


def user(row):
    return row["user_id"]


def text(row):
    return row.get("content") or row["memory"]


FAILS = {
    "the user in mem0's agent": (memories(), memories(agent_id=user, user_id=...)),
    "a table's user in mem0's agent": (table(), memories(agent_id=user, user_id=...)),
    "the user only in mem0's metadata": (
        table(),
        memories(metadata=lambda row: {"user_id": user(row)}, user_id=...),
    ),
    "a blank text beside a copy": (table(), [row | {"memory": ""} for row in memories(kept=text)]),
    "a reset time beside a copy": (
        table(made=DAYS),
        table(made=DAYS[0], raw=[{"made": day} for day in DAYS]),
    ),
    "a wrapped value in one library": (items(), [row | {"value": {"v": row["value"]}} for row in items()]),
    "a renamed field in one library": (items(a=["x", "y", "z"]), items(b=["x", "y", "z"])),
    "a new level in one library": (memories(), memories(run_id="r")),
    "the text and a field swapped": (memories(tag=["p", "q", "r"]), table(tag=text, content=["p", "q", "r"])),
    "names that differ in case, swapped": (
        table(Tag=["p", "q", "r"], tag=["s", "t", "u"]),
        table(tag=["p", "q", "r"], Tag=["s", "t", "u"]),
    ),
    "new ids that are missing": (table(), [row | {"id": None} for row in table()]),
    "a link to another row's new id": (
        memories(parent=[None, "r1", "r1"]),
        memories(parent=[None, "n1", "n2"], id=["n1", "n2", "n3"]),
    ),
    "one link that keeps an old id": (
        memories(links=[None, [{"to": "r1"}], [{"to": "r2"}]]),
        memories(links=[None, [{"to": "n1"}], [{"to": "r2"}]], id=["n1", "n2", "n3"]),
    ),
    "one other number as an id in one library": (
        [row | {"id": id} for row, id in zip(points("aba"), [1, 2, 3], strict=True)],
        [row | {"id": id} for row, id in zip(points("aba"), [1, 2, 9], strict=True)],
    ),
    "one other number among kept ones": (table(id=[1, 2, 3]), table(id=[1, 2, 9001])),
    "the only agent is dropped": (
        [
            item(f"k{n}", "users", "ida", *["agents", agent] * bool(agent))
            for n, agent in enumerate(["", "a1", "a2"])
        ],
        [mem0(f"k{n}", "ida", **{"agent_id": "a1"} if n == 1 else {}) for n in range(3)],
    ),
    "a field of an expired row that was copied": (
        memories(expiration_date=["2020-01-01", None, None], tag=["p", "q", "r"]),
        memories(expiration_date=["2020-01-01", None, None], tag=["x", "q", "r"]),
    ),
    "another expiry of an expired row": (
        memories(expiration_date=["2020-01-01", None, None]),
        memories(expiration_date=["2021-01-01", None, None]),
    ),
    "new ids that collide": (memories(), memories(id="null")),
    "a score that is reset": (memories(score=4), memories(score=0)),
    "a near number that is no float32": (table(n=131072.01), table(n=131072.02)),
    "two units of time": (table(made=DAYS), table(made=[UNIX[0], UNIX[1], UNIX[2] * 1000])),
    "one time as a number": (table(made=DAYS), table(made=[*DAYS[:2], UNIX[2]])),
    "a number for a truth value": (table(on=[True, False, True]), table(on=[1, 0, 1])),
    "owners as text in one library": (points([1, 2, 1]), points(["1", "2", "1"])),
    "one owner of another type": (table(user_id=[1, 2, 1]), points([1, 2, "1"])),
    "an expiry that moves within mem0": (
        memories(expiration_date="2099-01-01"),
        memories(expiration_date="2099-01-02"),
    ),
}
ASKS = {
    "`shared`": (table(), table(shared="everyone")),
    "`value.x9`": (memories(), items(x9=[None, 1, None])),
    "`agent_id`": (table(), table(agent_id=user, user_id=...)),
    "`removed_at`": (table(made=DAYS), table(removed_at=DAYS)),
    "`gelöscht`": (table(aktiv=[True, False, True]), table(gelöscht=[True, False, True])),
    "Does `see` refer": (
        memories(see=[None, "r1", "r1"]),
        memories(see=[None, "r1", "r1"], id=["n1", "n2", "n3"]),
    ),
    "the agent before the user": (
        memories(agent_id=["a1", "a2", "a2"]),
        [
            row | {"namespace": [agent, row["namespace"][1]]}
            for row, agent in zip(items(), ["a1", "a2", "a2"], strict=True)
        ],
    ),
    "replaced `updated_at`": (
        [row | {"updated_at": DAYS[0]} for row in items()],
        [row | {"updated_at": DAYS[1]} for row in items()],
    ),
    "find the user in `user_id`? It is empty": (
        table(),
        table(raw=lambda row: {"user_id": user(row)}, user_id=None),
    ),
    "has `tenant_id`": (table(), table(tenant_id=None)),
    "`is_deleted` is now inside `raw`": (table(is_deleted=True), table(raw={"is_deleted": True})),
    "`read.public` become `write.public`": (table(read={"public": True}), table(write={"public": True})),
    "`expires_at` become `made`": (table(expires_at=DAYS), table(made=DAYS)),
    "`privat` become": (table(privat=["ja", "nein", "ja"]), table(offen=["ja", "nein", "ja"])),
    "look rows up by `key`": (
        [row | {"key": key} for row, key in zip(items(), ["pet", "pet", "hobby"], strict=True)],
        memories(),
    ),
    "the level `agent`": (
        [record(id, (("user", user),), text) for id, user, text in PEOPLE],
        table(agent="default", layer="semantic", salience=0.5, origin=""),
    ),
    "'shop' in the old `namespace[0]`": (
        items(lambda user: ("shop", "users", user)),
        table(wer=user, user_id=...),
    ),
    "were numbers, and are now text": (table(user_id=[1, 2, 1]), points(["1", "2", "1"])),
    "'default' in the new `namespace[2]` only a label": (
        memories(),
        items(lambda user: ("memories", user, "default")),
    ),
    "new `namespace[3]` mean that a row has no agent": (
        memories(agent_id=["a1", None, "a1"]),
        items(lambda user: ("users", user, "agents", "a1" if user == "ida" else "default")),
    ),
    "have the agent first, and then the user": (
        items(lambda user: ("memories", user, f"bot of {user}")),
        table(agent_id=user, user_id=lambda row: f"bot of {user(row)}"),
    ),
    "and `updated_at` has others": (table(updated_at=DAYS), memories(updated_at=DAYS[0], kept=DAYS)),
    "old `namespace[3]` mean that a row has no agent": (
        items(lambda user: ("users", user, "agents", "a1" if user == "ida" else "a2")),
        table(agent_id=["a1", None, "a1"]),
    ),
    "`wer` become `namespace[0]`": (
        table(wer="ida", user_id=..., agent_id=["a1", "a2", "a2"]),
        [row | {"namespace": ["ida", agent]} for row, agent in zip(items(), ["a1", "a2", "a2"], strict=True)],
    ),
    "`rare` become `seldom`": (
        table(rare=[True, None, None], usual=[True, False, True]),
        table(often=[True, False, True], seldom=[True, None, None]),
    ),
    "`speaker`": (table(role="user"), table(speaker="user")),
    "two levels were swapped": (
        items(lambda user: ("agents", user, "users", f"bot of {user}")),
        memories(agent_id=lambda row: f"bot of {user(row)}"),
    ),
    "a search by user finds nothing": (items(), memories(agent_id=user, user_id=...)),
    "'coach' in the old `namespace[1]`": (items(lambda user: (user, "coach")), memories()),
    "the level `namespace[2]`": (memories(), items(lambda user: ("memories", user, f"of-{user}"))),
    "`content` has something else": (memories(), table(kopie=text, content=None)),
    "does not treat `value.until` as an expiry": (
        memories(expiration_date="2099-01-01"),
        items(until="2099-01-01"),
    ),
    "Is `kennung` only the id": (
        table(kennung=["a1", "a2", "a3"], id=...),
        table(kennung=["b1", "b2", "b3"], id=...),
    ),
    "`banned` become `friends`? It holds the ids of owners": (
        table(banned=[["max"], ["ida"], []]),
        table(friends=[["max"], ["ida"], []]),
    ),
    "`wait_hours` become `wait_days`": (table(wait_hours=[3, 9, 27]), table(wait_days=[3, 9, 27])),
    "`allow.teams` become `deny.teams`": (
        table(allow=[{"teams": team} for team in ("north", "south", "eastern")]),
        table(deny=[{"teams": team} for team in ("north", "south", "eastern")]),
    ),
    "`open_until` is like it": (
        table(open_since=DAYS, open_until=DAYS[::-1]),
        table(ends=DAYS, begins=DAYS[::-1]),
    ),
    "`nach` is like it": (
        table(von=["Oslo", "Bern", "Lisbon"], nach=["Bern", "Lisbon", "Oslo"]),
        table(target=["Oslo", "Bern", "Lisbon"], start=["Bern", "Lisbon", "Oslo"]),
    ),
    "`tier` become `old_tier`": (
        table(tier=["bronze", "silver", "golden"]),
        table(old_tier=["bronze", "silver", "golden"]),
    ),
    "`secret` is now inside `legacy`": (table(secret=True), table(legacy={"secret": True})),
    "find the user in `backup.user_id`": (
        table(),
        table(backup=lambda row: {"user_id": user(row)}, user_id=...),
    ),
    "find the user in `reviewed_by`": (table(), table(reviewed_by=user, user_id=...)),
    "`author` is gone": (table(author=user), table()),
    "has `org_id`, and it is empty": (table(), table(org_id="")),
    "look under 'archive'": (memories(), items(lambda user: ("archive", user))),
    "`created_at` become `updated_at`": (
        memories(created_at=DAYS),
        [row | {"updated_at": day} for row, day in zip(items(), DAYS, strict=True)],
    ),
    "`updated_at` says when rows were edited": (
        memories(created_at=DAYS, updated_at=[None, DAYS[2], None]),
        table(created_at=DAYS),
    ),
    "Is `uuid` only the id": (table(uuid=["a1", "a2", "a3"], id=...), memories()),
}
PASSES = {
    "a table of unknown names": ([dict(zip("xyz", row, strict=True)) for row in PEOPLE],) * 2,
    "a table with a column called memory": (
        memories(tag=["p", "q", "r"]),
        memories(metadata=[{"tag": t} for t in "pqr"]),
    ),
    "two equal columns": (table(a=DAYS, b=DAYS), items(c=DAYS, d=DAYS)),
    "a field that is kept twice": (memories(), items(userId=[row[1] for row in PEOPLE])),
    "an owner of an unknown name beside a known one": (
        table(wer=user, user_id=..., agent_id=["a1", "a2", "a2"]),
        [
            row | {"namespace": [row["namespace"][1], "memories", agent]}
            for row, agent in zip(items(), ["a1", "a2", "a2"], strict=True)
        ],
    ),
    "an unknown word in the namespace": (table(wer=user, user_id=...), items(lambda user: ("shop", user))),
    "a time of the last write that shows no edit": (
        memories(created_at=DAYS, updated_at=DAYS),
        table(created_at=DAYS),
    ),
    "numbers that became LangGraph's keys": (
        table(nummer=[1, 2, 3], id=...),
        [row | {"key": str(number)} for number, row in enumerate(items(), 1)],
    ),
    "an agent beside a user of an unknown name": (
        table(wer=user, user_id=..., agent=["a1", "a2", "a2"]),
        items(bot=["a1", "a2", "a2"]),
    ),
    "a part of the namespace in a column of an unknown name": (
        items(lambda user: ("users", user, "agents", f"bot of {user}")),
        table(helfer=lambda row: f"bot of {user(row)}"),
    ),
    "mem0's own time of creation": (table(), memories(created_at=DAYS)),
    "ids and links that are minted together": (
        memories(parent=[None, "r1", "r1"], links=[None, None, [{"to": "r2"}]]),
        memories(parent=[None, "n1", "n1"], links=[None, None, [{"to": "n2"}]], id=["n1", "n2", "n3"]),
    ),
    "ids that are counted anew, past a gap": (table(id=[1, 2, 7]), table(id=[1, 2, 3])),
    "tags that are words, under another name": (
        table(tags=[["at home", "x"], [], ["été"]]),
        table(labels=[["at home", "x"], [], ["été"]]),
    ),
    "an owner with two names in a namespace": (
        memories(user_id=["Ida May", "max", "Ida May"]),
        items(lambda user: ("memories", user.replace("ida", "Ida May"))),
    ),
    "a user who has most rows, in a column of an unknown name": (
        items(lambda user: ("users", user, "agents", "a1" if user == "ida" else "a2")),
        table(wer=user, user_id=..., agent=["a1", "a2", "a1"]),
    ),
    "a table like mem0's rows, with its own column for the user": (
        memories(agent_id=["a1", "a2", "a2"]),
        memories(wer=user, user_id=..., agent_id=["a1", "a2", "a2"]),
    ),
    "flattened names": (memories(metadata={"pinned": True}), table(metadata_pinned=True)),
    "one unit of time": (table(made_at=DAYS), table(made_at=[time * 1000 for time in UNIX])),
    "a float32": (table(n=0.1), table(n=0.10000000149011612)),
    "a new field without a value": (table(), table(later=None)),
    "LangGraph's usual namespace": (items(lambda user: (user, "memories")), memories()),
    "one text in every row": (
        [item(f"k{n}", "memories", f"u{n % 4}", text="ok then") for n in range(60)],
        [{"id": f"x{n}", "said": "ok then", "who": f"u{n % 4}"} for n in range(60)],
    ),
}


@pytest.mark.parametrize("fault", FAILS)
def test_it_fails(compared, fault):
    assert compared(*FAILS[fault]).json["verdict"] == "failed"


@pytest.mark.parametrize("words", ASKS)
def test_it_asks_and_its_answer_settles_it(compared, words):
    ran = compared(*ASKS[words], "--write-mapping", "map.toml")
    questions = ran.json["questions"]
    assert ran.json["verdict"] == "undecided" and any(words in each["question"] for each in questions)
    assert compared(*ASKS[words], "--mapping", "map.toml").json["verdict"] == "undecided"
    if flags := [flag for each in questions for flag in each["flags"]]:
        assert compared(*ASKS[words], *flags).json["verdict"] != "undecided"


@pytest.mark.parametrize("migration", PASSES)
def test_it_passes_at_once(compared, migration):
    ran = compared(*PASSES[migration])
    assert (ran.json["verdict"], ran.json["questions"]) == ("passed", [])


@pytest.mark.parametrize("owners", [["ida", "max", "ida"], ["7", "8", "7"]])
@pytest.mark.parametrize("layout", [memories, lambda user_id: table(wer=user_id, user_id=...)])
def test_a_snapshot_of_a_dump_needs_no_known_owner(tmp_path, layout, owners):
    before, snapshot = tmp_path / "old.csv", tmp_path / "s.parquet"
    before.write_text(as_csv(table(wer=owners, user_id=...)))
    assert run("snapshot", "take", before, snapshot).code == 0
    right, wrong = (
        saved(tmp_path / name, layout(user_id=ids))
        for name, ids in (("right.jsonl", owners), ("wrong.jsonl", [*owners[:2], owners[1]]))
    )
    assert run("parity", snapshot, "--after", right).code == 0
    assert run("parity", snapshot, "--after", wrong).code == 1
    named = run("parity", snapshot, "--after", wrong, "--levels", "wer=user", "--json", "-")
    assert [row["record_id"] for row in named.json["widened"]] == ["r3"]


def test_what_is_set_aside_is_listed_and_a_failure_wins(compared):
    ran = compared(table(debug=[1, 2, 3]), table(job="j"), "--ignore", "debug", "--after-ignore", "job")
    assert ran.code == 0 and {"debug", "job"} <= {line["what"] for line in ran.json["not_compared"]}
    ran = compared(table(), table(job="j")[1:])
    assert ran.code == 1 and len(ran.json["questions"]) == 1


def test_one_row_in_a_deeper_namespace_is_the_one_that_is_blamed(compared):
    after = items()
    after[1]["namespace"].append("old")
    assert [row["record_id"] for row in compared(items(), after).json["changed"]] == ["r2"]
    assert compared(memories(), after).json["verdict"] == "undecided"


def test_a_blob_in_a_column_of_text_is_not_that_text(tmp_path):
    for name, owner in ("a", "ida"), ("b", b"ida"):
        with closing(sqlite3.connect(tmp_path / name)) as database, database:
            database.execute("CREATE TABLE notes (id TEXT PRIMARY KEY, content TEXT, user_id TEXT)")
            database.execute("INSERT INTO notes VALUES ('r1', 'keeps two goats', ?)", [owner])
    assert run("parity", tmp_path / "a", "--after", tmp_path / "b").code == 1


def test_a_copy_is_known_for_one_although_its_expiry_was_converted(compared):
    after = [row | {"expires_at": "2099-01-02T00:00:03Z"} for row in items()]
    after.append(after[0] | {"key": "again", "namespace": ["memories", "max"]})
    assert compared(memories(expiration_date="2099-01-01"), after).causes == {"copied-to-owner"}


def test_a_part_that_is_no_level_may_not_begin_to_vary(compared):
    after = items(lambda user: ("memories" if user == "ida" else "shelf", user))
    assert compared(items(), after, "--levels=-,user", "--after-levels=-,user").json["verdict"] == "undecided"


def test_the_users_words_are_held_to(compared):
    levels = "--after-levels", "'app',user,'facts'"
    for namespace, code in (
        (("app", "facts"), 0),
        (("other", "facts"), 1),
        (("app", "notes"), 1),
        (("app",), 1),
    ):
        after = items(lambda user, words=namespace: (words[0], user, *words[1:]))
        assert compared(memories(), after, *levels).code == code


@pytest.mark.parametrize("is_rare_before", [True, False])
def test_a_level_that_one_row_in_thousands_has(compared, is_rare_before):
    rows = [mem0(f"m{n}", f"u{n % 5}", **{"agent_id": "bot"} if n == 2777 else {}) for n in range(2800)]
    nested = [
        item(row["id"], "memories", row["user_id"], *filter(None, [row.get("agent_id")])) for row in rows
    ]
    assert compared(*(rows, nested)[:: 1 if is_rare_before else -1]).code == 0


@pytest.mark.parametrize(("cell", "code"), [("1.10", 0), ("1.1", 1), ("1.100", 1)])
def test_two_files_of_csv_compare_text(compared, tmp_path, cell, code):
    before, after = as_csv(table(release="1.10")), as_csv(table(release=cell))
    assert compared(before, after, suffixes=("csv", "csv")).code == code
    run("snapshot", "take", tmp_path / "a.csv", tmp_path / "s.parquet")
    assert run("parity", tmp_path / "s.parquet", "--after", tmp_path / "b.csv").code == code


def test_a_csv_file_that_looks_like_mem0s_may_have_its_own_column_of_json(compared):
    bags = [{"tag": tag} for tag in "pqr"]
    assert (
        compared(memories(metadata=bags), as_csv(memories(extra=bags)), suffixes=("jsonl", "csv")).code == 0
    )


def test_inside_a_cell_of_json_types_count_and_a_text_may_be_json(compared):
    assert compared(table(m={"n": 7}), as_csv(table(m={"n": "7"})), suffixes=("jsonl", "csv")).code == 1
    rows = table(note=["plain", '{"a": 1}', "words"])
    assert compared(rows, as_csv(rows), suffixes=("jsonl", "csv")).code == 0


@pytest.mark.parametrize(
    "after", [memories(), memories(user_id="max"), memories(id=["n1", "n2", "n3"]), items()]
)
def test_a_copy_is_not_a_part_of_the_same_side(tmp_path, after):
    files = saved(tmp_path / "old.jsonl", memories()), saved(tmp_path / "new.jsonl", after)
    ran = run("parity", *files)
    assert ran.code != 0 and "hold the same rows" in ran.out
    assert run("parity", files[0], saved(tmp_path / "more.jsonl", [mem0("r4")])).code == 0


@pytest.mark.parametrize(("rows", "owners", "code"), [(20, 7, 2), (300, 3, 2), (21, 7, 0)])
def test_one_default_page_of_any_version_is_a_question(compared, rows, owners, code):
    dump = [mem0(f"m{n}", f"u{n % owners}") for n in range(rows)]
    assert compared(dump, dump).code == code and compared(dump, dump, "--expect-rows", rows).code == 0


MANY = [mem0(f"m{n}", made=n) for n in range(14)]
ENTITY = {"name": "Ida", "entityType": "person", "observations": ["keeps goats", "reads at night"]}
CAUSES = {
    "page-cap": (MANY, MANY[:10]),
    "absent": (MANY, MANY[::3] + MANY[1::3]),
    "re-encoded": ([mem0("a", text="drinks café")], [mem0("a", text="drinks caf")]),
    "changed": ([ENTITY], [ENTITY | {"observations": ["keeps goats"]}]),
    "retyped": (table(m={"a": [1]}), table(m=json.dumps({"a": [1]}))),
    "new-row": (MANY, [*MANY, mem0("x", "bob", "text of m1", made=99)]),
    "copied-to-owner": (MANY, [*MANY, MANY[1] | {"id": "x", "user_id": "bob"}]),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_cause_is_claimed_only_when_it_is_shown(compared, cause):
    assert compared(*CAUSES[cause]).causes == {cause}
