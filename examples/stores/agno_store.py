"""Agno's user memories on SQLite.

memconform check examples/stores/agno_store.py:Adapter
"""

import os

os.environ["AGNO_TELEMETRY"] = "false"

from agno.db.schemas import UserMemory
from agno.db.sqlite import SqliteDb

KINDS = ["user", "agent", "team"]


class Adapter:
    traits = {
        "visibility": "tags",
        "kinds": KINDS,
        "ids": "global",
        "fields": [],
        "without": ["flush"],
        "ranked": False,
        "scoped_deletes": False,
        "threads": True,
        "crashes": True,
    }

    def __init__(self, workdir):
        self.db = SqliteDb(db_file=str(workdir / "agno.db"))

    def write(self, records):
        for each in records:
            memory = UserMemory(each["text"], memory_id=each["record_id"], **_ids(each["scope"]))
            self.db.upsert_user_memory(memory)

    def recall(self, scope, cue, limit):
        return list(map(_record, self.db.get_user_memories(**_ids(scope), search_content=cue, limit=limit)))

    def records(self, scope):
        return list(map(_record, self.db.get_user_memories(**_ids(scope))))

    def delete(self, scope, record_ids):
        self.db.delete_user_memories(record_ids)

    def close(self):
        self.db.close()


def _ids(scope):
    return {f"{kind}_id": id for kind, id in scope}


def _record(memory):
    scope = [[kind, id] for kind in KINDS if (id := getattr(memory, f"{kind}_id")) is not None]
    return {"record_id": memory.memory_id, "text": memory.memory, "scope": scope}
