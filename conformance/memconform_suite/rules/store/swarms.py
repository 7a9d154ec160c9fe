"""The state machine as a source of a rule's cases."""

from collections.abc import Sequence

from msgspec.structs import replace

from memconform_suite.generators.swarm.machine import histories
from memconform_suite.generators.swarm.settings import BASIC_CHANGES, Change, Reading, Swarm
from memconform_suite.rule import Drawn
from memconform_suite.store_model.history import Operation

# Short, with ordinary values and the operations that every store may have.
PLAIN = Swarm(changes=BASIC_CHANGES, readings=("recall",), is_plain=True)


def with_change(change: Change) -> Swarm:
    """Plain histories with one promise in them, so that a fault in another promise does not fail its rule."""
    return Swarm(changes=(*BASIC_CHANGES, change), readings=("recall",), always=(change,), is_plain=True)


def with_reading(reading: Reading) -> Swarm:
    return Swarm(changes=BASIC_CHANGES, readings=(reading,), always=(reading, "rewrite"), is_plain=True)


def drawn(swarm: Swarm, examples: int, then: Sequence[Operation] = ()) -> Drawn:
    ended = histories(swarm).map(lambda each: replace(each, operations=[*each.operations, *then]))
    return Drawn(ended, examples, shrinks=False)
