"""The cases that several audit rules share."""

from dataclasses import replace

from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.contract import STRICT
from memconform_suite.generators.transcript_boundaries import (
    damaged_boundaries,
    plain_boundaries,
    strict_boundaries,
)
from memconform_suite.generators.transcripts import damaged_sightings, plain_sightings, sightings
from memconform_suite.rule import Drawn, Enumerated


def sightings_with_raw(examples: int) -> list[Drawn | Enumerated]:
    """Plain transcripts at core; at strict also every other kind of line, repeats and damage."""
    return [
        Enumerated(plain_boundaries),
        Drawn(plain_sightings(), examples // 2),
        Enumerated(strict_boundaries, STRICT),
        Drawn(sightings(), examples, STRICT),
        Enumerated(damaged_boundaries, STRICT),
        Drawn(damaged_sightings(), examples // 2, STRICT),
    ]


def dated(*sources: Drawn | Enumerated) -> list[Drawn | Enumerated]:
    """The same sightings without vector rows that have no timestamp, which `audit.vectors-matched` tries."""
    return [_dated(source) for source in sources]


def _dated(source: Drawn | Enumerated) -> Drawn | Enumerated:
    if isinstance(source, Drawn):
        return replace(source, strategy=source.strategy.map(Sighting.without_undated_rows))
    return replace(source, cases=lambda: map(Sighting.without_undated_rows, source.cases()))
