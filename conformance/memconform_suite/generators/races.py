"""Plans for races and kills. Each is made from one drawn number: a race does not shrink, its history does."""

from collections.abc import Callable
from itertools import count
from random import Random
from typing import TypeVar

from hypothesis import strategies as st

from memconform_suite.races.plans import Delete, Life, Lives, Look, Put, Race, RunLives, RunRace, Step
from memconform_suite.transport.killing import Moment

Plan = TypeVar("Plan")


def plans(make: Callable[[Random], Plan]) -> st.SearchStrategy[Plan]:
    # Hypothesis begins with 0 on every seed, and a rule may draw only one plan.
    return st.integers(0, 2**32).filter(bool).map(lambda number: make(Random(number)))


def moments(chance: Random) -> list[Moment]:
    return [
        Moment("shrunk"),
        Moment("removed"),
        Moment("changes", 1.0),
        Moment("changes", float(chance.randint(2, 6))),
        Moment("time", round(chance.uniform(0.5, 3), 2)),
    ]


class _Rounds:
    """Kinds of round. Neighbouring lanes act for different owners."""

    def __init__(self, chance: Random, lanes: int) -> None:
        self._chance, self._lanes = chance, range(lanes)
        self._keys = count()
        self._held: list[int] = []

    def adding(self) -> list[list[Step]]:
        lanes: list[list[Step]] = [[] for _ in self._lanes]
        if self._held:  # this lane then writes while the others flush
            lanes[-1].append(self._look())
        for lane in lanes * 3:
            self._held.append(next(self._keys))
            lane.append(Put(self._held[-1]))
        return lanes

    def replacing(self) -> list[list[Step]]:
        key = self._take()
        return [[Look(key)] * 3 if lane == 0 else [Put(key), Look(key)] for lane in self._lanes]

    def deleting(self) -> list[list[Step]]:
        keys = [self._take(), self._take()]
        lanes: list[list[Step]] = [[Look(key), Delete(key), Look(key)] for key in keys]
        lanes.append([Put(next(self._keys))])
        lanes.append([Look(keys[0])] * 3)
        return lanes[: len(self._lanes)]

    def looking(self) -> list[list[Step]]:
        return [[self._look(), self._look(self._chance.randint(1, 2))] for _ in self._lanes]

    def _look(self, stranger: int = 0) -> Look:
        return Look(self._chance.choice(self._held), stranger)

    def _take(self) -> int:
        """A record that no later round changes, since that would hide what this one did."""
        return self._held.pop(self._chance.randrange(len(self._held)))


def store_race(chance: Random, *, lanes: int, passes: int, ballasts: tuple[int, ...]) -> Race:
    kinds, rounds = _Rounds(chance, lanes), []
    for _ in range(passes):
        others = chance.sample([kinds.replacing, kinds.deleting, kinds.looking], 3)
        rounds += [kind() for kind in (kinds.adding, *others)]
    return Race(rounds, chance.choice(ballasts))


def kills_between_calls(chance: Random) -> Lives:
    """Each kind of change is among the last before a kill, and no recall follows that might save it."""
    added: list[Step] = [Put(key) for key in range(chance.randint(3, 6))]
    return Lives([], [Life(added), Life([Put(0)]), Life([Put(7), Delete(1)])])


def kills_during_calls(chance: Random) -> Lives:
    lives = []
    for number, moment in enumerate(moments(chance)):
        old, new = number, 10 + number
        steps: list[Step] = [Put(old), Put(new), Delete(new), Put(old)]
        if moment.when == "shrunk":  # the shortest moment to hit, so it gets the most tries
            steps += [Put(key) for key in range(20, 28)]
        lives.append(Life(steps, moment))
    return Lives([Put(key) for key in range(len(lives))], lives, ballast=60)


def audit_race(chance: Random, *, lanes: int, rounds: int) -> RunRace:
    """Most rounds race at one revision. In the others, a lane reads or the revisions differ."""
    shapes: list[list[int | None]] = [[1, 1, 1, 1], [1, None, 1, 1], [1, 1, 1, 1], [1, 2, 2, 3]]
    return RunRace([chance.sample(shapes[number % len(shapes)][:lanes], lanes) for number in range(rounds)])


def killed_runs(chance: Random) -> RunLives:
    shrunk, removed, *others = moments(chance)
    return RunLives([shrunk, removed, chance.choice(others), None])
