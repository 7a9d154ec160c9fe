"""Streaming readers of memory rows: dumps, exports and the live legacy tables."""

from memconform.rows.mapping import RowMapping
from memconform.rows.reader import RowReader

__all__ = ["RowMapping", "RowReader"]
