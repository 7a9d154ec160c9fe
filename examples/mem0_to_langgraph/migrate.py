"""Copies each user's memories from mem0 to LangGraph. It has two faults, which the tutorial finds."""

from app import USERS, new_store, old_store

old = old_store()
with new_store() as new:
    new.setup()
    for user in USERS:
        for row in old.get_all(filters={"user_id": user})["results"]:
            value = {"text": row["memory"], "role": row["role"], "created_at": row["created_at"]}
            new.put(("memories", user.lower()), row["id"], value | row["metadata"])
old.vector_store.client.close()
