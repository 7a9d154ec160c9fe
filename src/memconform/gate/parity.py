"""A released import path for `memconform.parity`."""

from memconform.parity import Difference, Parity, Waiver, parity_after, parity_through, read_waivers

__all__ = ["Difference", "Parity", "Waiver", "parity_after", "parity_through", "read_waivers"]
