"""Whether everybody finds the same memories after a migration as before, and nobody else's."""

from memconform.parity.compare import parity_after, parity_between
from memconform.parity.differences import Difference
from memconform.parity.opening import open_source
from memconform.parity.result import Parity
from memconform.parity.through import parity_through
from memconform.parity.waivers import Waiver, read_waivers

__all__ = [
    "Difference",
    "Parity",
    "Waiver",
    "open_source",
    "parity_after",
    "parity_between",
    "parity_through",
    "read_waivers",
]
