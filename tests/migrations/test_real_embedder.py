"""A real model gives near-equal sentences near or equal vectors. That must not look like a broken search."""

import numpy as np
import pytest

from memconform_suite.embedding import embed
from tests.migrations.corpus import memories
from tests.migrations.minilm import DIMENSIONS, MOST_TOKENS, minilm
from tests.migrations.routes import Mem0ToLangGraph, Style, causes_of, parity

pytestmark = pytest.mark.needs("sqlite-extensions")

# The model cannot tell the sentences of one list apart: it folds case and accents, knows no emoji, and
# reads only the start of a text. The last two lists are longer than the top ten.
SAME_TO_THE_MODEL = [
    ["Likes the café", "likes the cafe", "LIKES THE CAFÉ", "Likes  the café "],
    [f"Her favourite is {chr(0x1F400 + number)}" for number in range(12)],
    ["We talked. " * (MOST_TOKENS // 3 + 1) + f"The code is {number}" for number in range(12)],
]
NEAR = [
    *(f"Takes {dose} mg of aspirin every morning" for dose in range(70, 85)),
    *("Is allergic to nuts", "Is allergic to nuts.", "Is not allergic to nuts", "Has a nut allergy"),
    *("Ann owes Bob ten euros", "Bob owes Ann ten euros", "Ann owed Bob ten euros"),
]
TEXTS = [*(text for texts in SAME_TO_THE_MODEL for text in texts), *NEAR]


def words_embed(text):
    return embed(text, DIMENSIONS)


@pytest.fixture(scope="module", params=[minilm, words_embed], ids=["the same model", "a change to the model"])
def route(request, tmp_path_factory):
    """One user has all the sentences, so each is a rival of the others."""
    rows = [row | {"text": text, "user_id": "ann"} for row, text in zip(memories(), TEXTS, strict=False)]
    return Mem0ToLangGraph(tmp_path_factory.mktemp("mem0"), rows, request.param)


def test_the_sentences_are_as_close_as_they_are_meant_to_be():
    for first, *others in SAME_TO_THE_MODEL:
        assert all(minilm(other) == minilm(first) for other in others)
    assert 0.95 < np.dot(minilm(NEAR[0]), minilm(NEAR[1])) < 1
    assert np.dot(minilm(NEAR[0]), minilm(NEAR[-1])) < 0.3


@pytest.mark.parametrize("mints_ids", [False, True])
def test_near_equal_sentences_raise_no_alarm(route, mints_ids, tmp_path):
    ran = parity(route, tmp_path, route.memories, Style(embedder=minilm, mints_ids=mints_ids))
    assert (ran.code, causes_of(ran)) == (0, [])
    assert any(line.startswith(f"a search for {len(TEXTS)} rows") for line in ran.json["compared"])


def test_vectors_from_another_embedder_of_the_same_size_fail(route, tmp_path):
    planted = [memory | {"vector": words_embed(memory["text"])} for memory in route.memories]
    ran = parity(route, tmp_path, planted, Style(embedder=minilm))
    assert (ran.code, [code for code, _ in causes_of(ran)]) == (1, ["not-found"])
