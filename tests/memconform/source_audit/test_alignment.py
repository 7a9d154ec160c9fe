"""Alignments are as long as the textbook table says, whichever method finds them."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memconform.source_audit.deciding import subsequence
from memconform.source_audit.deciding.alignment import align
from memconform.source_audit.deciding.subsequence import (
    by_bits,
    by_matches,
    by_omissions,
    longest_common,
    places_of,
)
from memconform.source_audit.reading.digests import ABSENT

MANY = settings(max_examples=max(200, settings.default.max_examples))

sequences = st.lists(st.sampled_from([(1,), (2,), (3,), (4,), (1, 2), (3, 5)]), max_size=14)
items = st.lists(st.tuples(st.sampled_from([ABSENT, 1, 2]), st.sampled_from([7, 8, 9])), max_size=8)

METHODS = {
    "chosen": longest_common,
    "omissions": lambda left, right: by_omissions(left, places_of(right), len(left)),
    "matches": lambda left, right: by_matches(left, places_of(right)),
    "bits": lambda left, right: by_bits(left, places_of(right), len(right)),
}


def most(left, right, match):
    above = [0] * (len(right) + 1)
    for one in left:
        row = [0]
        for at, other in enumerate(right):
            row.append(max(row[at], above[at + 1], above[at] + match(one, other)))
        above = row
    return above[-1]


def share_a_key(one, other):
    return not set(one).isdisjoint(other)


def aligns(row, entry):
    return row[1] == entry[1] if row[0] == ABSENT else row[0] == entry[0]


def aligns_faithfully(row, entry):
    return aligns(row, entry) and row[1] == entry[1]


def assert_longest(pairs, left, right):
    assert all(share_a_key(left[i], right[j]) for i, j in pairs)
    assert all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(pairs))
    assert len(pairs) == most(left, right, share_a_key)


@pytest.mark.parametrize("method", METHODS)
@MANY
@given(sequences, sequences)
def test_each_method_finds_a_longest_common_subsequence(method, left, right):
    assert_longest(METHODS[method](left, right), left, right)


def test_heavily_repeated_and_reordered_input_is_still_exact():
    left, right = [(1,)] * 60 + [(2,)] * 50, [(2,)] * 70 + [(1,)] * 45
    assert by_omissions(left, places_of(right), 16) is None
    assert_longest(longest_common(left, right), left, right)


@pytest.mark.parametrize(
    ("left", "right", "length"),
    [
        ([(1,)] * 3000, [(1,)] * 2000, 2000),
        ([(1,), (2,)] * 1000 + [(2,), (1,)] * 500, [(1,), (2,)] * 1500, 2999),
        ([(n,) for n in range(3000)], [(n,) for n in reversed(range(3000))], 1),
        ([(1,), (9,)] * 1500, [(1,), (8,)] * 1500, 1500),
    ],
    ids=["one text", "few misplaced", "reversed", "many foreign"],
)
def test_repeats_or_reordering_alone_never_reach_the_quadratic_method(left, right, length, monkeypatch):
    monkeypatch.delattr(subsequence, "by_bits")
    assert len(longest_common(left, right)) == length


@MANY
@given(items, items, st.data())
def test_alignment_is_maximal_and_accuses_only_when_it_must(rows, entries, data):
    uuids, texts = [uuid for uuid, _ in entries], [text for _, text in entries]
    alignment = align(rows, uuids, texts, newest_of=data.draw(st.none() | st.integers(0, len(entries))))
    length = most(rows, entries, aligns)
    assert len(alignment.entries) == length
    assert list(alignment.entries) == sorted(set(alignment.entries))
    assert most(rows, [entries[at] for at in alignment.entries], aligns) == length
    assert bool(alignment.diverged) == (most(rows, entries, aligns_faithfully) < length)
