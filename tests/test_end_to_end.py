"""The real legacy packages fill real servers; the commands must find what was planted, and nothing else."""

import itertools
import json

import psycopg
import pytest
import redis

from memconform.scan import scan_stores
from memconform.source_audit import audit_source
from scripts.corpora import rows, sessions
from tests.support.commands import memconform
from tests.support.legacy_memory import legacy_memory
from tests.support.legacy_service import legacy_service
from tests.support.relay import password_of

pytestmark = pytest.mark.needs("redis-server", "postgres")

# From each story's schedule: class, confidence, and the entries that the preview lacks.
PLANTED = {
    "intact": ("full_raw", "lossless", []),
    "capped": ("full_raw", "lossless", []),
    "offset-gap": ("full_raw", "lossless", [(4, 4, "incremental_offset_gap")]),
    "half-written": ("full_raw", "lossless", [(2, 2, "incremental_offset_gap")]),
    "trimmed-head": ("full_raw", "lossless", [(0, 59, "trimmed_head")]),
    "uncollected-tail": ("full_raw", "lossless", [(4, 5, "uncollected_tail")]),
    "replayed": ("full_raw", "lossless", []),
    "never-collected": ("full_raw", "lossless", None),
    "truncated": ("full_raw", "lossy", []),
    "torn": ("full_raw", "lossy", []),
    "blanked": ("full_raw", "lossy", []),
    "emptied": ("full_raw", "lossy", []),
    "replaced": ("full_raw", "lossy", [(0, 3, "unplaced")]),
    "cleaned-up": ("preview_only", "lossy", "unknown"),
    "evicted": ("vector_only", "fragment", "unknown"),
    "vanished": ("missing", "none", "unknown"),
}


def redis_contents(url):
    with redis.Redis.from_url(url) as client:
        writes = client.info("persistence")["rdb_changes_since_last_save"]
        return writes, {key: (client.dump(key), client.pttl(key)) for key in client.scan_iter()}


def postgres_contents(url):
    """Every row with the transaction that wrote it, so that even writing the same value again would show."""
    with psycopg.connect(url) as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        return {name: sorted(connection.execute(f"SELECT t::text, xmin FROM {name} t")) for (name,) in tables}


def folder_contents(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


def fate(source):
    ranges = source["preview"] and source["preview"]["missing_ranges"]
    if isinstance(ranges, list):
        ranges = [(gap["start"], gap["end"], gap["cause"]) for gap in ranges]
    return source["class"], source["confidence"], ranges


def counted(sources, block, field):
    return {source["source"]: found for source in sources if (found := (source.get(block) or {}).get(field))}


@pytest.fixture
def projects(tmp_path, redis_url, postgres_url):
    folder = tmp_path / "projects"
    with legacy_service(tmp_path / "home", redis_url=redis_url, postgres_url=postgres_url) as service:
        sessions.play(sessions.DEMO + sessions.MISHAPS, service, folder)
    (folder / "-worktree" / "intact" / "subagents").mkdir(parents=True)
    (folder / "-worktree" / "intact" / "subagents" / "agent-1.jsonl").write_text("{}\n")
    (folder / "-worktree" / "intact.jsonl").write_text('{"type": "file-history-snapshot"}\n')
    return folder


def test_scan_finds_the_planted_losses_and_changes_no_store(tmp_path, projects, redis_url, postgres_url):
    def stores():
        return folder_contents(projects), redis_contents(redis_url), postgres_contents(postgres_url)

    before, state, evidence = stores(), tmp_path / "state.json", tmp_path / "evidence"
    command = [
        "audit",
        "scan",
        state,
        "--transcripts",
        projects,
        "--redis",
        redis_url,
        "--postgres",
        postgres_url,
    ]
    done = memconform(*command, "--evidence", evidence)
    assert done.returncode == 0, done.stderr
    assert "-worktree/intact.jsonl" in done.stderr and "1 subagent file" in done.stderr

    sources = json.loads(memconform("audit", "report", state, "--json", "-").stdout)["sources"]
    assert {source["source"]: fate(source) for source in sources} == PLANTED
    assert counted(sources, "preview", "capped") == {"capped": 1}
    assert counted(sources, "preview", "possibly_capped") == {"cleaned-up": 1}
    assert counted(sources, "preview", "diverged") == {"blanked": 1}
    assert counted(sources, "raw", "unparsed_lines") == {"torn": 1}
    assert counted(sources, "vectors", "renumbered") == {
        "offset-gap": [{"chunk_idx": 2, "turn": 3}],
        "trimmed-head": [{"chunk_idx": index, "turn": index + 3} for index in range(25)],
    }

    again = memconform(*command, "--json", "-")
    assert {result["outcome"] for result in json.loads(again.stdout).values()} == {"replayed"}
    assert stores() == before
    outputs = done.stdout + done.stderr + "".join(path.read_text() for path in (state, *evidence.iterdir()))
    assert password_of(redis_url) not in outputs and password_of(postgres_url) not in outputs


def test_every_combination_of_stores_gives_the_best_class_that_it_holds(projects, redis_url, postgres_url):
    stores = {"transcripts": projects, "redis": redis_url, "postgres": postgres_url}
    best = {"transcripts": "full_raw", "redis": "preview_only", "postgres": "vector_only"}
    for size in (1, 2, 3):
        for names in itertools.combinations(stores, size):
            scan = scan_stores(**{name: stores[name] for name in names})
            classes = {found["source"]: audit_source(found)["class"] for found in scan.observations}
            assert classes["intact"] == best[names[0]]
            assert ("never-collected" in classes) == ("transcripts" in names)
            assert ("vanished" in classes) == ("redis" in names)
            assert ("evicted" in classes) == ("postgres" in names)


def careless_migration(memory):
    """Trusts the JSON copy of the path, and falls back to the tenant where it cannot read one."""
    query = """SELECT id, tenant_id, layer, label, properties FROM memory_nodes UNION ALL
               SELECT id, tenant_id, coalesce(metadata->>'layer', 'episodic'), document, metadata
               FROM memory_vectors"""
    for record_id, tenant, layer, text, copy in memory.sql(query).fetchall():
        parts = copy.get("scope_path", "").split("\x1f")
        if len(parts) % 2 or not all(parts):
            parts = ["tenant", tenant]
        if tenant in ("acme", "globex") and layer != "archive":
            scope = [parts[at : at + 2] for at in range(0, len(parts), 2)]
            yield {"record_id": record_id, "layer": layer, "text": text, "scope": scope, "salience": 0.5}


def parity(url, *arguments):
    done = memconform("parity", url, *arguments, "--json", "-")
    assert done.returncode == 1, done.stderr
    assert password_of(url) not in done.stdout + done.stderr
    report = json.loads(done.stdout)
    kinds = ("widened", "lost", "changed", "extra")
    return report, {kind: {item["record_id"] for item in report[kind]} for kind in kinds}


def test_parity_finds_the_planted_leaks_and_changes_no_table(tmp_path, postgres_url):
    with legacy_memory(postgres_url) as memory:
        rows.scopes(memory)
        before = postgres_contents(postgres_url)
        records = {
            (record["record_id"], str(record["scope"])): record for record in careless_migration(memory)
        }
        records["root", "[['tenant', 'acme']]"]["text"] += " Edited."
        migrated = [*records.values(), records["root", "[['tenant', 'acme']]"] | {"record_id": "invented"}]
        (tmp_path / "migrated.json").write_text(json.dumps(migrated))

        report, found = parity(postgres_url, "--after", tmp_path / "migrated.json")
        served_to_nobody = {"odd-parts", "empty-id", "slashes", "blank-path", "foreign-root"}
        assert found == {
            "widened": {"copy-wider", "copy-absent", *served_to_nobody},
            "lost": {"copy-narrower", "unknown-layer"},
            "changed": {"root"},
            "extra": {"invented"},
        }

        # The legacy package is the judge of "before": from every scope, it differs in just these rows.
        gained, missed = set(), set()
        for query in (record["scope"] for record in records.values()):
            after = {r["record_id"] for r in records.values() if query[: len(r["scope"])] == r["scope"]}
            gained |= after - memory.seen_from(query)
            missed |= memory.seen_from(query) - after
        assert (gained, missed) == (found["widened"], found["lost"])
        assert not any(item["record_id"] in memory.seen_from(item["query"]) for item in report["widened"])
        assert all(item["record_id"] in memory.seen_from(item["query"]) for item in report["lost"])

        _, by_reference = parity(postgres_url)
        assert by_reference == {"widened": set(), "lost": {"unknown-layer"}, "changed": set(), "extra": set()}
        assert postgres_contents(postgres_url) == before
