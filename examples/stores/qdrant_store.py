"""A local Qdrant, with no adapter.

memconform check examples/stores/qdrant_store.py:client
"""

from qdrant_client import QdrantClient, models


def client(workdir):
    qdrant = QdrantClient(path=str(workdir))
    if not qdrant.collection_exists("memories"):
        qdrant.create_collection("memories", models.VectorParams(size=64, distance=models.Distance.COSINE))
    return qdrant
