"""Core cases stay clear of the strict rows, and the drawn cases reach what they are meant to."""

from collections import defaultdict

import msgspec
import pytest
from hypothesis import Phase, find, given, settings

from memconform_suite.audit_model.history import History, Run
from memconform_suite.audit_model.ledger import moves
from memconform_suite.audit_model.measurements import evidence_of_loss
from memconform_suite.audit_model.preview import missing_ranges, true_alignment
from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.engine.search import Search
from memconform_suite.generators.transcripts import damaged_sightings, plain_sightings
from memconform_suite.rule import Drawn
from memconform_suite.rules import rules_of

CORE_SOURCES = {
    f"{rule.id}-{number}": source
    for rule in rules_of("audit")
    if rule.level == "core" and rule.case_type in (Sighting, History)
    for number, source in enumerate(rule.sources_at("core"))
}


def assert_plain(sighting):
    assert sighting.collected_bytes is None
    if sighting.raw is None:
        return
    entries = sighting.entries
    assert len(entries) == len(sighting.raw)
    assert all(entry.kind in ("user", "assistant") and entry.uuid and entry.text for entry in entries)
    assert len({entry.uuid for entry in entries}) == len({entry.text for entry in entries}) == len(entries)
    assert not sighting.vectors or all(len(entry.text) <= sighting.limits.preview_chars for entry in entries)
    assert evidence_of_loss(sighting) is None


def assert_core(case):
    if isinstance(case, Sighting):
        assert_plain(case)
        return
    holdings = {}
    for run in (operation for operation in case.operations if isinstance(operation, Run)):
        for sighting in run.sightings:
            assert_plain(sighting)
            (move,) = moves(holdings.get(sighting.source), sighting)
            assert move.state.evidence is None
            assert sighting.raw is None or move.outcomes != ("kept",)
            if not run.faults and run.advance > 0:
                holdings[sighting.source] = move.state


@pytest.mark.parametrize("name", CORE_SOURCES)
def test_core_sends_nothing_that_a_strict_row_is_about(name):
    source = CORE_SOURCES[name]
    if isinstance(source, Drawn):
        settings(max_examples=25)(given(source.strategy)(assert_core))()
    else:
        for case in source.cases():
            assert_core(case)


def causes(sighting):
    ranges = missing_ranges(sighting, true_alignment(sighting), newline_counts=True)
    return {gap["cause"] for gap in ranges} if sighting.preview else set()


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [
        (plain_sightings(), "trimmed_head"),
        (plain_sightings(), "uncollected_tail"),
        (plain_sightings(), "incremental_offset_gap"),
        (damaged_sightings(), "unplaced"),
    ],
)
def test_a_hundred_draws_reach_each_cause(strategy, cause):
    found = find(
        strategy, lambda sighting: cause in causes(sighting), settings=settings(phases=[Phase.generate])
    )
    assert cause in causes(found)


def sightings_in(case):
    if isinstance(case, Sighting):
        return [case]
    parts = msgspec.structs.astuple(case) if isinstance(case, msgspec.Struct) else case
    return [found for part in parts for found in sightings_in(part)] if isinstance(parts, tuple) else []


def conventions_in(case):
    for sighting in sightings_in(case):
        yield from {sighting.spelling} - {"absent"}
        yield from {"undated" for row in sighting.vectors if not row.get("timestamp")}
    if isinstance(case, History):
        yield from {"empty run" for each in case.operations if isinstance(each, Run) and not each.sightings}


def test_each_convention_is_sent_by_one_rule():
    senders = defaultdict(set)
    for rule in rules_of("audit"):
        cases = []
        Search(rule, cases.append, shrink_seconds=0).run("strict", seed=0, scale=0.1)
        for convention in {found for case in cases for found in conventions_in(case)}:
            senders[convention].add(rule.id)
    assert senders == {
        "null": {"audit.class-follows-survivors"},
        "empty": {"audit.class-follows-survivors"},
        "hashed": {"audit.raw-hash-exact"},
        "undated": {"audit.vectors-matched"},
        "empty run": {"audit.revision-follows-changes"},
    }
