"""What each lane does. A plan names records by number, so it fits any kinds and visibility."""

from memconform_suite.cases import Case
from memconform_suite.transport.killing import Moment

OWNERS = ("ann", "bob", "eve")  # record n belongs to OWNERS[n % 3]


class _Step(Case, frozen=True, tag_field="op", tag=str.lower):
    key: int


class Put(_Step, frozen=True):
    """Write and flush a new version."""


class Delete(_Step, frozen=True):
    pass


class Look(_Step, frozen=True):
    """Recall the text that was last sent for the record."""

    stranger: int = 0  # 0 asks as its owner, and 1 or 2 as one of the others


Step = Put | Delete | Look


class Race(Case):
    rounds: list[list[list[Step]]]  # in each round, the steps of each lane
    ballast: int = 0  # records that are written first, so that a save takes time


class Life(Case):
    """A process takes these steps, and is killed at the moment, or after the last."""

    steps: list[Step]
    moment: Moment | None = None


class Lives(Case):
    first: list[Step]
    lives: list[Life]
    ballast: int = 0


class RunRace(Case):
    """In each round, how far above the audit's revision each lane runs. A lane with None reads the report."""

    rounds: list[list[int | None]]


class RunLives(Case):
    """When each process is killed, as it makes runs of the audit; with None, after its last."""

    moments: list[Moment | None]
