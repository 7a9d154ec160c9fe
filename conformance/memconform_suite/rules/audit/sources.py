"""The cases that several audit rules share."""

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
        Drawn(plain_sightings(), examples // 2),
        Enumerated(plain_boundaries),
        Drawn(sightings(), examples, STRICT),
        Enumerated(strict_boundaries, STRICT),
        Drawn(damaged_sightings(), examples // 2, STRICT),
        Enumerated(damaged_boundaries, STRICT),
    ]
