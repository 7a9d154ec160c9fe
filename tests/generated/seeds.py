"""The migration of each seed."""

from dataclasses import replace
from random import Random

from tests.generated.faults import FAULTS, Planting
from tests.generated.files import can_hold
from tests.generated.holdings import differs
from tests.generated.right import right_migration

_MOST_DRAWS = 5000


def is_right(seed):
    return seed % 4 == 0


def fault_of(seed):
    """Faults take turns, so that a short run has each of them."""
    return None if is_right(seed) else list(FAULTS)[(seed - seed // 4 - 1) % len(FAULTS)]


def migration_of(seed):
    dice = Random(seed)
    if not (fault := fault_of(seed)):
        return right_migration(dice)
    plant, in_all = FAULTS[fault]
    for _ in range(_MOST_DRAWS):
        right = right_migration(dice)
        after = plant(Planting(right, dice, in_all))
        if after and can_hold(after) and differs(right.after, after, right.ids):
            return replace(right, after=after, fault=fault, right=right)
    raise AssertionError(f"no migration has room for the fault {fault}")
