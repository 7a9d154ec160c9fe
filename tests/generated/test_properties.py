"""A seeded few. `python -m scripts.strength.migrations` runs many, and writes out any one of them."""

import pytest

from tests.generated.faults import FAULTS
from tests.generated.layouts import LAYOUTS
from tests.generated.repairing import verdict_after_repair
from tests.generated.running import outcome_of
from tests.generated.seeds import fault_of, is_right, migration_of

FAULTY = [seed for seed in range(2 * len(FAULTS)) if not is_right(seed)][: len(FAULTS)]
RIGHT = [seed for seed in range(240) if is_right(seed)]


@pytest.mark.parametrize("seed", FAULTY, ids=lambda seed: f"{seed}: {fault_of(seed)}")
def test_a_fault_never_passes_under_any_names(seed):
    outcome = outcome_of(seed, renaming=True)
    assert {"passed", "crashed"}.isdisjoint({outcome.verdict, outcome.answered, outcome.renamed}), outcome


@pytest.mark.parametrize("seed", RIGHT)
def test_a_right_migration_passes_at_once_or_after_its_answers(seed):
    outcome = outcome_of(seed)
    assert outcome.answered == "passed", outcome


def test_applying_the_repair_list_makes_parity_pass():
    found = [verdict for verdict in map(verdict_after_repair, FAULTY[::3]) if verdict]
    assert len(found) > 15 and set(found) == {"passed"}


def test_these_seeds_have_every_fault_and_every_layout():
    migrations = [migration_of(seed) for seed in FAULTY + RIGHT]
    assert {each.fault for each in migrations} == {None, *FAULTS}
    for side in (0, 1):
        assert {each.layouts[side] for each in migrations} == set(LAYOUTS)


def test_a_seed_always_gives_the_same_migration():
    assert all(migration_of(seed) == migration_of(seed) for seed in range(8))
