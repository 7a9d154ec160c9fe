"""Measuring what the legacy stores lost of a raw transcript."""

from collections.abc import Iterator

from memconform_suite.answers import Classification
from memconform_suite.audit_model import measurements
from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.expect import aside, because, fails
from memconform_suite.generators.transcript_boundaries import dialogue, longest_line, longest_transcript
from memconform_suite.generators.transcripts import (
    collected,
    plain_sightings,
    sightings,
    undated,
    without_raw,
)
from memconform_suite.legacy.service import Limits
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.audit.conventions import UNDATED_ROW, expect_same_in_runs
from memconform_suite.rules.audit.sources import dated, sightings_with_raw


@rule(
    "audit.entries-counted",
    level=CORE,
    is_pointed=True,
    cases=[*dated(*sightings_with_raw(60)), Enumerated(longest_transcript), Enumerated(longest_line)],
)
def entries_are_counted(adapter: Adapter, sighting: Sighting) -> None:
    """The raw block counts the lines that the legacy parser would index, their turns, and the lines
    that are not UTF-8 or not JSON.

    Usual cause: counting tool results and thinking as entries, or splitting lines at U+2028.
    """
    measurements.expect_raw_counts(adapter.call("audit_source", *sighting.arguments()), sighting)


def _miscounts(found: Classification, sighting: Sighting) -> bool:
    """Whatever is measured against the wrong entries is wrong too."""
    return fails(measurements.expect_raw_counts, found, sighting)


def _misaligns(found: Classification, sighting: Sighting) -> bool:
    return _miscounts(found, sighting) or fails(measurements.expect_missing_ranges, found, sighting)


def _misreads(found: Classification, sighting: Sighting) -> bool:
    return _misaligns(found, sighting) or fails(measurements.expect_preview_counts, found, sighting)


@rule(
    "audit.missing-ranges-exact",
    level=CORE,
    is_pointed=True,
    breadth=1,
    cases=dated(*sightings_with_raw(160)),
)
def missing_ranges_are_exact(adapter: Adapter, sighting: Sighting) -> None:
    """Missing ranges hold just the entries that a best alignment leaves out of the preview: inclusive,
    zero-based, ascending, maximal, and each under its true cause.

    Usual cause: a greedy or first-occurrence alignment, or `>` where the entry cap needs `>=`.
    """
    found = adapter.call("audit_source", *sighting.arguments())
    with aside(_miscounts, found, sighting):
        measurements.expect_missing_ranges(found, sighting)


@rule(
    "audit.capped-and-diverged-counted",
    level=CORE,
    is_pointed=True,
    breadth=1,
    cases=dated(*sightings_with_raw(80)),
)
def capped_and_diverged_are_counted(adapter: Adapter, sighting: Sighting) -> None:
    """An aligned row has diverged if it is not its entry cut at the cap, and otherwise is capped if the
    entry is longer than the cap.

    Usual cause: stripping a text, measuring in bytes or UTF-16 units, or calling one of exactly the cap
    capped.
    """
    found = adapter.call("audit_source", *sighting.arguments())
    with aside(_misaligns, found, sighting):
        measurements.expect_preview_counts(found, sighting)


def _undated_rows() -> Iterator[Sighting]:
    whole = undated(collected(dialogue(2)))
    yield from (whole, without_raw(whole), undated(collected(dialogue(6), Limits(preview_entries=4))))


@rule(
    "audit.vectors-matched",
    level=CORE,
    is_pointed=True,
    breadth=1,
    cases=[
        *sightings_with_raw(140),
        Enumerated(_undated_rows),
        Drawn(plain_sightings().map(undated), 15),
        Drawn(sightings().map(undated), 25, STRICT),
    ],
)
def vectors_are_matched(adapter: Adapter, sighting: Sighting) -> None:
    """A vector row takes the turn at its own chunk_idx if text and timestamp match, else the first that
    does, and is then renumbered; with no match it is an orphan. A row need not have a timestamp.

    Usual cause: comparing with uncut text only, matching a repeated prompt to its first occurrence, or taking
    a missing timestamp for one that differs.
    """
    plain = sighting.without_undated_rows()
    _expect_vector_block(adapter, plain)
    if plain is sighting:
        return
    _expect_vector_block(adapter, sighting, UNDATED_ROW)
    if sighting.raw is None:
        expect_same_in_runs(adapter, plain, sighting, UNDATED_ROW)


def _expect_vector_block(adapter: Adapter, sighting: Sighting, cause_of_refusal: str = "") -> None:
    with because(cause_of_refusal):
        found = adapter.call("audit_source", *sighting.arguments())
    if sighting.raw is not None:
        with aside(_misreads, found, sighting):
            measurements.expect_vector_matches(found, sighting)


@rule(
    "audit.damaged-raw-is-lossy",
    level=STRICT,
    is_pointed=True,
    breadth=1,
    cases=dated(*sightings_with_raw(80)[2:]),
)
def damaged_raw_is_lossy(adapter: Adapter, sighting: Sighting) -> None:
    """A raw is `lossy`, with defects, exactly when there is evidence of loss: an unparsed line, a preview
    row that is unaligned or has diverged, a chunk_idx past its turns, or fewer bytes than were collected.

    Usual cause: taking the presence of a file for its integrity, or taking gaps and orphans for damage.
    """
    found = adapter.call("audit_source", *sighting.arguments())
    with aside():
        measurements.expect_class(found, sighting)
    evidence = measurements.evidence_of_loss(sighting)
    if evidence and found["confidence"] == "lossless" and measurements.is_only_doubled(sighting):
        evidence = None
    with aside(_misreads, found, sighting):
        measurements.expect_confidence(found, sighting, evidence)
