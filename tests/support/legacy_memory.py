"""The real symfonic backends, writing to and answering from one of our own Postgres databases."""

import asyncio
from contextlib import contextmanager

import psycopg
from symfonic.core.scope import TenantScope
from symfonic.memory.backends.pool import PostgresPoolManager
from symfonic.memory.backends.postgres_graph import PostgresGraphBackend
from symfonic.memory.backends.postgres_vector import PostgresVectorBackend
from symfonic.memory.graph.store import GraphMemoryStore
from symfonic.memory.layers.episodic import EpisodicLayer
from symfonic.memory.layers.procedural import ProceduralLayer
from symfonic.memory.layers.prospective import ProspectiveLayer
from symfonic.memory.layers.semantic import SemanticLayer
from symfonic.memory.models.node import MemoryNode

EMBEDDING = [1.0, 0.0, 0.0]


def tenant_scope(levels):
    scope = TenantScope.root(*levels[0])
    for level in levels[1:]:
        scope = scope.child(*level)
    return scope


class OneEmbedding:
    async def embed(self, text):
        return EMBEDDING


class LegacyMemory:
    """Made by `legacy_memory`. A scope is a list of (kind, id) levels."""

    def __init__(self, run, pool, connection):
        self._run = run
        self._graph = PostgresGraphBackend(pool)
        self._vectors = PostgresVectorBackend(pool, embedding_dim=len(EMBEDDING))
        self._connection = connection
        run(self._graph.ensure_schema())
        run(self._vectors.ensure_schema())

    def add_node(self, levels, record_id, text, *, layer="semantic", importance=5, properties=None):
        scope = tenant_scope(levels)
        node = MemoryNode(
            id=record_id,
            layer=layer,
            tenant_id=scope.tenant_id,
            label=text,
            properties={"content": text} if properties is None else properties,
            importance=importance,
        )
        self._run(self._graph.add_node(scope, node))

    def add_vector(self, levels, record_id, text, **metadata):
        self._run(self._vectors.add(tenant_scope(levels), [record_id], [EMBEDDING], [metadata], [text]))

    def sql(self, statement, *parameters):
        """For rows that today's package no longer writes: those of older releases, and of hand edits."""
        return self._connection.execute(statement, parameters or None)

    def seen_from(self, levels):
        """The ids that the package itself serves to a query at this scope."""
        scope = tenant_scope(levels)
        nodes = self._run(self._graph.query_nodes(scope, {}, limit=1000))
        hits = self._run(self._vectors.search(scope, EMBEDDING, top_k=1000))
        return {node.id for node in nodes} | {hit["id"] for hit in hits}

    def served_by_layers(self, levels, word):
        """The ids that its layers give the application, of texts that all hold the word."""
        scope, graph = tenant_scope(levels), GraphMemoryStore(self._graph)
        asked = [
            SemanticLayer(graph).retrieve(scope, word, 1000),
            ProceduralLayer(graph).retrieve(scope, word, 1000),
            ProspectiveLayer(graph).get_pending(scope),
            EpisodicLayer(self._vectors, OneEmbedding()).retrieve(scope, word, 1000),
        ]
        return {entry.node_id or entry.id for answer in asked for entry in self._run(answer)}

    def dump(self, table):
        """The table as JSON lines, as `psql` would print `row_to_json` of it."""
        rows = self.sql(f"SELECT row_to_json(t)::text FROM {table} t ORDER BY id, tenant_id")
        return "".join(f"{line}\n" for (line,) in rows)


@contextmanager
def legacy_memory(postgres_url):
    with asyncio.Runner() as runner, psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
        connection.execute("SET TIME ZONE 'UTC'")
        pool = PostgresPoolManager(postgres_url, min_size=1, max_size=1)
        runner.run(pool.open())
        try:
            yield LegacyMemory(runner.run, pool, connection)
        finally:
            runner.run(pool.close())
