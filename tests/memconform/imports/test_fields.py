"""Every field that `export` writes is compared, in any spelling, or asked about."""

import json
from datetime import datetime, timedelta, timezone

import pytest

from tests.memconform.imports.material import Audited, answers, dropping, edited, faults
from tests.support.audit_material import assistant, raw, tool, user
from tests.support.rows import run, saved

SESSION = raw(
    user("u1", "delete the old logs", timestamp="2026-01-05T10:00:00.250Z"),
    assistant("a1", "they are gone", tool("Bash"), tool("Read"), timestamp="2026-01-05T10:00:01.500Z"),
    user("u2", "thank you", timestamp="2026-01-05T10:00:02.750Z"),
)


@pytest.fixture
def audited(tmp_path):
    return Audited(tmp_path, {"s": SESSION})


def respelled(rows, field, spell):
    return [row | {field: spell(row[field]) if row[field] else None} for row in rows]


@pytest.mark.parametrize("field", ["uuid", "type", "timestamp", "tools", "label", "copy", "sha256"])
def test_a_field_that_no_row_has_is_a_question_until_it_is_named_or_set_aside(audited, field):
    right = audited.rows()
    rows = dropping(right, field)
    for lacking in (rows, [row | {field: None} for row in rows]):
        ran = audited.verify(lacking)
        assert answers(ran) == [f"--ignore {field}"] and ran.json["verified"] == []
    assert faults(audited.verify(rows, "--ignore", field)) == []
    assert faults(audited.verify(rows[:-1], "--ignore", field)) == faults(audited.verify(rows[:-1])) != []
    renamed = [row | {"mine": whole[field]} for row, whole in zip(rows, right, strict=True)]
    assert answers(audited.verify(renamed)) == [f"--{field}-field mine"]
    assert faults(audited.verify(renamed, f"--{field}-field", "mine")) == []


def test_a_field_that_no_entry_has_needs_no_question(tmp_path):
    audited = Audited(tmp_path, {"s": raw("a", "b")})
    assert faults(audited.verify(dropping(audited.rows(), "tools", "timestamp", "format", "version"))) == []


@pytest.mark.parametrize(
    "spell",
    [
        lambda time: time.timestamp(),
        lambda time: round(time.timestamp() * 1000),
        lambda time: str(round(time.timestamp() * 1000) * 10**6),
        lambda time: str(time.replace(tzinfo=None)),
        lambda time: time.astimezone(timezone(timedelta(hours=2))).isoformat(),
    ],
)
def test_a_time_is_its_instant(audited, spell):
    def shifted(**delta):
        rows = respelled(
            audited.rows(), "timestamp", lambda at: spell(datetime.fromisoformat(at) + timedelta(**delta))
        )
        return audited.verify(rows)

    assert faults(shifted()) == []
    assert faults(shifted(milliseconds=-250)) == [("wrong_timestamp", "s", 0)]
    assert "s: entries 0 to 2 (from uuid u1, row 5): it is 2:00:00 too late" in shifted(hours=2).err


@pytest.mark.parametrize("spell", [json.dumps, ",".join, repr, lambda names: f"{{{','.join(names)}}}"])
def test_tools_may_be_a_text(audited, spell):
    assert faults(audited.verify(respelled(audited.rows(), "tools", spell))) == []
    turned = respelled(audited.rows(), "tools", lambda names: spell(names[::-1]))
    assert faults(audited.verify(turned)) == [("wrong_tools", "s", 1)]


def test_other_words_for_the_types_are_a_question_and_a_swap_is_a_fault(audited):
    def typed(**words):
        return respelled(audited.rows(), "type", lambda kind: words.get(kind, kind))

    rows = typed(user="human", assistant="ai")
    [answer] = answers(audited.verify(rows))
    assert answer == "--type-name assistant=ai --type-name user=human"
    assert faults(audited.verify(rows, *answer.split())) == []
    assert faults(audited.verify(edited(rows, "u2", type="user"), *answer.split())) == [
        ("wrong_type", "s", 2)
    ]
    for wrong in (typed(user="assistant", assistant="user"), typed(user="ai", assistant="ai")):
        assert ("wrong_type", "s", 0) in faults(audited.verify(wrong))
    assert "which no other type has" in audited.verify(rows, "--type-name", "user=assistant").err


@pytest.mark.parametrize(
    ("field", "served", "spoil", "code"),
    [
        ("text", "content", lambda text: text[:3], 1),
        ("text", "text", lambda text: None if "you" in text else text, 1),
        ("text", "body", lambda text: None, 2),
        ("text", "said", lambda text: text[:3], 2),
        ("text", "said", lambda text: "", 2),
        ("text", "said", lambda text: "some other words", 2),
        ("type", "role", lambda kind: "user", 1),
        ("type", "speaker", lambda kind: "user", 2),
        ("timestamp", "sent", lambda time: "2026-12-01T00:00:00Z", 2),
        ("source", "session", lambda source: source.replace("evicted", "s"), 2),
    ],
)
def test_a_kept_copy_does_not_stand_in_for_what_is_served(audited, field, served, spoil, code):
    rows = audited.rows()
    assert faults(audited.verify([{served: row[field], "raw": row} for row in rows])) == []
    spoilt = [{served: spoil(row[field]), "raw": row} for row in rows]
    ran = audited.verify(spoilt)
    assert ran.code == code and "thank" not in ran.out + ran.err
    if code == 2:
        assert answers(ran) == [f"--{field}-field {served}"]
        assert faults(audited.verify(spoilt, "--ignore-field", served)) == []


@pytest.mark.parametrize(
    ("served", "answer"), [("text", "--ignore-field raw.text"), ("said", "--text-field said")]
)
def test_a_row_without_its_text_is_not_read_from_a_copy(audited, served, answer):
    *rows, last = [{served: row["text"], "raw": row} for row in audited.rows()]
    rows.append({"raw": last["raw"]})
    assert answers(audited.verify(rows)) == [answer]
    assert faults(audited.verify(rows, *answer.split())) == [("cut", "s", 2)]


def test_ordinary_fields_of_the_importers_own_need_no_question(audited):
    own = {"project": "the web shop", "imported_at": "2026-12-01T00:00:00Z", "deleted_at": None, "tags": []}
    rows = [
        row | own | {"id": f"{row['source']}:{at}", "length": len(row["text"])}
        for at, row in enumerate(audited.rows())
    ]
    assert faults(audited.verify(rows)) == []


def test_rows_of_an_earlier_export_may_name_the_copy_that_was_held_then(audited):
    early = audited.rows()
    saved(audited.file("s"), SESSION + raw("u3"))
    assert run("audit", "run", audited.state, audited.listed, 2, "--jobs", 1).code == 0
    last = audited.rows()[-1]
    assert last["sha256"] != early[-1]["sha256"] and faults(audited.verify([*early, last])) == []


@pytest.mark.parametrize("label", [lambda name: name.replace(".", "%2E"), lambda name: f"session:{name}"])
def test_a_namespace_that_names_another_session_is_a_question(tmp_path, label):
    audited = Audited(tmp_path, {"ann": SESSION, "v1.2": raw("b1", "b2")})

    def stored(place):
        return [
            {"namespace": ["history", *place(row)], "key": str(at), "value": row}
            for at, row in enumerate(audited.rows(with_position=True))
        ]

    assert faults(audited.verify(stored(lambda row: [label(row["source"])]))) == []
    assert faults(audited.verify(stored(lambda row: []))) == []
    for other in ["ann"], ["lost"], []:
        astray = stored(lambda row, other=other: other if row["uuid"] == "b2" else [label(row["source"])])
        assert answers(ran := audited.verify(astray)) == [""]
        assert "does not name the session of 'value.source' in 1 row" in ran.json["questions"][0]["question"]
    assert faults(audited.verify(astray, "--ignore-field", "namespace")) == []
