"""The real agentibridge collector, run one pass at a time on a scratch folder and our own servers."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Barrier
from unittest import mock

import fakeredis
import redis
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

PROJECT = "-work-app"
DIMENSIONS = 3


class LegacyService:
    """Made by `legacy_service`. Without Postgres, no vector rows are stored."""

    def __init__(self, home, client, pool, max_entries, prefix):
        self.home = Path(home)
        self.projects = self.home / "projects"
        self.redis = client
        self.pool = pool
        self.max_entries = max_entries
        self.prefix = prefix
        self.projects.mkdir(parents=True, exist_ok=True)

    def path(self, session, project=PROJECT):
        return self.projects / project / f"{session}.jsonl"

    def append(self, session, data, project=PROJECT):
        path = self.path(session, project)
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.write(data)

    def collect(self):
        """One pass: index what is new in every file, then embed."""
        with self._installed() as (collector, embeddings, store):
            return _one_pass(collector, embeddings, store)

    def collect_twice_at_once(self):
        """Two passes in two threads, held in step so that each reads the offset before the other saves it."""
        with self._installed() as modules, ThreadPoolExecutor(2) as threads:
            sessions, both = modules[2].SessionStore, Barrier(2, timeout=60)
            add_entries = sessions.add_entries

            def in_step(*arguments):
                both.wait()
                add_entries(*arguments)
                both.wait()

            with mock.patch.object(sessions, "add_entries", in_step):
                for running in [threads.submit(_one_pass, *modules) for _ in range(2)]:
                    running.result()

    def move_folder(self):
        """As when the home folder is renamed, or mounted at another path."""
        self.home = self.home.rename(self.home.with_name(f"{self.home.name}+"))
        self.projects = self.home / "projects"

    def preview(self, session):
        return [json.loads(row) for row in self.redis.lrange(self.key(session, "entries"), 0, -1)]

    def meta(self, session):
        return self.redis.hgetall(self.key(session, "meta"))

    def collected_bytes(self, session):
        size = self.meta(session).get("file_size_bytes")
        return None if size is None else int(size)

    def vectors(self, session):
        query = """SELECT chunk_idx, timestamp, text_preview FROM transcript_chunks
                   WHERE session_id = %s ORDER BY chunk_idx"""
        with self.pool.connection() as connection:
            return connection.cursor(row_factory=dict_row).execute(query, [session]).fetchall()

    def chunks(self, session):
        """The rows that a pass would upsert now, from the service's own chunker. Needs no Postgres."""
        with self._installed() as (_, embeddings, store):
            entries = store.SessionStore().get_session_entries(session, limit=10_000)
            chunks = embeddings.TranscriptEmbedder()._chunk_turns(entries)
        return [
            {"chunk_idx": index, "timestamp": chunk["timestamp"], "text_preview": chunk["text"][:1000]}
            for index, chunk in enumerate(chunks)
        ]

    def key(self, session, part):
        return f"{self.prefix}:sb:session:{session}:{part}"

    def forget_in_redis(self, session):
        """As if the session's keys had been evicted. Its file offset stays, so it is not indexed again."""
        self.redis.delete(self.key(session, "entries"), self.key(session, "meta"))
        self.redis.zrem(f"{self.prefix}:sb:idx:all", session)

    def create_table(self):
        with self._installed():
            from agentibridge.pg_client import _ensure_schema

            _ensure_schema(self.pool)

    @contextmanager
    def _installed(self):
        """Points the package's singletons here, so that it never looks for a default server or home."""
        settings = {
            "CLAUDE_CODE_HOME_DIR": str(self.home),
            "CLAUDE_HOOK_LOG_ENABLED": "false",
            "PGVECTOR_DIMENSIONS": str(DIMENSIONS),
        }
        with mock.patch.dict(os.environ, settings):
            from agentibridge import collector, embeddings, pg_client, redis_client, store

            with (
                mock.patch.multiple(redis_client, _redis_client=self.redis, _redis_checked=True),
                mock.patch.multiple(pg_client, _pg_pool=self.pool, _pg_checked=True),
                mock.patch.multiple(store, _MAX_ENTRIES=self.max_entries, _KEY_PREFIX=self.prefix),
            ):
                yield collector, embeddings, store


def _one_pass(collector, embeddings, store):
    embedder = embeddings.TranscriptEmbedder()
    embedder._embed_fn, embedder._embed_checked = _embed, True
    return collector.SessionCollector(store.SessionStore(), embedder).collect_once()


def _embed(text):
    return [1.0, float(len(text)), float(text.count(" "))]


@contextmanager
def legacy_service(home, *, redis_url=None, postgres_url=None, max_entries=500, prefix="agentibridge"):
    """The service with `home` as its Claude Code folder. With no `redis_url`, it runs on a fakeredis."""
    with ExitStack() as stack:
        if redis_url:
            client = redis.Redis.from_url(redis_url, decode_responses=True)
        else:
            client = fakeredis.FakeRedis(server=fakeredis.FakeServer(), decode_responses=True)
        stack.enter_context(client)
        pool = (
            stack.enter_context(ConnectionPool(postgres_url, min_size=1, open=True)) if postgres_url else None
        )
        service = LegacyService(home, client, pool, max_entries, prefix)
        if pool:
            service.create_table()
        yield service
