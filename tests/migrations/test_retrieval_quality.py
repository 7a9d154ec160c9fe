"""With a real model, a wrong metric and an index that starves a user fail, and a right index passes."""

import json
import sys
import types
import uuid

import chromadb
import faiss
import numpy as np
import pytest

from tests.migrations.minilm import DIMENSIONS, minilm, pooled
from tests.support.rows import run

FACTS = {
    "Where do I live?": "Moved to a small flat in the north of Lisbon last spring, close to the river",
    "What is my job?": "Works night shifts as a nurse on the children's ward of the city hospital",
    "What should I not eat?": "Has a severe allergy to peanuts, and carries an injector to every restaurant",
    "Which instrument do I play?": "Has been taking cello lessons on Tuesday evenings for about three years",
    "What pet do I have?": "Adopted an old grey cat called Miso from the shelter down the road",
    "How do I get to work?": "Commutes by bicycle every morning, and takes the tram only when it rains",
    "Which language am I learning?": "Studies Finnish with an app for twenty minutes before going to bed",
    "What medicine do I take?": "Was prescribed tablets for high blood pressure, one with breakfast each day",
    "Where am I going on holiday?": "Has booked a two week trip to Japan in October with an old friend",
    "What sport do I do?": "Trains with a rowing club on Saturdays, and hopes to race in the summer",
    "What do I drink in the morning?": "Starts each day with a double espresso, without any milk or sugar",
    "What am I reading?": "Is halfway through a long novel about a family of lighthouse keepers",
    "What am I saving for?": "Puts aside some money each month for the deposit on a house with a garden",
    "When is my birthday?": "Was born on the ninth of March, and dislikes surprise parties very much",
    "Do I have siblings?": "Has two younger brothers and a sister who lives abroad with her children",
    "What car do I drive?": "Bought a used blue Toyota hatchback that needs new tyres before winter",
}
NOTES = ["Likes pizza", "Vegan", "Hates jazz", "Is tall", "Likes dogs", "Sleeps late", "Likes tea", "Single"]
TEXTS = [*FACTS.values(), *NOTES]
ROWS = [
    {"id": f"{user}{number}", "text": text, "user_id": user}
    for user in ("ann", "bob")
    for number, text in enumerate(TEXTS)
]


def next_model(text):
    """Other vectors of the same quality, which the model leaves at any length."""
    return pooled(text)[::-1].copy()


class Embedder(chromadb.EmbeddingFunction):
    def __init__(self, embed):
        self._embed = embed

    def __call__(self, input):
        return list(map(self._embed, input))


def chroma(embed, metric):
    client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection(
        str(uuid.uuid4()), metadata={"hnsw:space": metric}, embedding_function=Embedder(embed)
    )
    ids, texts, users = zip(*(row.values() for row in ROWS), strict=True)
    collection.add(list(ids), documents=list(texts), metadatas=[{"user_id": user} for user in users])
    return collection


class Hnsw:
    """One graph for all users. The filter applies to the rows that a walk of `candidates` steps meets."""

    def __init__(self, rows, candidates):
        self._rows, self._candidates = rows, candidates
        self._index = faiss.IndexHNSWFlat(DIMENSIONS, 16)
        for row in rows:  # one by one, so that the graph is the same in each run
            self._index.add(np.float32([minilm(row["text"])]))

    def rows(self):
        return [row | {"vector": minilm(row["text"])} for row in self._rows]

    def search(self, scope, cue, limit):
        walk = faiss.SearchParametersHNSW(efSearch=self._candidates)
        _, [near] = self._index.search(np.float32([minilm(cue)]), self._candidates, params=walk)
        return [self._rows[n] for n in near if n >= 0 and scope.items() <= self._rows[n].items()][:limit]


@pytest.fixture
def parity(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "app", app := types.ModuleType("app"))
    lines = (
        {"cue": cue, "scope": {"user": "ann"}, "expect": [f"ann{number}"]} for number, cue in enumerate(FACTS)
    )
    (tmp_path / "cues.jsonl").write_text("\n".join(map(json.dumps, lines)))

    def parity(old, new, *options):
        app.old, app.new = lambda: old, lambda: new
        return run("parity", "app:old", "--after", "app:new", "--json", "-", *options)

    return parity


@pytest.mark.parametrize(("metric", "code"), [("cosine", 0), ("ip", 1)])
def test_questions_tell_a_wrong_metric_from_the_right_one(parity, metric, code):
    ran = parity(chroma(minilm, "cosine"), chroma(next_model, metric), "--cues", "cues.jsonl")
    assert ran.code == code and ran.json["recall"]["recall"] == 1
    assert [each.partition(":")[0] for each in ran.json["objections"]] == [
        "fewer questions find their answer"
    ] * code


@pytest.mark.parametrize(("candidates", "code"), [(100, 0), (12, 1)])
def test_recall_tells_an_index_that_starves_a_user_from_a_right_one(parity, candidates, code):
    others = [{"id": f"cy{n}", "text": text, "user_id": "cy"} for n, text in enumerate(TEXTS[::4])]
    rows = ROWS[: len(TEXTS)] + others
    listing = types.SimpleNamespace(rows=Hnsw(rows, 0).rows)  # nothing shows what the store before found
    ran = parity(listing, Hnsw(rows, candidates))
    assert ran.code == code
    assert {cause["cause"] for cause in ran.json["causes"]} == ({"low-recall"} if code else set())
    assert {each["before"][0][1] for each in ran.json["lost"]} == ({"cy"} if code else set())
