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


def ties_swap():
    def ids_on_two_pages(text):
        c = qdrant()
        for id in (1, 2):
            c.upsert("notes", [PointStruct(id=id, vector=vector(text))])
            c.query_points("notes", vector("tea"))
        return {c.query_points("notes", vector("tea"), limit=1, offset=n).points[0].id for n in (0, 1)}

    assert any(len(ids_on_two_pages(f"tea {n}")) == 1 for n in range(400))
