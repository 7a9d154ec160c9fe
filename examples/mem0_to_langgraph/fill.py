"""Gives the old store 60 made-up memories."""

from itertools import product

from app import USERS, old_store

memory = old_store()
topics = ("chess", "jazz", "sailing", "pottery", "sushi", "opera")
places = ("Lima", "Oslo", "Cairo", "Perth", "Leeds", "Pune", "Quito", "Zürich", "Kyoto", "Accra")
owners = [user for user, count in zip(USERS, (12, 3, 45), strict=True) for _ in range(count)]
for user, (place, topic) in zip(owners, product(places, topics), strict=True):
    memory.add(f"Enjoyed {topic} in {place}", user_id=user, metadata={"topic": topic}, infer=False)
memory.vector_store.client.close()
