"""symfonic's vector backends.

memconform check examples/stores/symfonic_stores.py:HardenedMemory
"""

from symfonic.core.scope import ScopeLevel, TenantScope
from symfonic.memory.backends.in_memory import InMemoryVectorBackend

from memconform_suite.embedding import DIMENSIONS, embed

from .hardening import Batches, digest, require_storable


def _scope(scope):
    return TenantScope.from_path([ScopeLevel(kind=kind, id=id) for kind, id in scope])


class _Rows:
    """symfonic's scopes already follow the contract, so both adapters pass them on and search alike."""

    async def put(self, records):
        backend = await self.backend()
        for record in records:
            key, text = self.key(record["scope"], record["record_id"]), record["text"]
            metadata = {name: value for name, value in record.items() if name != "text"}
            await backend.add(_scope(record["scope"]), [key], [embed(text)], [metadata], [text])

    async def delete(self, scope, record_ids):
        backend = await self.backend()
        await backend.delete(_scope(scope), [self.key(scope, record_id) for record_id in record_ids])

    async def recall(self, scope, cue, limit):
        backend = await self.backend()
        found = await backend.search(_scope(scope), embed(cue), top_k=limit)
        return [each["metadata"] | {"text": each["document"]} for each in found]


class Direct(_Rows):
    """The record's id is the row's."""

    traits = {"ids": "global", "scoped_deletes": False, "without": ["flush"]}
    write = _Rows.put

    def key(self, scope, record_id):
        return record_id


class Hardened(Batches, _Rows):
    """symfonic keys a row by tenant and id, so the id is a digest of the whole scope and the record's."""

    def key(self, scope, record_id):
        return digest([scope, record_id])


class InMemory:
    durable = False

    def __init__(self, workdir):
        self._backend = InMemoryVectorBackend()

    async def backend(self):
        return self._backend


class InPostgres:
    def __init__(self, workdir, url):
        from symfonic.memory.backends.pool import PostgresPoolManager

        from .scratch_schema import ScratchSchema

        self.schema = ScratchSchema(url, workdir)
        self._pool = PostgresPoolManager(self.schema.url, min_size=1, max_size=1)
        self._backend = None

    async def backend(self):
        from symfonic.memory.backends.postgres_vector import PostgresVectorBackend

        if self._backend is None:
            await self._pool.open()
            self._backend = PostgresVectorBackend(self._pool, DIMENSIONS)
            await self._backend.ensure_schema()
        return self._backend

    async def close(self):
        await self._pool.close()

    async def destroy(self):
        await self.close()
        self.schema.drop()


class DirectMemory(Direct, InMemory):
    pass


class DirectPostgres(Direct, InPostgres):
    traits = Direct.traits | {"processes": True, "crashes": True}

    async def write(self, records):
        for record in records:  # the driver's own error would come after a part of the batch was stored
            require_storable(record)
        await self.put(records)


class HardenedMemory(Hardened, InMemory):
    async def put(self, records):
        for record in records:  # this backend appends, where the Postgres one replaces
            await self.delete(record["scope"], [record["record_id"]])
        await super().put(records)


class HardenedPostgres(Hardened, InPostgres):
    pass
