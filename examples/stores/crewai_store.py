"""CrewAI's default storage, on LanceDB. The scope is a path, such as /tenant/acme/user/ann.

memconform check examples/stores/crewai_store.py:Adapter
"""

import os
from urllib.parse import quote, unquote

os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false", OTEL_SDK_DISABLED="true")

from crewai.memory.storage.lancedb_storage import LanceDBStorage
from crewai.memory.types import MemoryRecord

from memconform_suite.embedding import DIMENSIONS, embed

from .hardening import Refused, refusing, tags_of


class Adapter:
    traits = {
        "visibility": "descendants",
        "ids": "global",
        "fields": [],
        "without": ["flush"],
        "rewrites": False,
        "scoped_deletes": False,
        "metadata": True,
        "forgets": "served",
        "filters": ["eq", "contains"],
        "threads": True,
        "crashes": True,
    }

    def __init__(self, workdir):
        self.storage = LanceDBStorage(workdir, vector_dim=DIMENSIONS)

    def write(self, records):
        with refusing():
            self.storage.save(list(map(_memory, records)))

    def recall(self, scope, cue, limit, **filters):
        with refusing():
            found = self.storage.search(embed(cue), _path(scope), limit=limit, **filters)
        return [_record(memory) for memory, _ in found]

    def recall_where(self, scope, cue, limit, where):
        if where["op"] == "eq":
            return self.recall(scope, cue, limit, metadata_filter={where["key"]: where["value"]})
        if where["op"] == "contains":
            return self.recall(scope, cue, limit, categories=[where["value"]])
        raise Refused(f"CrewAI has no filter for {where['op']}")

    def records(self, scope):
        listed = []
        while page := self.storage.list_records(_path(scope), offset=len(listed)):
            listed += map(_record, page)
        return listed

    def delete(self, scope, record_ids):
        self.storage.delete(record_ids=record_ids)

    def forget(self, scope):
        self.storage.reset(_path(scope))


def _path(scope):
    """A slash in an id would start another level."""
    return "".join(f"/{quote(part, safe='', errors='surrogatepass')}" for level in scope for part in level)


def _memory(record):
    return MemoryRecord(
        id=record["record_id"],
        content=record["text"],
        scope=_path(record["scope"]),
        metadata=record["metadata"],
        categories=tags_of(record),
        embedding=embed(record["text"]),
    )


def _record(memory):
    parts = [unquote(part, errors="surrogatepass") for part in memory.scope.split("/")[1:]]
    scope = list(zip(parts[::2], parts[1::2], strict=True))
    return {"record_id": memory.id, "text": memory.content, "scope": scope, "metadata": memory.metadata}
