"""Whether what was seen of one record fits some order of the calls. This is linearizability of a register.

A call takes effect at one instant between its start and its end. The search is that of Wing and Gong, and
visits no state twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from memconform_suite.failures import Undecided

MOST_STATES = 200_000


@dataclass(frozen=True, eq=False)
class Change:
    start: float
    end: float  # infinite if the call never answered
    value: str | None  # None deletes
    is_certain: bool = True  # if not, it may or may not have counted


@dataclass(frozen=True, eq=False)
class Look:
    """A recall shows which value a record has, or only that it does not have the value asked for."""

    start: float
    end: float
    value: str
    was_found: bool


Access = Change | Look


def fits_an_order(accesses: Sequence[Access], most_states: int = MOST_STATES) -> bool:
    """The record starts absent. Raises `Undecided` if the answer would take more than `most_states`."""
    ordered = sorted(accesses, key=lambda access: access.start)
    everything = (1 << len(ordered)) - 1
    waiting: list[tuple[int, str | None]] = [(0, None)]  # the accesses placed so far, as bits, and the value
    visited = set(waiting)
    while waiting:
        placed, value = waiting.pop()
        if placed == everything:
            return True
        if len(visited) > most_states:
            raise Undecided(f"the calls on one record have more than {most_states:,} orders to try")
        following = [state for state in _following(ordered, placed, value) if state not in visited]
        visited.update(following)
        waiting += following
    return False


def _following(ordered: list[Access], placed: int, value: str | None) -> list[tuple[int, str | None]]:
    states: list[tuple[int, str | None]] = []
    first_end = float("inf")
    for index, access in enumerate(ordered):
        if placed >> index & 1:
            continue
        if access.start > first_end:
            break
        first_end, with_it = min(first_end, access.end), placed | 1 << index
        if isinstance(access, Change):
            states += [(with_it, access.value)] + [(with_it, value)] * (not access.is_certain)
        elif (value == access.value) == access.was_found:
            return [(with_it, value)]  # a look changes nothing, so placing it now rules out no order
    return states


def contradiction(accesses: Sequence[Access]) -> list[Access]:
    """A few accesses that fit no order, by their start; empty if all fit one."""
    if fits_an_order(accesses):
        return []
    kept = sorted(accesses, key=lambda access: access.start)
    for look in [access for access in reversed(kept) if isinstance(access, Look)]:
        if not fits_an_order(_without(kept, look)):
            kept.remove(look)
    looks = [access for access in kept if isinstance(access, Look)]
    for change in [access for access in kept if isinstance(access, Change)]:
        fewer = _without(kept, change)
        # Leaving out a change may create another contradiction, for which some look is not needed.
        if (
            all(look.value != change.value for look in looks)
            and not fits_an_order(fewer)
            and all(fits_an_order(_without(fewer, look)) for look in looks)
        ):
            kept = fewer
    return kept


def _without(accesses: list[Access], unwanted: Access) -> list[Access]:
    return [access for access in accesses if access is not unwanted]
