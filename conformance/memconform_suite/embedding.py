"""A deterministic embedder, so that vector stores are checked offline and with no key."""

import math
import re
from functools import lru_cache
from hashlib import shake_256
from itertools import islice

__all__ = ["DIMENSIONS", "embed"]

DIMENSIONS = 64

_WORD = re.compile(r"\w+")
_MAX_WORDS = 256
_WHOLE_TEXT_WEIGHT = 0.5


def embed(text: str, dimensions: int = DIMENSIONS) -> list[float]:
    """A unit vector for any string. Texts that share words lie close, and only equal texts coincide.

    So an exact match is the nearest neighbour by cosine, inner product and Euclidean distance alike.
    """
    if dimensions < 8:
        raise ValueError(f"fewer than 8 dimensions cannot keep texts apart, got {dimensions}")
    words = list(islice(dict.fromkeys(_WORD.findall(text.casefold())), _MAX_WORDS))
    # The whole text gets a direction of its own, which grows with the words so that they never drown it.
    weight = _WHOLE_TEXT_WEIGHT * math.sqrt(len(words) + 1)
    whole = [weight * value for value in _direction(f"text {text}", dimensions)]
    vector = list(map(math.fsum, zip(whole, *(_of_word(word, dimensions) for word in words), strict=True)))
    length = math.sqrt(math.fsum(value * value for value in vector))
    return [value / length for value in vector]


@lru_cache(maxsize=1024)
def _of_word(word: str, dimensions: int) -> list[float]:
    return _direction(f"word {word}", dimensions)


def _direction(seed: str, dimensions: int) -> list[float]:
    return [byte - 127.5 for byte in shake_256(seed.encode("utf-8", "surrogatepass")).digest(dimensions)]
