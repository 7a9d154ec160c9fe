"""A vector agrees only as far as its number format explains, and one without a source is a question."""

import numpy as np
import pytest

from memconform_suite.embedding import embed

ROWS = [{"id": f"m{n}", "text": f"fact{n} on topic{n % 4}", "user_id": f"u{n % 3}"} for n in range(12)]


def with_vectors(change=np.asarray, name="embedding"):
    return [row | {name: change(np.array(embed(row["text"]))).tolist()} for row in ROWS]


def flags_of(ran):
    return [word for question in ran.json["questions"] for word in question["flags"]]


@pytest.mark.parametrize("number", [np.float32, np.float16])
def test_a_narrower_number_format_is_the_same_vector(compared, number):
    narrow = with_vectors(lambda vector: vector.astype(number))
    assert compared(with_vectors(), narrow).code == compared(narrow, with_vectors()).code == 0


@pytest.mark.parametrize("rows", [1, len(ROWS)])
def test_any_other_small_change_is_a_question(compared, rows):
    after = with_vectors(lambda vector: vector.round(4))[:rows] + with_vectors()[rows:]
    assert flags_of(compared(with_vectors(), after)) == ["--after-ignore", "vector.rounding"]
    assert compared(with_vectors(), after, "--after-ignore", "vector.rounding").code == 0


def test_vectors_that_nothing_ties_to_their_texts_are_a_question(compared):
    assert flags_of(compared(ROWS, with_vectors())) == ["--after-ignore", "vector.values"]
    assert compared(ROWS, with_vectors(), "--after-ignore", "vector.values").code == 0
    assert compared(ROWS, [row | {"embedding": None} for row in ROWS]).code == 0
