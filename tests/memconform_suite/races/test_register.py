"""The judge of one record's history, held to brute force and to another checker."""

import math
import random
from itertools import combinations, permutations

import pytest
from detangle import lin

from memconform_suite.failures import Undecided
from memconform_suite.races.register import Change, Look, contradiction, fits_an_order


def random_history(seed, most):
    chance = random.Random(seed)
    count = chance.randint(1, most)
    instants = chance.sample(range(4 * count), 2 * count)
    accesses = []
    for start, end in map(sorted, zip(instants[::2], instants[1::2], strict=True)):
        if chance.random() < 0.5:
            accesses.append(Look(start, end, chance.choice("ab"), chance.random() < 0.5))
        elif chance.random() < 0.8:
            accesses.append(Change(start, end, chance.choice(["a", "b", None]), chance.random() < 0.8))
        else:
            accesses.append(Change(start, math.inf, chance.choice(["a", "b", None]), is_certain=False))
    return accesses


def is_legal(order):
    value = None
    for access in order:
        if isinstance(access, Change):
            value = access.value
        elif (value == access.value) != access.was_found:
            return False
    return not any(later.end < earlier.start for earlier, later in combinations(order, 2))


def by_brute_force(accesses):
    doubtful = [access for access in accesses if isinstance(access, Change) and not access.is_certain]
    return any(
        is_legal(order)
        for size in range(len(doubtful) + 1)
        for dropped in combinations(doubtful, size)
        for order in permutations(access for access in accesses if access not in dropped)
    )


class Record(lin.Model):
    def init(self):
        return None

    def step(self, state, op):
        if isinstance(op.arg, Change):
            return True, op.arg.value
        return (state == op.arg.value) == op.arg.was_found, state


def by_detangle(accesses):
    history, operations = lin.History(), {}
    events = [(at, access) for access in accesses for at in (access.start, access.end)]
    for at, access in sorted(events, key=lambda event: event[0]):
        if at == access.start:
            operations[access] = history.invoke(id(access), "access", access)
        else:
            (history.info if at == math.inf else history.ok)(operations[access])
    return lin.check(history.operations, Record()).ok


def test_agrees_with_brute_force():
    histories = [random_history(seed, 6) for seed in range(1000)]
    verdicts = [fits_an_order(history) for history in histories]
    assert verdicts == [by_brute_force(history) for history in histories]
    assert 200 < sum(verdicts) < 800


def test_agrees_with_detangle_on_longer_histories():
    # It has no call that ends and still may not have counted.
    histories = [
        [
            each
            for each in random_history(seed, 16)
            if getattr(each, "is_certain", True) or each.end == math.inf
        ]
        for seed in range(500)
    ]
    verdicts = [fits_an_order(history) for history in histories]
    assert verdicts == [by_detangle(history) for history in histories]
    assert 100 < sum(verdicts) < 400


def test_every_look_of_a_contradiction_is_needed():
    for history in (random_history(seed, 12) for seed in range(300)):
        few = contradiction(history)
        assert bool(few) != fits_an_order(history)
        assert bool(few) != fits_an_order(few)
        for look in (access for access in few if isinstance(access, Look)):
            assert fits_an_order([access for access in few if access is not look])


def test_contradiction_keeps_the_change_that_would_explain_one_look():
    old, unknown = Change(0, 1, "a"), Change(2, math.inf, "b", is_certain=False)
    gone, back = Look(5, 6, "a", False), Look(7, 8, "a", True)
    assert contradiction([old, unknown, Look(3, 4, "a", True), gone, back]) == [old, unknown, gone, back]


def test_too_many_orders_are_undecided():
    accesses = [*(Change(0, 1, str(number)) for number in range(12)), Look(2, 3, "never written", True)]
    with pytest.raises(Undecided):
        fits_an_order(accesses, most_states=100)
