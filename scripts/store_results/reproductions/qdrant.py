from qdrant_client import QdrantClient
from qdrant_client.models import FieldCondition, Filter, PointStruct, Range, VectorParams

from scripts.store_results.reproductions import vector


def qdrant():
    client = QdrantClient(":memory:")
    client.create_collection("notes", VectorParams(size=16, distance="Cosine"))
    return client


def large_integer_rounded():
    c = qdrant()
    c.upsert("notes", [PointStruct(id=1, vector=vector("tea"), payload={"order": 2**53})])
    below = FieldCondition(key="order", range=Range(lt=2**53 + 1))
    assert c.count("notes", Filter(must=[below])).count == 0
