"""A vector in six numbers: enough to tell whether it changed, and too few to recover its text."""

import math
from collections.abc import Sequence
from functools import lru_cache
from hashlib import shake_256

import numpy as np
from numpy.typing import NDArray

PROJECTIONS = 4
# Far above what float32 or float16 rounding does to a projection, or to a length as a share of it.
# Two unrelated vectors agree in all four projections about once in 10^12 times.
TOLERANCE = 1e-3

# The dimensions, then the projections of the direction, then the length, which an old snapshot lacks.
Sketch = tuple[float, ...]


def sketch_of(vector: Sequence[float]) -> Sketch:
    """One that is all zeros or not finite has no direction, and so no projections."""
    values = np.asarray(vector, dtype=np.float64).ravel()
    with np.errstate(all="ignore"):
        length = math.sqrt(values @ values)
    if not 0 < length < math.inf:
        return (len(values),)
    return (len(values), *(_directions(len(values)) @ values / length).tolist(), length)


def is_same_vector(one: Sketch, other: Sketch) -> bool:
    """In its direction. Whether its length counts depends on the metric."""
    one, other = one[: PROJECTIONS + 1], other[: PROJECTIONS + 1]
    return len(one) == len(other) and all(abs(a - b) < TOLERANCE for a, b in zip(one, other, strict=True))


def is_rescaled(one: Sketch, other: Sketch) -> bool:
    return len(one) == len(other) > PROJECTIONS + 1 and abs(one[-1] - other[-1]) > TOLERANCE * one[-1]


@lru_cache(maxsize=16)
def _directions(dimensions: int) -> NDArray[np.float64]:
    """Snapshots hold sketches, so these must never change; NumPy's random numbers may."""
    noise = np.frombuffer(shake_256(b"memconform sketch").digest(PROJECTIONS * dimensions), dtype=np.uint8)
    return (noise.reshape(PROJECTIONS, dimensions) - 127.5) / 74  # a variance of 1
