"""A search must find a row by more than its whole text, and a hit must hold nothing of other owners."""

from functools import cache
from random import Random

import numpy as np
import pytest

from memconform_suite.embedding import embed
from tests.support import real_stores
from tests.support.rows import run, saved

WORDS = [f"word{n}" for n in range(60)]
ROWS = [
    {"id": f"m{n}", "text": " ".join(Random(n).sample(WORDS, 5)), "user_id": f"u{n % 3}"} for n in range(24)
]


def at_random(text, seed=""):
    vector = np.random.default_rng(Random(seed + text).getrandbits(32)).normal(size=16)
    return (vector / np.linalg.norm(vector)).tolist()


def otherwise_at_random(text):
    return at_random(text, "other")


def by_other_words(text):
    return embed(text, 48)


class Store:
    def __init__(self, embedder=embed, rows=ROWS, hit=dict):
        self._embed, self._rows, self._hit = cache(embedder), rows, hit

    def rows(self):
        return [row | {"vector": self._embed(row["text"])} for row in self._rows]

    def search(self, scope, cue, limit):
        own = [row for row in self._rows if row["user_id"] == scope["user_id"]]
        own.sort(key=lambda row: -np.dot(self._embed(cue), self._embed(row["text"])))
        return list(map(self._hit, own[:limit]))


@pytest.mark.parametrize(
    "rows",
    [ROWS, ROWS[:6], [row | {"text": row["text"].replace(" ", "")} for row in ROWS]],
    ids=["sentences", "two rows each", "no spaces"],
)
def test_a_random_embedder_never_passes(parity, rows):
    assert parity(Store(rows=rows), Store(by_other_words, rows)).verdict == "passed"
    ran = parity(Store(rows=rows), Store(at_random, rows))
    assert ran.verdict != "passed" and "search.parts" in ran.err and "word1" not in ran.out + ran.err


def test_a_random_embedder_fails_against_a_live_store(app):
    app.old, app.new = Store, lambda: Store(at_random)
    assert run("parity", "app:old", "--after", "app:new").code == 1
    ran = run("parity", "app:old", "--after", "app:new", "--after-ignore", "search.parts")
    assert ran.code == 0 and "searches by a part of a text: you ignored them" in ran.out


@pytest.mark.parametrize(("embedder", "code"), [(embed, 0), (at_random, 2)])
def test_after_a_dump_a_random_embedder_is_a_question(app, tmp_path, embedder, code):
    app.new = lambda: Store(embedder)
    assert run("parity", saved(tmp_path / "a.jsonl", ROWS), "--after", "app:new").code == code


def test_a_toy_embedder_on_both_sides_does_not_fail(parity):
    assert parity(Store(at_random), Store(at_random)).verdict == "passed"
    assert parity(Store(at_random), Store(otherwise_at_random)).flags == ["--after-ignore", "search.parts"]


def adding(**fields):
    return Store(hit=lambda row: row | fields)


@pytest.mark.parametrize(
    "added",
    [ROWS[1]["text"], [{"near": ROWS[1]["text"]}], {ROWS[1]["text"]: 0.9}],
    ids=["text", "list", "key"],
)
def test_another_owners_text_in_an_added_field_is_a_leak(parity, added):
    ran = parity(Store(), adding(context=added))
    assert [leak["record_id"] for leak in ran.json["widened"]] == ["m1"]
    assert ROWS[1]["text"] not in ran.out + ran.err
    assert parity(adding(context=added), adding(context=added)).verdict == "passed"


def test_any_other_added_text_is_a_question_unless_it_is_the_rows_own(parity):
    new = adding(context=f"See also: {ROWS[1]['text']}")
    for old in Store(), adding(context="See also: nothing"):
        assert parity(old, new).flags == ["--after-ignore", "context"]
    ran = parity(Store(), new, "--after-ignore", "context")
    assert ran.verdict == "passed" and "`context` in hits" in ran.not_compared
    assert parity(Store(), Store(hit=lambda row: row | {"start": row["text"][:9]})).verdict == "passed"


def test_hits_that_lost_their_text_are_a_question(parity):
    def bare():
        return Store(hit=lambda row: {"id": row["id"]})

    assert parity(Store(), bare()).flags == ["--after-ignore", "search.text"]
    assert parity(Store(), bare(), "--after-ignore", "search.text").verdict == "passed"
    assert parity(bare(), bare()).verdict == "passed"


def test_a_few_old_vectors_among_new_ones_are_a_question(parity):
    def all_but_one(text):
        return embed(text) if text == ROWS[0]["text"] else embed(f"{text} again")

    assert parity(Store(), Store(all_but_one)).flags == ["--after-ignore", "vector.kept"]


def test_near_equal_texts_share_a_vector_only_if_the_embedder_says_so(parity):
    twins = [{"id": f"t{dose}", "text": f"Takes {dose} mg a day", "user_id": f"v{dose}"} for dose in (5, 50)]

    def blind(text):
        return by_other_words(text.replace(" 50 ", " 5 "))

    class Scoring(Store):
        def search(self, scope, cue, limit):
            hits = super().search(scope, cue, limit)
            return [
                hit | {"score": float(np.dot(self._embed(cue), self._embed(hit["text"])))} for hit in hits
            ]

    class Miscopied(Scoring):
        def rows(self):
            return [row | {"vector": blind(row["text"])} for row in self._rows]

    old = Scoring(rows=ROWS + twins)
    assert parity(old, Scoring(blind, ROWS + twins)).verdict == "passed"
    assert parity(old, Miscopied(by_other_words, ROWS + twins)).flags == ["--after-ignore", "vector.shared"]


def test_tiny_scores_do_not_tie(parity):
    def scored(order):
        store = Store()
        search = store.search
        store.search = lambda *asked: [
            hit | {"score": 1e-7 / (at + 1)} for at, hit in enumerate(order(search(*asked)))
        ]
        return store

    assert parity(scored(list), scored(lambda hits: hits[:1] + hits[:0:-1])).verdict == "failed"


def test_a_collection_that_lost_its_embedding_function_is_a_question(parity, tmp_path):
    import chromadb

    class Embedder(chromadb.EmbeddingFunction):
        def __init__(self):
            pass

        def __call__(self, input):
            return list(map(embed, input))

    rows = real_stores.memories(9)
    with (
        real_stores.chroma_client(tmp_path / "a", rows) as a,
        real_stores.chroma_client(tmp_path / "b", rows) as b,
    ):
        old = a.get_collection("memories", embedding_function=Embedder())
        for function, flags in (None, ["--after-ignore", "embedder"]), (Embedder(), []):
            assert parity(old, b.get_collection("memories", embedding_function=function)).flags == flags
        assert parity(old, b).verdict == "passed"  # a client does not show what the application gives it
