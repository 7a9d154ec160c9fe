"""Whether everybody finds the same memories after a migration as before, and nobody else's."""

from memconform.parity.compare import parity_after, parity_between
from memconform.parity.opening import open_source
from memconform.parity.through_adapter import parity_through
from memconform.parity.waivers import read_waivers

__all__ = [
    "open_source",
    "parity_after",
    "parity_between",
    "parity_through",
    "read_waivers",
]
