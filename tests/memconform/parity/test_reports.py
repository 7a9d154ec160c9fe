"""Each report leads with causes, and keeps users' text as text."""

from xml.etree import ElementTree

import pytest

from tests.memconform.parity.dumps import mem0
from tests.support.browser import opened_page

ODD = "<img src=x onerror=alert(1)>`\x1b[31m"
BEFORE = [mem0("a", ODD, metadata={"topic": "x"}), mem0("b", "bob"), mem0("c", "cy", metadata={"topic": "y"})]
AFTER = [mem0("a", "bob", metadata={"topic": "x"}), mem0("b", "bob"), mem0("c", "cy")]


def test_the_terminal_json_and_junit_lead_with_the_leak(compared, tmp_path):
    ran = compared(BEFORE, AFTER, "--junit", "p.xml")
    assert ran.err.startswith("Causes:\n  user `") and "\x1b" not in ran.err
    found = [(cause["cause"], cause["rows"], cause["owners"]) for cause in ran.json["causes"]]
    assert found == [("owners-merged", 1, 1), ("dropped", 1, 1)]
    assert {"field": "metadata.topic", "rows": 2, "differing": 1, "waived": 0} in ran.json["fields"]
    cases = [
        (case.get("name"), case[0].tag) for case in ElementTree.parse(tmp_path / "p.xml").iter("testcase")
    ]
    assert cases[:2] == [("owners-merged", "failure"), ("dropped: metadata.topic", "failure")]
    assert ("search", "skipped") in cases


def test_a_pass_is_a_junit_case_and_a_doubt_an_error(compared, tmp_path):
    for rows, errors in ((BEFORE, "0"), ([mem0(str(number)) for number in range(20)], "1")):
        compared(rows, rows, "--junit", "p.xml")
        totals = ElementTree.parse(tmp_path / "p.xml").getroot()
        assert totals.get("errors") == errors and int(totals.get("tests")) > int(totals[0].get("skipped"))


@pytest.mark.needs("chromium")
def test_the_page_shows_owners_fields_and_what_was_left_out(compared, tmp_path):
    compared(BEFORE, AFTER, "--html", "p.html")
    with opened_page(tmp_path / "p.html") as page:
        headings = page.locator("h2").all_inner_texts()
        assert headings[:5] == ["Causes", "Owners (2 of 3 affected)", "Fields", "Compared", "Not compared"]
        assert page.locator(".cells i.widened").count() == 1 and page.locator("img").count() == 0
        assert page.locator(".cause b code").last.inner_text() == "metadata.topic"
        assert "a.jsonl" in page.locator(".run").inner_text()
