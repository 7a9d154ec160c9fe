"""A field is the vector if the other side has its numbers as one, whatever its name."""

import numpy as np
import pytest

from tests.memconform.parity.test_vector_values import ROWS, with_vectors


@pytest.mark.parametrize("name", ["values", "fact_embedding", "向量"])
def test_a_field_with_the_numbers_of_the_vectors_is_the_vector(compared, name):
    plain, known = with_vectors(name=name), with_vectors(np.float32)
    assert compared(plain, known).code == compared(known, plain).code == 0
    known[0]["embedding"], known[1]["embedding"] = known[1]["embedding"], known[0]["embedding"]
    assert compared(plain, known).causes == {"vectors-swapped"}


def test_a_dump_names_its_vectors_as_a_table_does(compared):
    before, after = (with_vectors(number, "fact_embedding") for number in (np.float64, np.float16))
    assert compared(before, after).code == 0


def test_other_lists_of_numbers_stay_data(compared):
    hours = with_vectors(np.square, "hours")
    assert compared(hours, with_vectors()).causes == {"dropped"}
    assert compared(hours, with_vectors(lambda vector: vector**2 * 1.0001, "hours")).code == 1
    assert compared(hours, ROWS).causes == {"dropped"}
