"""Classes and hashes: what survives of a source."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from memconform_suite.audit_model import measurements
from memconform_suite.audit_model.sighting import AuditRow, Sighting
from memconform_suite.calling import Adapter, Refusal
from memconform_suite.cases import Case
from memconform_suite.contract import CORE, STRICT
from memconform_suite.expect import aside, expect, expect_that
from memconform_suite.generators.transcript_boundaries import dialogue, plain_boundaries, strict_boundaries
from memconform_suite.generators.transcripts import (
    collected,
    damaged_sightings,
    plain_sightings,
    sightings,
    without_preview,
    without_raw,
)
from memconform_suite.legacy.service import Limits
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.audit.conventions import EMPTY_RAW, expect_spelling_ignored
from memconform_suite.rules.audit.sources import dated

_LATER: AuditRow = {"timestamp": "2026-02-02T00:00:00Z"}


class Claim(Case):
    sighting: Sighting
    unknown_keys: dict[str, Any]


class RowChange(Case):
    before: Sighting
    after: Sighting


def _survivors() -> Iterator[Sighting]:
    whole = collected(dialogue(2))
    for rows in (without_preview(whole), whole):
        for sighting in (rows.but(vectors=()), rows):
            yield without_raw(sighting)
            yield sighting
    yield collected([])


def _spellings() -> Iterator[Sighting]:
    for spelling, sighting in product(("absent", "null", "empty"), _survivors()):
        yield sighting.but(spelling=spelling)
    for source in (" ", " S ", "a/b.jsonl", "e\u0301", "0"):
        yield Sighting(source)


@rule(
    "audit.class-follows-survivors",
    level=CORE,
    cases=dated(Enumerated(_spellings), Drawn(plain_sightings(), 50)),
    conventions=[EMPTY_RAW],
)
def class_follows_survivors(adapter: Adapter, sighting: Sighting) -> None:
    """The class and its confidence name the best material that survives. Null and an empty list are
    absent; an empty raw is a raw.

    Usual cause: testing the raw for truth instead of presence, or the rows for presence instead of truth.
    """
    found = adapter.call("audit_source", *sighting.but(spelling="absent").arguments())
    measurements.expect_class(found, sighting)
    measurements.expect_confidence(found, sighting, evidence=None)
    expect_spelling_ignored(adapter, sighting, found)


def _claims() -> Iterator[Claim]:
    for sighting in _survivors():
        name, confidence = ("full_raw", "lossless") if sighting.raw is None else ("missing", "none")
        yield Claim(sighting, {"class": name, "confidence": confidence})
        if sighting.raw is None:
            yield Claim(
                sighting, {"label": "lossless", "lossless": True, "has_raw": True, "raw_path": "s.jsonl"}
            )
            yield Claim(sighting, {"raw_sha256": collected(dialogue(2)).raw_sha256})


@rule("audit.claims-set-no-class", level=CORE, breadth=1, cases=[Enumerated(_claims)])
def claims_set_no_class(adapter: Adapter, claim: Claim) -> None:
    """Neither an unknown key nor a hash without its raw sets a class. The observation may be refused.

    Usual cause: building the classification on a copy of the observation.
    """
    observation, limits = claim.sighting.arguments()
    found = adapter.attempt("audit_source", observation | claim.unknown_keys, limits)
    if not isinstance(found, Refusal):
        measurements.expect_class(found, claim.sighting)
        measurements.expect_confidence(found, claim.sighting, evidence=None)


def _rawless() -> Iterator[Sighting]:
    yield from (sighting for sighting in _survivors() if sighting.raw is None)
    yield from map(without_raw, plain_boundaries())


@rule(
    "audit.unknown-without-raw",
    level=CORE,
    cases=dated(
        Enumerated(_rawless),
        Drawn(plain_sightings().map(without_raw), 40),
        Drawn(damaged_sightings().map(without_raw), 40, STRICT),
    ),
)
def unknown_without_raw(adapter: Adapter, sighting: Sighting) -> None:
    """Without a raw nothing is reconstructed: ranges are unknown, and rows at or over a cap are only
    possibly capped or trimmed.

    Usual cause: treating the preview as the transcript, or `>` where a cap needs `>=`.
    """
    found = adapter.call("audit_source", *sighting.arguments())
    with aside():
        measurements.expect_class(found, sighting)
    measurements.expect_confidence(found, sighting, evidence=None)
    measurements.expect_unknowns_without_raw(found, sighting)


@rule(
    "audit.raw-hash-exact",
    level=CORE,
    is_pointed=True,
    cases=dated(
        Enumerated(lambda: (each.but(spelling="hashed") for each in _survivors())),
        Enumerated(plain_boundaries),
        Drawn(sightings(), 20, STRICT),
        Enumerated(strict_boundaries, STRICT),
        Drawn(damaged_sightings(), 40, STRICT),
    ),
)
def raw_hash_is_exact(adapter: Adapter, sighting: Sighting) -> None:
    """`raw_sha256` is the SHA-256 of the raw's bytes, all of them and as given, and null without a raw.
    An observation may state it.

    Usual cause: hashing decoded, stripped or only the parsed lines.
    """
    with aside():
        found = adapter.call("audit_source", *sighting.but(spelling="absent").arguments())
    measurements.expect_raw_hash(found, sighting)
    expect_spelling_ignored(adapter, sighting, found)


def _changed_rows(
    rows: tuple[AuditRow, ...], text: str, changes: list[AuditRow]
) -> Iterator[tuple[AuditRow, ...]]:
    *head, middle, last = rows
    yield rows[1:]
    yield rows[:-1]
    yield (rows[0] | {text: "!"}, *rows[1:])
    for change in (
        *changes,
        {text: last[text] + " "},
        {text: last[text][:-1] + "!"},
        {text: last[text].upper()},
    ):
        yield (*head, middle, last | change)
    yield (*head, middle | {text: middle[text] + last[text][0]}, last | {text: last[text][1:]})


def _row_changes() -> Iterator[RowChange]:
    preview_changes: list[AuditRow] = [
        {"uuid": "v"},
        _LATER,
        {"entry_type": "user"},
        {"tool_names": ["A"]},
    ]
    roomy = Limits(preview_chars=2000, preview_entries=1100, vector_chars=2000)
    for session in (dialogue(4, 4), dialogue(4, 1900), dialogue(1010, 6)):
        before = without_raw(collected(session, roomy)).but(limits=Limits())
        for preview in _changed_rows(before.preview, "content", preview_changes):
            yield RowChange(before, before.but(preview=preview))
        yield RowChange(before, before.but(preview=before.preview[::-1]))
        yield RowChange(before, before.but(preview=(*before.preview, before.preview[-1])))
        for vectors in _changed_rows(before.vectors, "text_preview", [{"chunk_idx": 999}, _LATER]):
            yield RowChange(before, before.but(vectors=vectors))


@rule("audit.row-hashes-follow-rows", level=CORE, cases=[Enumerated(_row_changes)])
def row_hashes_follow_rows(adapter: Adapter, change: RowChange) -> None:
    """The hash of a store's rows changes with those rows, and with nothing else.

    Usual cause: hashing only some fields, or joining fields without a separator.
    """
    before = adapter.call("audit_source", *change.before.arguments())
    adapter.reopen()
    observation, limits = change.after.arguments()
    for store in ("preview", "vectors"):  # JSON objects have no order
        observation[store] = [dict(reversed(row.items())) for row in observation[store]]
    after = adapter.call("audit_source", observation, limits)
    measurements.expect_row_hashes(after, change.after)
    for store in ("preview", "vectors"):
        name = f"{store}_sha256"
        if getattr(change.before, store) == getattr(change.after, store):
            expect(after[name], equals=before[name], about=f"{name} of the same rows")
        else:
            about = f"{name} of changed rows"
            expect_that(after[name] != before[name], about=about, expected="a new hash", actual=after[name])
