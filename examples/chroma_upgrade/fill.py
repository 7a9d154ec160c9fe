"""Gives the store 60 made-up memories."""

from itertools import product

from app import Embedder, client

# By default Chroma writes its index to disk after 1,000 rows. This makes a small store act as a large one.
settings = {"hnsw:batch_size": 10, "hnsw:sync_threshold": 10}
collection = client().create_collection("memories", metadata=settings, embedding_function=Embedder())
topics = ("chess", "jazz", "sailing", "pottery", "sushi", "opera")
places = ("Lima", "Oslo", "Cairo", "Perth", "Leeds", "Pune", "Quito", "Zürich", "Kyoto", "Accra")
for number, (place, topic) in enumerate(product(places, topics)):
    metadata = {"user_id": ("ann", "bob", "carla", "dev")[number % 4], "topic": topic}
    collection.add(f"m{number}", documents=f"Enjoyed {topic} in {place}", metadatas=metadata)
