"""Every report tells the kinds of failure apart, and keeps an adapter's text as text."""

import io
import json
import re
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from memconform_suite.reports.github import check_annotations, check_summary, markdown_code
from memconform_suite.reports.html import check_page
from memconform_suite.reports.junit import check_suites, junit_xml
from memconform_suite.reports.terminal import print_check
from tests.memconform_suite.engine.adapters import ACTIVE_TEXT
from tests.memconform_suite.engine.running import ORDER, check
from tests.support.browser import opened_page

KINDS = ["wrong_answer", "crash", "timeout", "exit", "malformed_answer"]


@pytest.fixture(scope="module")
def result():
    """A failure of each kind, then a known failure, a pass and a skip."""
    rules = [ORDER, "bridge.salience-kept", "audit.raw-hash-exact"]
    shouting = check("Misbehaves", options={"how": "shouts"}, rules=rules)
    crash, *others = shouting.rules
    failures = [
        replace(crash, id=f"admission.{kind}", failure=replace(crash.failure, kind=kind))
        for kind in KINDS[1:]
    ]
    known = replace(crash, id="admission.listed", status="known", reason="<b>later</b>")
    return replace(shouting, findings=(), rules=(*check("Reverses").rules, *failures, known, *others))


def assert_inert(text):
    assert not re.search("[\x00-\x09\x0b-\x1f\ud800-\udfff]", text)
    assert not re.search(r"^\s*::|##\[", text, re.MULTILINE)


def test_terminal(result):
    stream = io.StringIO()
    print_check(result, stream)
    text = stream.getvalue()
    assert_inert(text)
    assert "[bold]x[/bold]" in text
    assert re.findall(r"Failure +([a-z ]+):", text) == [kind.replace("_", " ") for kind in KINDS]
    assert "audit       1 skipped: the adapter has no audit_source()" in text
    assert "FAILED (partial) at the strict level: 1 passed, 5 failed, 1 known, 1 skipped" in text


def test_json(result):
    text = json.dumps(result.to_json(), indent=2)
    assert_inert(text)
    rules = json.loads(text)["rules"]
    assert [rule["status"] for rule in rules] == ["failed"] * 5 + ["known", "passed", "skipped"]
    assert [rule["failure"]["kind"] for rule in rules[:5]] == KINDS


def test_junit(result):
    root = ElementTree.fromstring(junit_xml(check_suites(result)).encode())
    assert [root.get(total) for total in ("tests", "failures", "errors")] == ["8", "2", "3"]
    assert set(root.attrib) == {"name", "time", "tests", "failures", "errors"}  # all that junit-10.xsd allows
    assert sum(int(suite.get("skipped")) for suite in root) == 2
    outcomes = [(outcome.tag, outcome.get("type")) for case in root.iter("testcase") for outcome in case]
    assert outcomes[:5] == list(zip(["failure", "error", "error", "error", "failure"], KINDS, strict=True))
    assert "<script>alert(1)</script>" in root.find(".//error").text
    forbidding_skips = ElementTree.fromstring(junit_xml(check_suites(replace(result, no_skips=True))))
    assert forbidding_skips.get("failures") == "3"


def test_github_annotations(result):
    *errors, warning = check_annotations(result)
    titles = [re.match("::error title=[^:,]+%3A ([a-z ]+)::", line)[1] for line in errors]
    assert sorted(titles) == sorted(kind.replace("_", " ") for kind in KINDS)
    assert warning.startswith("::warning title=Partial verdict%3A 1 rule skipped::")
    for line in errors:
        assert "\n" not in line
        assert_inert(line[2:])


def test_github_summary(result):
    summary = check_summary(result)
    assert_inert(summary)
    outside_blocks = re.sub(r"^(`{3,})text\n.*?^\1$", "", summary, flags=re.DOTALL | re.MULTILINE)
    outside_code = re.sub("`[^`\n]+`", "", outside_blocks)
    assert "forged" in summary
    assert not re.search("forged|script|later|`", outside_code)
    assert not set("|<`\n") & set(markdown_code(ACTIVE_TEXT)[1:-1])


@pytest.mark.needs("chromium")
def test_html(result, tmp_path):
    (tmp_path / "check.html").write_text(check_page(result), encoding="utf-8")
    with opened_page(tmp_path / "check.html", viewport={"width": 400, "height": 800}) as page:
        assert page.inner_text("h1") == result.summary
        kinds = page.locator("summary .badge.failed").all_inner_texts()
        assert kinds == [kind.replace("_", " ") for kind in KINDS]
        assert "<script>alert(1)</script>" in page.locator("pre.printed").first.inner_text()
        assert page.locator("script, img, dd b").count() == 0
        known = page.locator("[id='admission.listed']")
        assert not known.locator("dl").is_visible()
        known.locator("summary").click()
        assert "<b>later</b>" in known.locator("dl").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") == 400
