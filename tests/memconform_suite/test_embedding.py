import math
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform_suite.embedding import DIMENSIONS, embed
from memconform_suite.generators.records import TEXT, partial_matches, prose
from memconform_suite.generators.text import NEARLY_EQUAL


def similarity(one, other):
    return sum(a * b for a, b in zip(embed(one), embed(other), strict=True))


@given(st.text(st.characters() | st.sampled_from("\x00\ud83d")))
def test_any_string_gets_a_unit_vector(text):
    assert len(embed(text)) == DIMENSIONS
    assert math.hypot(*embed(text)) == pytest.approx(1)


def test_unequal_texts_are_too_far_apart_for_rounding_to_matter():
    pairs = [*NEARLY_EQUAL, ("!", "?"), ("a b", "b a"), (prose(9000, "first"), prose(9000, "other"))]
    assert max(similarity(*pair) for pair in pairs) < 0.95


def test_shared_words_bring_texts_close():
    assert similarity(TEXT, next(partial_matches(TEXT))) > 0.5 > similarity(TEXT, "quite unrelated words")


def test_another_process_gets_the_same_vector():
    code = f"from memconform_suite.embedding import embed; print(embed({TEXT!r}, 8))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert printed.decode().strip() == str(embed(TEXT, 8))


def test_too_few_dimensions_are_refused():
    with pytest.raises(ValueError, match="fewer than 8"):
        embed(TEXT, 2)
