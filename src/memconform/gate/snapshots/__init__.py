"""Snapshots of what admission and the audit make of a corpus."""

from memconform.gate.snapshots.asking import SnapshotFailed
from memconform.gate.snapshots.corpus import Comparison, compare_corpus, record_corpus, take_snapshot
from memconform.gate.snapshots.differences import Difference
from memconform.gate.snapshots.layout import corpus_files

__all__ = [
    "Comparison",
    "Difference",
    "SnapshotFailed",
    "compare_corpus",
    "corpus_files",
    "record_corpus",
    "take_snapshot",
]
