"""A Chroma collection, with no adapter.

memconform check examples/stores/chroma_store.py:collection
"""

import chromadb


def collection(workdir):
    client = chromadb.PersistentClient(workdir, chromadb.Settings(anonymized_telemetry=False))
    return client.get_or_create_collection("memories", embedding_function=None)
