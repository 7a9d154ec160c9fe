"""A longest common subsequence of two sequences whose items match when they share a key.

No one method is fast on every input, so there are three, each exact. The first takes time in proportion
to the items that either side leaves out, however much they repeat; the second, to the pairs that match.
Only input that repeats heavily and is also heavily reordered reaches the third, which is quadratic but
compares a machine word of items at a time.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Sequence
from math import isqrt
from typing import TypeAlias

Keys: TypeAlias = tuple[Hashable, ...]
Pairs: TypeAlias = list[tuple[int, int]]
_Chain: TypeAlias = "tuple[int, int, _Chain] | None"  # a pair, and the pairs before it

_FEW_LEFT_OUT = 16
_FEW_MATCHES_PER_ITEM = 16


def longest_common(left: Sequence[Keys], right: Iterable[Keys]) -> Pairs:
    """As many pairs of indexes as can be had, ascending on both sides."""
    right_kept = _matchable(right, left)
    left_kept = _matchable(left, right_kept.values())
    left_at, right_at = list(left_kept), list(right_kept)
    pairs = _longest(list(left_kept.values()), list(right_kept.values()))
    return [(left_at[i], right_at[j]) for i, j in pairs]


def _matchable(items: Iterable[Keys], others: Iterable[Keys]) -> dict[int, Keys]:
    offered = {key for keys in others for key in keys}
    return {at: keys for at, keys in enumerate(items) if not offered.isdisjoint(keys)}


def _longest(left: list[Keys], right: list[Keys]) -> Pairs:
    if len(left) > len(right):
        return [(i, j) for j, i in _longest(right, left)]
    places = places_of(right)
    matches = sum(len(places.get(key, ())) for keys in left for key in keys)
    if matches <= _FEW_MATCHES_PER_ITEM * len(right):
        return by_matches(left, places)
    pairs = by_omissions(left, places, _FEW_LEFT_OUT)
    return by_bits(left, places, len(right)) if pairs is None else pairs


def places_of(items: Sequence[Keys]) -> dict[Hashable, list[int]]:
    places: dict[Hashable, list[int]] = {}
    for at, keys in enumerate(items):
        for key in keys:
            places.setdefault(key, []).append(at)
    return places


def by_omissions(left: Sequence[Keys], places: dict[Hashable, list[int]], most: int) -> Pairs | None:
    """Nakatsu's method: try leaving out none of `left`, then one, and so on up to `most`."""
    fewer: list[_Chain] = []  # the last round's chains, by length; each ends as early as it can
    for omitted in range(min(most, len(left)) + 1):
        chains: list[_Chain] = [None]
        for i in range(omitted, len(left)):
            last = chains[-1]
            j = _next_match(left[i], places, last[1] + 1 if last else 0)
            without = fewer[len(chains)] if len(chains) < len(fewer) else None
            if without and (j is None or without[1] <= j):
                chains.append(without)
            elif j is None:
                break
            else:
                chains.append((i, j, last))
        else:
            return _unchained(chains[-1])
        fewer = chains
    return None


def _next_match(keys: Keys, places: dict[Hashable, list[int]], start: int) -> int | None:
    found = (places.get(key, []) for key in keys)
    return min((at[bisect_left(at, start)] for at in found if at and at[-1] >= start), default=None)


def by_matches(left: Sequence[Keys], places: dict[Hashable, list[int]]) -> Pairs:
    """Hunt and Szymanski's method: for each length, keep the chain that ends earliest."""
    ends: list[int] = []
    chains: list[_Chain] = [None]
    for i, keys in enumerate(left):
        for j in sorted((j for key in keys for j in places.get(key, ())), reverse=True):
            length = bisect_left(ends, j)
            if length == len(ends) or j < ends[length]:
                ends[length : length + 1] = [j]
                chains[length + 1 : length + 2] = [(i, j, chains[length])]
    return _unchained(chains[-1])


def _unchained(chain: _Chain) -> Pairs:
    pairs = []
    while chain:
        i, j, chain = chain
        pairs.append((i, j))
    return pairs[::-1]


def by_bits(left: Sequence[Keys], places: dict[Hashable, list[int]], width: int) -> Pairs:
    """The usual table, a row to an integer: bit j is 0 where item j makes the subsequence longer.

    Only every `stride`-th row is kept, and the others are computed again on the way back.
    """
    everything, stride = (1 << width) - 1, isqrt(len(left)) + 1
    frequent = {key: _mask(at, width) for key, at in places.items() if len(at) > stride}

    def rows_from(row: int, start: int, stop: int) -> list[int]:
        rows = [row]
        for keys in left[start:stop]:
            mask = 0
            for key in keys:
                mask |= frequent.get(key) or _mask(places.get(key, []), width)
            matched = row & mask
            row = ((row + matched) | (row - matched)) & everything
            rows.append(row)
        return rows

    starts = range(0, len(left), stride)
    kept = [everything]
    for start in starts:
        kept.append(rows_from(kept[-1], start, start + stride)[-1])
    pairs, limit = [], width
    for start in reversed(starts):
        rows = rows_from(kept[start // stride], start, start + stride)
        for offset in reversed(range(len(rows) - 1)):
            window = (1 << limit) - 1
            gains, gains_without = ~rows[offset + 1] & window, ~rows[offset] & window
            if gains.bit_count() > gains_without.bit_count():
                limit = gains.bit_length() - 1
                pairs.append((start + offset, limit))
    return pairs[::-1]


def _mask(places: list[int], width: int) -> int:
    bits = bytearray(width // 8 + 1)
    for at in places:
        bits[at // 8] |= 1 << at % 8
    return int.from_bytes(bits, "little")
