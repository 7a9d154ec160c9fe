"""Who could see each row in the legacy store, against who can see it after the migration."""

from memconform.gate.parity.check import parity_after, parity_through
from memconform.gate.parity.differences import Difference
from memconform.gate.parity.result import Parity
from memconform.gate.parity.waivers import Waiver, read_waivers

__all__ = ["Difference", "Parity", "Waiver", "parity_after", "parity_through", "read_waivers"]
