"""What a check is asked to do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from memconform.base.errors import InputError
from memconform_suite.contract import CORE, FAMILIES, RULESET, STRICT, Level

FAILURES_FOLDER: Final = Path(".memconform/failures")


@dataclass(frozen=True)
class Profile:
    scale: float  # of the number of drawn cases
    shrink_seconds: float  # shared by the failures of one job
    one_in: int = 1  # of the fixed cases is tried
    most_work: float = math.inf  # a case is stopped here; see `calling.Adapter`


PROFILES: Final = {
    "quick": Profile(0.1, 8, one_in=5, most_work=140),
    "default": Profile(1, 24),
    "thorough": Profile(10, 240),
}


@dataclass(frozen=True)
class CheckSettings:
    level: Level = STRICT
    families: Sequence[str] = ()  # each must be there; none means all that the adapter has
    rules: Sequence[str] = ()
    seed: int = 0
    profile: str = "default"
    ruleset: int = RULESET
    no_skips: bool = False
    known_failures: Path | None = None
    failures_folder: Path | None = FAILURES_FOLDER  # None saves nothing
    jobs: int | None = None  # None is one more than the cores
    fail_fast: bool = False  # start no rule after one has failed
    always_timed: bool = False  # run the rules about races and kills in the quick profile too

    def __post_init__(self) -> None:
        _one_of("level", self.level, (CORE, STRICT))
        _one_of("profile", self.profile, tuple(PROFILES))
        for family in self.families:
            _one_of("family", family, tuple(FAMILIES))
        if not 1 <= self.ruleset <= RULESET:
            raise InputError(f"there is no ruleset {self.ruleset}; the newest in this release is {RULESET}")
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"the number of jobs must be at least 1, not {self.jobs}")

    @property
    def samples(self) -> bool:
        """Whether fixed cases are left out, and large ones stopped. Rules that were named run in full."""
        return PROFILES[self.profile].one_in > 1 and not self.rules

    def stops_at(self, status: str) -> bool:
        return self.fail_fast and status == "failed"


def _one_of(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"there is no {name} {value!r}; choose from {', '.join(choices)}")
