"""Every field is compared by its value, however that is spelled."""

import pytest

from tests.memconform.parity.dumps import item, mem0
from tests.support.rows import entry, record


def with_value(value):
    return [mem0("a", metadata={"x": value})]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2026-03-01T12:00:00+05:30", "2026-03-01 06:30:00Z"),
        ("2026-03-01T06:30:00.500+00:00", 1772346600.5),
        (2, 2.0),
        (0.1, 0.10000000149011612),
        ([{"a": 1, "b": None, "c": 2}], [{"c": 2.0, "a": 1}]),
        (float("nan"), float("nan")),
        ("half \ud83d", "half \ud83d"),
    ],
)
def test_another_spelling_is_no_change(compared, old, new):
    assert compared(with_value(old), [item("a", "memories", "ann", x=new)]).code == 0


@pytest.mark.parametrize(
    ("old", "new", "title"),
    [
        (2**53 + 1, float(2**53), "differs"),
        (1772346600.25, 1772346624.0, "differs"),
        (True, 1, "differs"),
        (7, "7", "is now stored as text"),
        (["a"], '["a"]', "is now stored as text"),
        ([1, 2], [2, 1], "differs"),
        ("half \ud83d", "half ?", "is damaged where it is not ASCII"),
        ("a\0b", "a", "is cut at 1 character"),
        ("x" * 300, "x" * 255, "is cut at 255 characters"),
        ("Zoë", "ZoÃ«", "is UTF-8 decoded as Latin-1"),
        ("Zoë", "Zoe\u0308", "is in another Unicode normal form"),
        ("a & b", "a &amp; b", "is escaped for HTML"),
        ("Tea", "tea", "is in another case"),
        ("tea", "", "is empty"),
        (0, None, "is dropped"),
        (None, False, "had no value, and now has one"),
        (0.8765, 0.88, "is rounded"),
        ("2026-03-01T12:00:07+05:30", "2026-03-01T12:00:07", "is shifted by 5:30"),
        ("2026-03-01T12:00:07.123456", "2026-03-01T12:00:07", "is rounded to the second"),
        ("2026-03-01T12:00:07", "2026-12-01T09:09:09", "is reset to a later time"),
    ],
)
def test_another_value_fails_and_is_named(compared, old, new, title):
    ran = compared(with_value(old), with_value(new))
    assert (ran.code, [cause["title"] for cause in ran.json["causes"]]) == (1, [f"`metadata.x` {title}"])


def test_a_text_has_one_spelling(compared):
    before, after = ([mem0("a", text=f"2026-03-01T06:30:00{zone}")] for zone in ("Z", "+00:00"))
    assert compared(before, after).code == 1


def test_csv_has_no_types_to_keep(compared):
    table = "id,text,user_id,n,ok,note\na,tea,7,2.50,TRUE,\n"
    row = {"id": "a", "text": "tea", "user_id": 7, "n": 2.5, "ok": True}
    assert compared(table, [row], suffixes=("csv", "jsonl")).code == 0
    assert compared(table, [row | {"ok": False}], suffixes=("csv", "jsonl")).code == 1


def test_a_field_that_one_row_in_thousands_has_is_compared(compared):
    rows = [mem0(f"m{number}", f"u{number % 7}") for number in range(2500)]
    after = [item(row["id"], row["user_id"]) for row in rows]
    rows[2400]["metadata"] = {"allergy": "peanuts"}
    assert compared(rows, after).causes == {"dropped"}
    after[2400]["value"]["diet"] = "peanuts"
    assert compared(rows, after).code == 0


def test_dotted_and_nested_names_are_kept_apart(compared):
    both = [mem0("a", metadata={"a.b": 1, "a": {"b": 2}})]
    assert compared(both, [mem0("a", metadata={"a": {"b": 2}})]).code == 1


def test_an_expiry_must_stay_and_none_may_appear(compared):
    lasting, expiring = [mem0("a")], [mem0("a", expiration_date="2099-01-01")]
    assert compared(expiring, lasting).causes == {"expiry-lost"}
    assert compared(lasting, expiring).causes == {"added"}
    assert compared(expiring, [item("a", "ann") | {"expires_at": "2099-01-02T00:00:03Z"}]).code == 0
    assert compared(expiring, [item("a", "ann") | {"expires_at": "2099-01-03T00:00:00Z"}]).code == 1
    assert compared(expiring, [record("a", [("user", "ann")])]).causes == {"expiry-lost"}


def test_an_expired_row_may_stay_behind_but_not_come_back(compared):
    rows = [mem0("a"), mem0("b", expiration_date="2020-01-01")]
    assert compared(rows, [item("a", "ann")]).code == 0
    assert compared(rows, [item("a", "ann"), item("b", "ann", expiration_date="2020-01-01")]).causes == {
        "revived"
    }


def test_what_is_not_compared_is_listed_with_its_reason(compared):
    ran = compared([entry("a", created_at="2026-01-05", score=1)], [record("a")])
    reasons = {line["what"]: line["why"] for line in ran.json["not_compared"]}
    assert (
        ran.code == 0 and "cannot hold" in reasons["created_at"] and {"search", "vectors"} <= reasons.keys()
    )
    assert any("score" in what and "bookkeeping" in why for what, why in reasons.items())


def test_reports_hold_values_only_when_asked(compared, tmp_path):
    before = [mem0("a", text="likes oolong", metadata={"pin": "4711x"}), mem0("gone", text="owes money")]
    after = [mem0("a", text="likes sencha", metadata={"pin": "0815x"}), mem0("new", "bob", "is unwell")]
    secrets = ("oolong", "sencha", "4711x", "0815x", "owes money", "is unwell")
    for asked in ([], ["--show-values"]):
        ran = compared(before, after, "--html", "p.html", "--junit", "p.xml", *asked)
        for output in (ran.out, ran.err, (tmp_path / "p.html").read_text(), (tmp_path / "p.xml").read_text()):
            assert [secret in output for secret in secrets] == [bool(asked)] * len(secrets)


@pytest.mark.parametrize(("step", "causes"), [(0, {"vector-malformed"}), (1, set())])
def test_one_placeholder_vector_in_every_row_fails_although_the_export_shows_none(compared, step, causes):
    before = [mem0(id) for id in "abc"]
    after = [row | {"embedding": [1, step * number]} for number, row in enumerate(before)]
    assert compared(before, after).causes == causes
