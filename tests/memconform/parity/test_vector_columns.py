"""Vectors that left their column, or that have two forms in it."""

import json

import pytest

from tests.memconform.parity.test_vector_values import flags_of, with_vectors


def moved(row):
    return row | {"embedding": None, "vector": row["embedding"]}


def as_text(row):
    return row | {"embedding": json.dumps(row["embedding"])}


@pytest.mark.parametrize(("change", "rows"), [(moved, 1), (moved, 12), (as_text, 1)])
def test_vectors_that_the_application_may_not_read_are_a_question(compared, change, rows):
    before = with_vectors()
    ran = compared(before, [*map(change, before[:rows]), *before[rows:]])
    assert flags_of(ran) == ["--after-ignore", "vector.columns"]


def test_a_whole_column_may_get_another_name_or_form(compared):
    for after in with_vectors(name="vector"), list(map(as_text, with_vectors())):
        assert compared(with_vectors(), after).code == 0
