"""A released import path for `memconform.snapshots`."""

from memconform.snapshots import *  # noqa: F403
from memconform.snapshots import __all__ as __all__
