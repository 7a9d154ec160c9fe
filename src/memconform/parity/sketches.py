"""A vector in five numbers: enough to tell whether it changed, and too few to recover its text."""

import math
from collections.abc import Sequence
from functools import lru_cache
from hashlib import shake_256

import numpy as np
from numpy.typing import NDArray

PROJECTIONS = 4
# Far above what float32 or float16 rounding does to a projection. Two unrelated vectors agree in all four
# about once in 10^12 times.
TOLERANCE = 1e-3

# The dimensions, then the projections of the direction. Length is left out, since stores normalise.
Sketch = tuple[float, ...]


def sketch_of(vector: Sequence[float]) -> Sketch:
    """One that is all zeros or not finite has no direction, and so no projections."""
    values = np.asarray(vector, dtype=np.float64).ravel()
    with np.errstate(all="ignore"):
        length = math.sqrt(values @ values)
    if not 0 < length < math.inf:
        return (len(values),)
    return (len(values), *(_directions(len(values)) @ values / length).tolist())


def is_same_vector(one: Sketch, other: Sketch) -> bool:
    return len(one) == len(other) and all(abs(a - b) < TOLERANCE for a, b in zip(one, other, strict=True))


@lru_cache(maxsize=16)
def _directions(dimensions: int) -> NDArray[np.float64]:
    """Snapshots hold sketches, so these must never change; NumPy's random numbers may."""
    noise = np.frombuffer(shake_256(b"memconform sketch").digest(PROJECTIONS * dimensions), dtype=np.uint8)
    return (noise.reshape(PROJECTIONS, dimensions) - 127.5) / 74  # a variance of 1
