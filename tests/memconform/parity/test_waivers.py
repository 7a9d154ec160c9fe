import json

import pytest

from tests.memconform.parity.dumps import mem0
from tests.support.rows import ACME, ANN, BOB, entry, listed, record, run, saved


@pytest.fixture
def parity(tmp_path):
    """Ann's row moves to Bob, so it is both widened and lost; a row that nobody saw is now served."""
    rows = saved(tmp_path / "rows.jsonl", [entry("moved", ANN), entry("dead", tenant_id="x"), entry("ok")])
    after = saved(tmp_path / "after.jsonl", [record("moved", BOB), record("dead"), record("ok")])

    def parity(content, name="waivers.toml"):
        return run(
            "parity", rows, "--after", after, "--waivers", saved(tmp_path / name, content), "--json", "-"
        )

    return parity


def waiver(kind, **selectors):
    keys = {"kind": kind, "reason": "agreed"} | selectors
    return "[[waiver]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


ALL = waiver("widened", under=listed(ACME)) + waiver("lost")


@pytest.mark.parametrize(
    ("kind", "selectors", "waived"),
    [
        ("lost", {}, ["moved"]),
        ("widened", {"record_id": "moved"}, ["moved"]),
        ("widened", {"record_id": "mov*"}, []),
        ("widened", {"before": "nobody"}, ["dead"]),
        ("widened", {"before": listed(ANN), "after": listed(BOB)}, ["moved"]),
        ("widened", {"record_id": "moved", "after": listed(ACME)}, []),
        ("widened", {"under": listed(ACME)}, ["moved", "dead"]),
        ("widened", {"under": listed(BOB)}, []),
        ("changed", {"record_id": "moved"}, []),
    ],
)
def test_a_waiver_covers_only_what_it_names(parity, kind, selectors, waived):
    ran = parity(waiver(kind, **selectors))
    assert [(item["kind"], item["record_id"]) for item in ran.json["waived"]] == [(kind, id) for id in waived]
    assert ran.code == 1 and len(ran.json["widened"] + ran.json["lost"]) == 3 - len(waived)
    assert len(ran.json["unused_waivers"]) == (not waived)


def test_with_all_waived_it_passes_and_still_reports(parity):
    ran = parity(ALL + waiver("lost", record_id="moved") + waiver("extra", record_id="stale"))
    assert ran.code == 0 and ran.err.count("because: agreed") == 3
    assert ran.json["unused_waivers"] == [{"kind": "extra", "reason": "agreed", "record_id": "stale"}]
    assert "match nothing:\n  extra stale: agreed" in ran.err


@pytest.mark.parametrize(
    "content",
    [ALL.replace("\n", "\r\n"), ALL.encode("utf-8-sig"), ALL.encode("utf-16"), f"# note\n\n{ALL}\n\n"],
)
def test_ordinary_spellings(parity, content):
    assert parity(content).code == 0


def test_a_generated_file_may_be_json(parity):
    waivers = [{"kind": kind, "reason": "r", "under": listed(ACME)} for kind in ("widened", "lost")]
    assert parity({"waiver": waivers}, "waivers.json").code == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[[waiver]]\nkind = "lost"', "missing key `reason`"),
        (ALL + waiver("lost", reason=" "), "in waiver #3: a waiver needs a reason"),
        (waiver("widened"), "needs record_id, before, after or under"),
        (waiver("lost", cause="gone"), "unknown cause 'gone'; known: absent"),
        (waiver("widened", under=[]), "length >= 1"),
        (waiver("lost", recordid="x"), "unknown key `recordid`; did you mean `record_id`?"),
        (waiver("Lost"), "unknown value 'Lost'; known: ambiguous, changed, extra, lost, reordered, widened"),
        (waiver("lost", record_id=7), "record_id: Expected `str`, got `int`"),
        (ALL.replace("[[waiver]]", "[[waivers]]"), "did you mean `waiver`?"),
        (ALL.replace('"', "\u201c"), "not TOML"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(parity, content, cause):
    ran = parity(content)
    assert ran.code == 2 and cause in ran.err


ROWS = [
    mem0(id, user, metadata={"topic": f"about {id}", "tag": id * 2})
    for id, user in zip("abc", ("ann", "bob", "bob"), strict=True)
]
NO_TOPIC = [row | {"metadata": {"tag": row["id"] * 2}} for row in ROWS]
COPIED = [*ROWS, mem0("x", "bob", "text of a")]


@pytest.mark.parametrize(
    ("after", "keys", "code"),
    [
        (NO_TOPIC, {"field": "metadata.topic"}, 0),
        (NO_TOPIC, {"field": "metadata"}, 0),
        (NO_TOPIC, {"field": "metadata.top"}, 1),
        (NO_TOPIC, {"cause": "dropped"}, 0),
        (NO_TOPIC, {"cause": "cut"}, 1),
        (NO_TOPIC, {"cause": "dropped", "max_rows": 3}, 0),
        (NO_TOPIC, {"cause": "dropped", "max_rows": 2}, 1),
        (NO_TOPIC, {"kind": "changed"}, 1),  # it would swallow every row
        (ROWS[:1], {"kind": "lost"}, 0),
        (ROWS[:1], {"kind": "lost", "under": [["user", "bob"]]}, 0),
        (ROWS[:1], {"kind": "lost", "under": [["tenant", "bob"]]}, 1),  # another owner than the user bob
        (ROWS[:1], {"kind": "lost", "layer": "working"}, 1),
        ([], {"kind": "lost"}, 1),
        ([], {"cause": "absent", "max_rows": 9}, 1),
        ([], {"kind": "lost", "layer": "semantic"}, 1),
        ([*ROWS, mem0("x", "bob", "new")], {"kind": "extra"}, 0),
        (COPIED, {"kind": "extra"}, 1),
        (COPIED, {"cause": "copied-to-owner"}, 1),  # a leak must be called one
    ],
)
def test_selectors_and_what_no_waiver_may_hide(compared, tmp_path, after, keys, code):
    saved(tmp_path / "waivers.json", {"waiver": [keys | {"reason": "agreed"}]})
    assert compared(ROWS, after, "--waivers", "waivers.json").code == code


def test_a_layer_can_be_left_behind(compared, tmp_path):
    saved(tmp_path / "waivers.toml", waiver("lost", layer="working"))
    rows = [entry("a"), entry("b"), entry("w", layer="working")]
    assert compared(rows, rows[:2], "--waivers", "waivers.toml").code == 0
    assert compared(rows, rows[:1], "--waivers", "waivers.toml").code == 1
