"""An application's Chroma collection. A small embedder stands in for a model, so that it runs offline."""

import chromadb

from memconform_suite.embedding import embed


class Embedder(chromadb.EmbeddingFunction):
    def __init__(self):
        pass

    def __call__(self, input):
        return [embed(text) for text in input]


def client():
    return chromadb.PersistentClient("chroma", chromadb.Settings(anonymized_telemetry=False))


def store():
    return client().get_collection("memories", embedding_function=Embedder())
