"""Filling scratch stores through the legacy packages, and writing down what they then hold."""

import json
import shutil
import tempfile
from pathlib import Path

import redis

from memconform.postgres import read_postgres
from memconform.scan import scan_stores
from scripts.corpora import rows, sessions
from tests.support.legacy_memory import legacy_memory
from tests.support.legacy_service import legacy_service


def build_corpora(folder, redis_url, postgres_url):
    """The two servers must be scratch ones: the legacy tables in them are dropped as we go."""
    _write_sessions(folder / "demo", sessions.DEMO, redis_url, postgres_url)
    _write_sessions(folder / "mishaps", sessions.MISHAPS, redis_url, postgres_url)
    _write_tables(folder / "demo", rows.demo, postgres_url, {"memory_nodes": "rows.jsonl"})
    both = {table: f"{table}.jsonl" for table in ("memory_nodes", "memory_vectors")}
    _write_tables(folder / "scopes", rows.scopes, postgres_url, both)


def fill_with_demo(projects, redis_url, postgres_url):
    """Refuses servers that hold anything, since the two variables may well name a real deployment."""
    with redis.Redis.from_url(redis_url) as client, read_postgres(postgres_url) as database:
        if client.dbsize() or list(database.rows("SELECT 1 FROM pg_stat_user_tables")):
            raise SystemExit("error: the servers are not empty; start scratch ones with scripts/servers.py")
    stores = {"redis_url": redis_url, "postgres_url": postgres_url}
    with tempfile.TemporaryDirectory() as home, legacy_service(home, **stores) as service:
        sessions.play(sessions.DEMO, service, projects)
    with legacy_memory(postgres_url) as memory:
        rows.demo(memory)


def _write_sessions(corpus, stories, redis_url, postgres_url):
    stores = {"redis_url": redis_url, "postgres_url": postgres_url, "prefix": corpus.name}
    with tempfile.TemporaryDirectory() as scratch, legacy_service(Path(scratch, "home"), **stores) as service:
        projects = Path(scratch, "projects")
        sessions.play(stories, service, projects)
        scan = scan_stores(transcripts=projects, redis=redis_url, postgres=postgres_url, prefix=corpus.name)
        (corpus / "raw").mkdir(parents=True, exist_ok=True)
        for observation in scan.observations:
            if raw := observation.get("raw"):
                shutil.copyfile(raw, corpus / "raw" / raw.name)
                observation["raw"] = f"raw/{raw.name}"
        with service.pool.connection() as connection:
            connection.execute("DROP TABLE transcript_chunks")
    (corpus / "observations.json").write_text(_row_a_line(scan.observations), encoding="utf-8")


def _row_a_line(observations):
    def field(key, value):
        if not isinstance(value, list):
            return f'    "{key}": {json.dumps(value)}'
        return f'    "{key}": [\n' + ",\n".join(f"      {json.dumps(row)}" for row in value) + "\n    ]"

    blocks = (",\n".join(field(*item) for item in observation.items()) for observation in observations)
    return "[\n" + ",\n".join(f"  {{\n{block}\n  }}" for block in blocks) + "\n]\n"


def _write_tables(corpus, fill, postgres_url, files):
    corpus.mkdir(parents=True, exist_ok=True)
    with legacy_memory(postgres_url) as memory:
        fill(memory)
        # The package stamps rows with the clock, which would change the files on every run.
        memory.sql("UPDATE memory_nodes SET created_at = %s, updated_at = %s", sessions.START, sessions.START)
        memory.sql("UPDATE memory_vectors SET created_at = %s", sessions.START)
        for table, name in files.items():
            (corpus / name).write_text(memory.dump(table), encoding="utf-8")
        memory.sql("DROP TABLE memory_nodes, memory_edges, memory_vectors")
