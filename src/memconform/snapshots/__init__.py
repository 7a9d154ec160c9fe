"""Snapshots of what admission and the audit make of a corpus."""

from memconform.snapshots.asking import SnapshotFailed
from memconform.snapshots.corpus import Comparison, compare_corpus, record_corpus, take_snapshot
from memconform.snapshots.differences import Difference
from memconform.snapshots.layout import corpus_files

__all__ = [
    "Comparison",
    "Difference",
    "SnapshotFailed",
    "compare_corpus",
    "corpus_files",
    "record_corpus",
    "take_snapshot",
]
