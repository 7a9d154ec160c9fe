"""Streaming readers of memory rows: dumps, exports and the live legacy tables."""

from memconform.rows.mapping import RowMapping
from memconform.rows.reader import RowReader
from memconform.rows.row import FORMATS, Row

__all__ = ["FORMATS", "Row", "RowMapping", "RowReader"]
