"""What the histories of one kind may hold."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Literal, get_args

from memconform_suite.generators.swarm import alphabets

Change = Literal[
    "add", "rewrite", "revive", "delete", "stage", "settle", "discard", "reopen", "forget", "expire"
]
Reading = Literal["recall", "list", "filter", "page"]

BASIC_CHANGES: tuple[Change, ...] = get_args(Change)[:-2]  # those that need no promise

HOUR, DAY = 3600, 24 * 3600
# Some are past what 32 bits hold as milliseconds, and as a time.
LONG_TTLS = (600, HOUR, 40 * DAY, 20 * 365 * DAY)
PAST_TTLS = (-10, -HOUR, -400 * DAY)

LONG = 100  # steps


@dataclass(frozen=True)
class Swarm:
    steps: tuple[int, ...] = (3, 8, 16)
    changes: tuple[Change, ...] = get_args(Change)
    readings: tuple[Reading, ...] = get_args(Reading)
    always: tuple[Change | Reading, ...] = ()
    bulk: int = 0  # about how many records a large batch may have
    is_plain: bool = False  # in its names, texts and fields
    texts: tuple[Callable[[Random], alphabets.Family], ...] = ()  # in place of the usual ones

    @property
    def is_large(self) -> bool:
        """Few such histories are drawn, so each leaves less out."""
        return self.bulk > 0 or min(self.steps) >= LONG
