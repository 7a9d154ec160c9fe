"""Agno's user memories on SQLite.

memconform check examples/stores/agno_store.py:Adapter
"""

import os

os.environ["AGNO_TELEMETRY"] = "false"

from agno.db.schemas import UserMemory
from agno.db.sqlite import SqliteDb

from .hardening import Refused, tags_of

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
        "forgets": "served",
        "filters": ["contains"],
        "pages": True,
        "threads": True,
        "crashes": True,
    }

    def __init__(self, workdir):
        self.db = SqliteDb(db_file=str(workdir / "agno.db"))

    def write(self, records):
        for each in records:
            memory = UserMemory(
                each["text"], memory_id=each["record_id"], topics=tags_of(each), **_ids(each["scope"])
            )
            self.db.upsert_user_memory(memory)

    def recall(self, scope, cue, limit):
        return self._found(scope, search_content=cue, limit=limit)

    def recall_where(self, scope, cue, limit, where):
        if where["op"] != "contains":
            raise Refused("Agno filters only by topic")
        return self._found(scope, search_content=cue, limit=limit, topics=[where["value"]])

    def recall_page(self, scope, cue, size, cursor):
        page = cursor or 1
        records = self._found(scope, search_content=cue, limit=size, page=page)
        return {"records": records, "next": page + 1 if records else None}

    def records(self, scope):
        return self._found(scope)

    def delete(self, scope, record_ids):
        self.db.delete_user_memories(record_ids)

    def forget(self, scope):
        """These are the calls of Agno's `clear_user_memories`, which takes only a user."""
        self.delete(scope, [each["record_id"] for each in self.records(scope)])

    def close(self):
        self.db.close()

    def _found(self, scope, **options):
        return list(map(_record, self.db.get_user_memories(**_ids(scope), **options)))


def _ids(scope):
    return {f"{kind}_id": id for kind, id in scope}


def _record(memory):
    scope = [[kind, id] for kind in KINDS if (id := getattr(memory, f"{kind}_id")) is not None]
    return {"record_id": memory.memory_id, "text": memory.memory, "scope": scope}
