"""Who could see each row in the legacy store, against who can see it after the migration."""

from memconform.parity.check import parity_after, parity_through
from memconform.parity.differences import Difference
from memconform.parity.result import Parity
from memconform.parity.waivers import Waiver, read_waivers

__all__ = ["Difference", "Parity", "Waiver", "parity_after", "parity_through", "read_waivers"]
