import os

os.environ["AGNO_TELEMETRY"] = "false"

from agno.db.schemas import UserMemory
from agno.db.sqlite import SqliteDb


def taken_id():
    db = SqliteDb(db_file="agno.db")
    for user in ("ann", "bob"):
        db.upsert_user_memory(UserMemory(f"I am {user}", memory_id="1", user_id=user))
    assert db.get_user_memories(user_id="ann")[0].memory == "I am bob"


def search_misses():
    db = SqliteDb(db_file="agno.db")
    db.upsert_user_memory(UserMemory("café", user_id="ann"))
    assert db.get_user_memories(user_id="ann", search_content="café") == []


def topic_missed():
    db = SqliteDb(db_file="agno.db")
    db.upsert_user_memory(UserMemory("tea", user_id="ann", topics=["café"]))
    assert db.get_user_memories(user_id="ann", topics=["café"]) == []


def topic_is_a_pattern():
    db = SqliteDb(db_file="agno.db")
    db.upsert_user_memory(UserMemory("tea", user_id="ann", topics=["AxB"]))
    assert db.get_user_memories(user_id="ann", topics=["a_b"])
