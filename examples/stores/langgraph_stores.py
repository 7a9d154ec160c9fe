"""LangGraph's stores, with a semantic index.

memconform check examples/stores/langgraph_stores.py:in_sqlite
memconform check examples/stores/langgraph_stores.py:HardenedSqlite
"""

import os
from contextlib import ExitStack

os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")

from langgraph.store.base import PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from memconform_suite.embedding import DIMENSIONS, embed

from .hardening import Batches, ancestry, digest

INDEX = {"dims": DIMENSIONS, "embed": lambda texts: [embed(text) for text in texts], "fields": ["text"]}


def in_memory(workdir):
    return InMemoryStore(index=INDEX)


def in_sqlite(workdir, index=INDEX):
    from langgraph.store.sqlite import SqliteStore

    ttl = {"refresh_on_read": True}  # the documented default, which this store takes only when told
    return SqliteStore.from_conn_string(str(workdir / "store.sqlite"), index=dict(index), ttl=ttl)


def in_postgres(workdir, url, index=INDEX):
    """It leaves a schema for each case, so `url` must be a scratch database."""
    from langgraph.store.postgres import PostgresStore

    from .scratch_schema import ScratchSchema

    return PostgresStore.from_conn_string(ScratchSchema(url, workdir).url, index=dict(index))


class Hardened(Batches):
    """Each scope is a namespace of one label, so none lies under another. Recall searches each ancestor's."""

    def put(self, records):
        self.store.batch([PutOp((digest(each["scope"]),), each["record_id"], each) for each in records])

    def delete(self, scope, record_ids):
        self.store.batch([PutOp((digest(scope),), record_id, None) for record_id in record_ids])

    def recall(self, scope, cue, limit):
        searches = [SearchOp((digest(each),), query=cue, limit=limit) for each in ancestry(scope)]
        found = [item for items in self.store.batch(searches) for item in items]
        found.sort(key=lambda item: item.score or 0, reverse=True)  # an empty cue gives no scores
        return [item.value for item in found[:limit]]


class InMemory:
    durable = False

    def __init__(self, workdir):
        self.store = in_memory(workdir)


class _Connected:
    index = INDEX

    def connect(self, opening):
        self._closing = ExitStack()
        self.store = self._closing.enter_context(opening)
        self.store.setup()

    def close(self):
        self._closing.close()


class InSqlite(_Connected):
    def __init__(self, workdir):
        self.connect(in_sqlite(workdir, self.index))


class InPostgres(_Connected):
    def __init__(self, workdir, url):
        from .scratch_schema import ScratchSchema

        self.schema = ScratchSchema(url, workdir)
        self.connect(in_postgres(workdir, url, self.index))

    def destroy(self):
        self.close()
        self.schema.drop()


class HardenedMemory(Hardened, InMemory):
    def put(self, records):
        for record in records:  # this store's `batch` raises if two of its texts are equal
            super().put([record])


class HardenedSqlite(Hardened, InSqlite):
    # This store ignores `fields`, and would embed the whole record.
    index = INDEX | {"text_fields": ["text"]}


class HardenedPostgres(Hardened, InPostgres):
    # An approximate index picks its candidates before the namespace is applied.
    index = INDEX | {"ann_index_config": {"kind": "flat"}}
