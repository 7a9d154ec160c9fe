"""A vector in a few numbers: enough to tell whether it changed, and too few to recover its text."""

import math
from collections.abc import Sequence
from functools import lru_cache
from hashlib import shake_256

import numpy as np
from numpy.typing import NDArray

PROJECTIONS = 4
# Rounding moves each number by at most half of its format's epsilon, as a share. So it moves a length by no
# more, and a projection by about a fifth of epsilon. Unrelated vectors agree in all four once in 10^12 times.
FLOAT16_EPSILON, FLOAT32_EPSILON = 2.0**-10, 2.0**-23
TOLERANCE = 2 * FLOAT16_EPSILON  # of a projection; within it, a vector is the same or was rounded
FLOAT32_TOLERANCE = 16 * FLOAT32_EPSILON  # a store may scale a vector, and a projection is rounded too

# The dimensions, and the projections of the direction. Then, unless it is from an old snapshot, the length,
# and whether all numbers are float16.
Sketch = tuple[float, ...]


def sketch_of(vector: Sequence[float]) -> Sketch:
    """One that is all zeros or not finite has no direction, and so no projections."""
    values = np.asarray(vector, dtype=np.float64).ravel()
    with np.errstate(all="ignore"):
        length = math.sqrt(values @ values)
        is_half = len(values) and np.float32(values[0]) == np.float16(values[0]) and _are_float16(values)
    if not 0 < length < math.inf:
        return (len(values),)
    return (len(values), *(_directions(len(values)) @ values / length).tolist(), length, int(is_half))


def is_same_vector(one: Sketch, other: Sketch) -> bool:
    """In its direction. Whether its length counts depends on the metric."""
    one, other = one[: PROJECTIONS + 1], other[: PROJECTIONS + 1]
    return len(one) == len(other) and all(abs(a - b) < TOLERANCE for a, b in zip(one, other, strict=True))


def is_rescaled(one: Sketch, other: Sketch) -> bool:
    was, now = (sketch[PROJECTIONS + 1 : PROJECTIONS + 2] for sketch in (one, other))
    return bool(was and now) and abs(was[0] - now[0]) > FLOAT16_EPSILON * was[0]


def is_float16(sketch: Sketch | None) -> bool:
    return any((sketch or ())[PROJECTIONS + 2 :])


def _are_float16(values: NDArray[np.float64]) -> bool:
    """Also where each was printed as the shortest decimal of its float32."""
    return bool((values.astype(np.float16) == values.astype(np.float32)).all())


@lru_cache(maxsize=16)
def _directions(dimensions: int) -> NDArray[np.float64]:
    """Snapshots hold sketches, so these must never change; NumPy's random numbers may."""
    noise = np.frombuffer(shake_256(b"memconform sketch").digest(PROJECTIONS * dimensions), dtype=np.uint8)
    return (noise.reshape(PROJECTIONS, dimensions) - 127.5) / 74  # a variance of 1
