"""A seeded few. `python -m scripts.strength.migrations --conversations` runs many."""

import pytest

from tests.generated.conversations import FAULTS, fault_of, outcome_of

SEEDS = range(3 * len(FAULTS) // 2 + 1)


@pytest.mark.parametrize("seed", SEEDS, ids=lambda seed: f"{seed}: {fault_of(seed) or 'right'}")
def test_a_fault_fails_and_a_right_copy_passes_at_once(seed):
    outcome = outcome_of(seed)
    assert outcome.verdict == ("failed" if outcome.fault else "passed"), outcome


def test_these_seeds_have_every_fault():
    assert set(map(fault_of, SEEDS)) == {None, *FAULTS}
