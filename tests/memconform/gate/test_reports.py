"""Strips, and the page that draws them."""

import io
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.gate.parts.audit import AuditPart
from memconform.gate.parts.parity import ParityPart
from memconform.gate.reports.ci import gate_annotations, gate_junit, gate_summary
from memconform.gate.reports.html import gate_page
from memconform.gate.reports.strips import strip_of
from memconform.gate.reports.terminal import print_verdict
from memconform.parity import parity_after
from memconform.parity.waivers import Waiver
from memconform.rows import RowReader
from tests.memconform.gate.judging import verdict_of
from tests.support.browser import opened_page
from tests.support.rows import ACME, entry, record, saved

HEAD, GAP, TAIL = "trimmed_head", "incremental_offset_gap", "uncollected_tail"
HOSTILE = '<img/src=x/onerror=alert(1)>[red]"\x1b[2J\n::error::\u202e\ud800{{7*7}}'


def session(name, entries=100, ranges=(), capped=0, **fields):
    missing = [{"start": start, "end": end, "cause": cause} for start, end, cause in ranges]
    return {
        "source": name,
        "class": "full_raw",
        "confidence": "lossless",
        "raw": {"entries": entries},
        "preview": {
            "preview_entries": entries - sum(end - start + 1 for start, end, _ in ranges),
            "capped": capped,
            "missing_ranges": missing,
        },
        "vectors": None,
    } | fields


def verdict_on(sessions, parity=None, notes=()):
    return verdict_of(AuditPart({"sources": sessions}, notes), *([ParityPart(parity)] if parity else []))


def page_of(tmp_path, verdict):
    return opened_page(saved(tmp_path / "gate.html", gate_page(verdict)))


def test_a_strip_shows_each_loss_where_it_is():
    strip = strip_of(session("s", 10, [(0, 1, HEAD), (4, 4, GAP), (7, 9, TAIL)], capped=1))
    assert strip.runs(10) == [(HEAD, 2), ("capped", 2), (GAP, 1), ("capped", 2), (TAIL, 3)]
    assert strip.entries_by_kind == {HEAD: 2, GAP: 1, TAIL: 3, "capped": 1, "kept": 3}
    assert strip.capped_share == 0.25


def test_a_strip_tells_of_preview_rows_that_the_raw_has_lost():
    preview = {"preview_entries": 6, "missing_ranges": []}
    assert strip_of(session("s", 4, preview=preview)).caption.endswith(
        "4 of 4, and has 2 that the transcript lacks"
    )


@given(st.integers(1, 10**6), st.integers(1, 200), st.data())
def test_one_lost_entry_never_vanishes(entries, width, data):
    at = data.draw(st.integers(0, entries - 1))
    runs = strip_of(session("s", entries, [(at, at, GAP)])).runs(width)
    assert sum(cells for _, cells in runs) == width and GAP in dict(runs)


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"confidence": "lossy", "defects": ["a new code"]}, "damaged"),
        ({"preview": None}, "raw"),
        ({"raw": {"entries": 0}}, "raw"),
        ({"raw": None, "preview": None, "class": "missing", "confidence": "none"}, "unknown"),
    ],
)
def test_only_what_is_known_to_be_kept_is_drawn_so(fields, kind):
    assert strip_of(session("s", **fields)).runs(5) == [(kind, 5)]


@pytest.fixture
def hostile(tmp_path):
    scope = (*ACME, ("user", HOSTILE))
    rows = saved(tmp_path / "<b>.jsonl", [entry(HOSTILE, scope, layer=HOSTILE), entry("gone" + HOSTILE)])
    after = saved(tmp_path / "after.jsonl", [record(HOSTILE)])
    waivers = [Waiver(kind=kind, reason=HOSTILE) for kind in ("lost", "extra")]
    parity = parity_after(RowReader(rows), RowReader(after), waivers)
    return verdict_on([session(HOSTILE, confidence="lossy")], parity, (HOSTILE,))


def test_text_stays_text_in_logs_and_xml(hostile):
    terminal = io.StringIO()
    print_verdict(hostile, terminal)
    failures = ElementTree.fromstring(gate_junit(hostile)).iter("failure")
    in_xml = "\n".join(failure.text for failure in failures)
    for text in (terminal.getvalue(), in_xml, gate_summary(hostile), *gate_annotations(hostile)):
        assert "[red]" in text and not {"\x1b", "\u202e", "\ud800"} & set(text)
        assert not any(line.lstrip().startswith("::error::") for line in text.split("\n"))


@pytest.mark.needs("chromium")
def test_text_stays_text_on_the_page(tmp_path, hostile):
    with page_of(tmp_path, hostile) as page:
        assert page.locator("img, script, b:has-text('.jsonl')").count() == 0
        assert page.locator(".session code").inner_text().startswith("<img/src=x/onerror=alert(1)>")
        assert "{{7*7}}" in page.locator("#parity").inner_text()
        page.set_viewport_size({"width": 380, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 380


@pytest.mark.needs("chromium")
def test_the_page_draws_to_scale_and_stays_usable_with_10000_sources(tmp_path):
    sessions = [session(f"s{number:05}", ranges=[(50, 50, GAP)] * (number % 2)) for number in range(9999)]
    worst = session(
        "worst", ranges=[(0, 24, HEAD), (50, 54, GAP), (90, 99, TAIL)], capped=6, confidence="lossy"
    )
    with page_of(tmp_path, verdict_on([*sessions, worst])) as page:
        first = page.locator(".session").first
        assert first.locator("code").inner_text() == "worst" and first.is_visible()
        drawn = first.locator(".strip i").evaluate_all(
            "all => all.map(c => [c.offsetWidth / c.parentNode.offsetWidth, getComputedStyle(c).background])"
        )
        assert [share for share, _ in drawn] == pytest.approx([0.25, 0.25, 0.05, 0.35, 0.1], abs=0.01)
        assert len({background for _, background in drawn}) == 4
        assert page.locator(".session").count() == 10_000
        assert page.evaluate("document.documentElement.scrollHeight") < 6000
        page.locator("summary").last.click()
        assert page.locator(".session").last.is_visible()
    assert (tmp_path / "gate.html").stat().st_size < 5_000_000
