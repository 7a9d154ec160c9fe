"""Memory text reaches no report and no snapshot, and a damaged snapshot gives no verdict."""

import json
import random

import duckdb
import pytest

from tests.memconform.parity.dumps import item, mem0
from tests.support.rows import run, saved

SECRET = "is treated for HIV"
OTHERS = [mem0("a"), mem0("b", "bob")]
ENTITY = {"type": "entity", "name": "Ann", "entityType": "person", "observations": ["likes tea"]}
# The rows before; and the rows after, in which the last one is lost or has moved.
WAYS = {
    "an MCP relation": [ENTITY, {"type": "relation", "from": "Ann", "to": "HIV", "relationType": "has"}],
    "the text as the id": [*OTHERS, mem0("HIV", text="HIV")],
    "the start of the text as the id": [*OTHERS, mem0("hiv_diagnosis_in", text="HIV diagnosis in May 2020")],
    "a slug": [*OTHERS, mem0("treated-for-hiv", text=f"Ann {SECRET}")],
    "a sentence as the owner": [*OTHERS, mem0("c", SECRET)],
    "a text as the owner": [*OTHERS, mem0("c", "有HIV", "有HIV")],
    "a part of the namespace": [item("a", "ann", "tea"), item("b", "bob", "tea"), item("c", "bob", SECRET)],
}
REPORTS = "--json", "r.json", "--junit", "r.xml", "--html", "r.html"


def reported(folder, ran):
    return (ran.out + ran.err + "".join(path.read_text() for path in folder.glob("r.*"))).casefold()


def held(snapshot):
    return str(duckdb.sql(f"FROM '{snapshot}'").fetchall()).casefold()


@pytest.fixture(autouse=True)
def in_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("way", WAYS)
def test_an_id_or_an_owner_that_holds_text_is_a_hash(tmp_path, way):
    before, after = saved(tmp_path / "a.jsonl", WAYS[way]), saved(tmp_path / "b.jsonl", WAYS[way][:-1])
    ran = run("parity", before, "--after", after, *REPORTS)
    assert ran.code == 1 and "hash:" in ran.out and "hiv" not in reported(tmp_path, ran)
    assert "hash:" not in run("parity", before, "--after", after, "--show-values").out


@pytest.mark.parametrize("way", WAYS)
def test_a_snapshot_holds_none_and_still_judges(tmp_path, way):
    rows = saved(tmp_path / "a.jsonl", WAYS[way])
    assert run("snapshot", "take", rows, "s.parquet").code == 0
    assert "hiv" not in held("s.parquet") and (tmp_path / "s.parquet").stat().st_mode & 0o077 == 0
    assert run("parity", "s.parquet", "--after", rows).code == 0
    ran = run("parity", "s.parquet", "--after", saved(tmp_path / "b.jsonl", WAYS[way][:-1]))
    assert ran.code == 1 and "0 widened, 1 lost, 0 changed, 0 extra" in ran.out


def test_a_text_that_lands_in_the_owner_is_not_quoted_by_the_cause(tmp_path):
    before = [*OTHERS, mem0("c", "cy", SECRET)]
    after = [*OTHERS, mem0("c", SECRET, "cy")]
    ran = run(
        "parity", saved(tmp_path / "a.jsonl", before), "--after", saved(tmp_path / "b.jsonl", after), *REPORTS
    )
    assert "[owner-renamed]" in ran.out and "hiv" not in reported(tmp_path, ran)


@pytest.mark.parametrize("flags", [(), ("--show-values",)])
def test_a_waiver_may_give_the_id_or_its_hash(tmp_path, flags):
    sides = saved(tmp_path / "a.jsonl", WAYS["a slug"]), "--after", saved(tmp_path / "b.jsonl", OTHERS)
    [lost] = run("parity", *sides, "--json", "-").json["lost"]
    for id in (lost["record_id"], "treated-for-hiv"):
        saved(tmp_path / "w.json", {"waiver": [{"kind": "lost", "record_id": id, "reason": "Erased."}]})
        assert run("parity", *sides, "--waivers", "w.json", *flags).code == 0


def test_digits_in_csv_are_sealed_and_still_compared(tmp_path):
    saved(tmp_path / "a.csv", "id,text,user_id,card,made\nm1,pays by card,ann,4111111111111111,1767571200\n")
    run("snapshot", "take", "a.csv", "s.parquet")
    assert "4111" not in held("s.parquet") and "17675" not in held("s.parquet")
    row = {
        "id": "m1",
        "text": "pays by card",
        "user_id": "ann",
        "card": 4111111111111111,
        "made": "2026-01-05",
    }
    for change, code in ({}, 0), ({"card": 4111111111111112}, 1), ({"made": "2026-01-06"}, 1):
        assert run("parity", "s.parquet", "--after", saved(tmp_path / "b.jsonl", [row | change])).code == code


def rewritten(rows="FROM 's.parquet'", heading=lambda document: document):
    [(text,)] = duckdb.sql("SELECT decode(value) FROM parquet_kv_metadata('s.parquet')").fetchall()
    document = heading(json.loads(text))
    kept = document and ", KV_METADATA {memconform: '" + json.dumps(document).replace("'", "''") + "'}"
    duckdb.sql(f"COPY ({rows}) TO 'damaged.parquet' (FORMAT parquet {kept or ''})")


@pytest.mark.parametrize(
    "damage",
    [
        {"rows": "FROM 's.parquet' WHERE n = 0"},
        {"rows": "FROM 's.parquet' UNION ALL FROM 's.parquet'"},
        {"rows": "SELECT * REPLACE (replace(fields, 'bob', 'ann') AS fields) FROM 's.parquet'"},
        {"rows": "SELECT * REPLACE ('[]' AS fields) FROM 's.parquet'"},
        {"rows": "SELECT * REPLACE ('expired' AS hidden) FROM 's.parquet'"},
        {"heading": lambda document: document | {"salt": "00" * 16}},
        {"heading": lambda document: document | {"version": 1, "rows": 1}},
        {"heading": lambda document: None},
    ],
)
def test_a_damaged_snapshot_is_named(tmp_path, damage):
    run("snapshot", "take", saved(tmp_path / "a.jsonl", OTHERS), "s.parquet")
    rewritten(**damage)
    ran = run("parity", "damaged.parquet", "--after", "a.jsonl")
    assert ran.code == 2 and "damaged.parquet is damaged" in ran.err


def test_no_flipped_bit_of_a_snapshot_blames_the_migration(tmp_path):
    run("snapshot", "take", saved(tmp_path / "a.jsonl", OTHERS), "s.parquet")
    content, draw = (tmp_path / "s.parquet").read_bytes(), random.Random(0)
    for at in draw.sample(range(len(content)), 25):
        flipped = bytes([content[at] ^ 1 << draw.randrange(8)])
        (tmp_path / "flipped.parquet").write_bytes(content[:at] + flipped + content[at + 1 :])
        ran = run("parity", "flipped.parquet", "--after", "a.jsonl")
        assert ran.code != 1 and "bug" not in ran.err


def test_a_deep_cell_is_text(tmp_path):
    for name, depth in ("a", 600), ("b", 600), ("c", 601):
        saved(tmp_path / f"{name}.csv", f"id,content,user_id,x\nm1,tea,ann,{'[' * depth}{']' * depth}\n")
    assert [run("parity", "a.csv", "--after", f"{name}.csv").code for name in "bc"] == [0, 1]


def with_facts(*keys, under="facts"):
    return [
        {"id": f"m{n}", "text": f"text {n}", "user_id": "ann", under: {key: 0.9}, "log": [{key: n}]}
        for n, key in enumerate(keys)
    ]


@pytest.mark.parametrize("key", [f"Ann {SECRET}. Since May.", "安正在接受HIV治疗已经两年"])
@pytest.mark.parametrize("before", ["a.jsonl", "s.parquet"])
def test_a_key_that_is_a_sentence_is_a_hash(tmp_path, key, before):
    rows = with_facts("tea", key, f"{key} Really")
    run("snapshot", "take", saved(tmp_path / "a.jsonl", rows), "s.parquet")
    assert "hiv" not in held("s.parquet")
    ran = run(
        "parity", before, "--after", "a.jsonl" if before == "s.parquet" else saved(tmp_path / "b.jsonl", rows)
    )
    assert ran.code == 0 and "hiv" not in reported(tmp_path, ran)
    saved(tmp_path / "b.jsonl", [*rows[:2], rows[2] | {"facts": {}, "log": []}])
    ran = run("parity", before, "--after", "b.jsonl", *REPORTS, "--write-mapping", "r.toml")
    assert ran.code == 1 and "`facts.hash:" in ran.out and "hiv" not in reported(tmp_path, ran)
    assert run("parity", before, "--after", "b.jsonl", "--mapping", "r.toml").code == 1
    ran = run("parity", before, "--after", "b.jsonl", "--after-text-field", "nowhere")
    assert ran.code == 2 and "hiv" not in ran.err.casefold()


def test_a_question_about_such_a_key_is_answered_by_its_hash(compared):
    before, after = with_facts("tea", "rum"), with_facts("tea", "rum")
    after[1]["facts"][f"Ann {SECRET}"] = 0.5
    ran = compared(before, after)
    [question] = ran.json["questions"]
    assert "HIV" not in ran.out and compared(before, after, *question["flags"]).code == 0
    assert "HIV" in compared(before, after, "--show-values").out


def test_a_long_heading_stays_readable(compared):
    rows = [{"id": f"m{n}", "text": f"text {n}", "user_id": "ann", "Day of last update": n} for n in range(3)]
    assert "Day of last update" in compared(rows, rows).out


@pytest.mark.parametrize("owner", ["安正在接受HIV治疗已经两年", "HIV治疗已经两", "HIV since May"])
def test_a_cut_text_in_the_owner_is_a_hash(tmp_path, owner):
    before, after = ([*OTHERS, mem0("c", user, f"{owner}年了")] for user in ("cy", owner))
    ran = run(
        "parity", saved(tmp_path / "a.jsonl", before), "--after", saved(tmp_path / "b.jsonl", after), *REPORTS
    )
    assert ran.code == 1 and "hiv" not in reported(tmp_path, ran)


@pytest.mark.parametrize(
    ("owner", "shown"),
    [
        *((name, f'"{name}"') for name in ("张伟", "zoë", "Анна", "สมชายใจดี", "山田はなこ")),
        ("zoe\u0308", r'"zoe\u0308"'),
        ("\u0430nn", r'"\u0430nn"'),
        ("an\u200bn", r'"an\u200bn"'),
    ],
)
def test_an_owner_is_readable_unless_it_could_pass_for_another(tmp_path, owner, shown):
    before = saved(tmp_path / "a.jsonl", [*OTHERS, mem0("c", owner)])
    assert f"user={shown}" in run("parity", before, "--after", saved(tmp_path / "b.jsonl", OTHERS)).out
