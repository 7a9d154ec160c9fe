"""An exact search of a side's stored vectors, in bounded memory."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memconform.parity.side import Side
from memconform.parity.workspace import Numbers

Matrix = NDArray[np.float64]

METRICS = ("cosine", "l2", "dot")
_BLOCK_ROWS = 1024
# Nearer than this share of the vectors' size, two distances tie. A store sums in float32, and an embedder
# that runs in batches gives one text slightly different vectors.
_TIE = 2.0**-13


class ExactSearch:
    """Rows are given by their number. A distance is lower for a nearer row, and may be negative."""

    def __init__(self, side: Side, metric: str) -> None:
        self._side, self.metric = side, metric

    def distances(self, row: int, others: Sequence[int]) -> Matrix:
        if not others:
            return np.empty(0)
        distances: Matrix = self._between(self._vectors([row]), self._vectors(others))[0]
        return distances

    def nearest(self, rows: Sequence[int], among: Numbers, most: int) -> Matrix:
        """For each of `rows`, the `most` lowest distances in order."""
        queries, best = self._vectors(rows), np.empty((len(rows), 0))
        for start in range(0, len(among), _BLOCK_ROWS):
            block = self._between(queries, self._vectors(among[start : start + _BLOCK_ROWS]))
            best = np.sort(np.hstack([best, block]))[:, :most]
        return best

    def tolerance(self, row: int) -> float:
        return _TIE if self.metric == "cosine" else _TIE * float(np.square(self._vectors([row])).sum())

    def _vectors(self, rows: Sequence[int] | Numbers) -> Matrix:
        return np.array([self._side[int(row)].vector for row in rows], np.float64)

    def _between(self, queries: Matrix, rows: Matrix) -> Matrix:
        products = queries @ rows.T
        of_queries, of_rows = np.square(queries).sum(1)[:, None], np.square(rows).sum(1)
        if self.metric == "dot":
            return -products
        distances: Matrix = (
            of_queries + of_rows - 2 * products
            if self.metric == "l2"
            else -products / np.sqrt(of_queries * of_rows)
        )
        return distances
