"""What users' tests import for the `corpus_snapshot` fixture. The code calls such a snapshot a baseline."""

from memconform.baselines.corpus import take_baseline
from memconform.baselines.layout import corpus_files

__all__ = ["corpus_files", "take_snapshot"]

take_snapshot = take_baseline
