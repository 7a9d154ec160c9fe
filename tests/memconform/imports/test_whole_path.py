"""On real servers: collect with agentibridge, scan, export, import into LangGraph, and verify."""

import json
import shutil

import pytest
from langgraph.store.postgres import PostgresStore

from examples.migration.import_history import import_rows
from scripts.corpora import sessions
from tests.support.legacy_service import legacy_service
from tests.support.rows import run


@pytest.mark.needs("redis-server", "postgres")
def test_the_path_is_green_and_each_planted_fault_turns_it_red(tmp_path, redis_url, postgres_url):
    projects, state, export = tmp_path / "projects", tmp_path / "state.json", tmp_path / "history.jsonl"
    with legacy_service(tmp_path / "home", redis_url=redis_url, postgres_url=postgres_url) as service:
        sessions.play(sessions.DEMO + sessions.MISHAPS, service, projects)
    stores = ("--transcripts", projects, "--redis", redis_url, "--postgres", postgres_url)
    assert run("audit", "scan", state, *stores, "--jobs", 1).code == 0
    assert run("audit", "export", state, *stores, "--output", export).code == 0
    shutil.rmtree(projects)
    rows = [json.loads(line) for line in export.read_bytes().splitlines()]
    at = {(row["source"], row["position"]): row for row in rows}
    assert (at["cleaned-up", 1]["copy"], at["evicted", 1]["copy"]) == ("preview", "vectors")

    def changed(source, number, /, **fields):
        return (source, str(number)), at[source, number] | fields

    # What is written under a session and a key, and how the report's line begins.
    planted = [
        ((("offset-gap", "4"), None), "absent", "offset-gap: entry 4:"),
        ((("intact", "0"), None), "absent", "intact: entry 0:"),
        ((("replayed", "7"), None), "absent", "replayed: entry 7:"),
        (changed("capped", 1, text=at["capped", 1]["text"][:500]), "cut", "capped: entry 1 (uuid m2"),
        (changed("capped", 1, text=at["capped", 1]["text"].lower()), "changed", "capped: entry 1 (uuid m2"),
        (changed("intact", 1, text="Ã‡a casse"), "cut_or_changed", "intact: entry 1 (uuid m1"),
        (changed("trimmed-head", 9, position=600), "out_of_order", "trimmed-head: entry 9 (uuid m10"),
        ((("intact", "again"), at["intact", 3]), "doubled", "intact: entry 3 (uuid m5"),
        (changed("offset-gap", 7, source="intact"), "in_another_session", "offset-gap: entry 7 (uuid m8"),
        (changed("cleaned-up", 1, label="lossless"), "false_label", "cleaned-up: 1 row (uuid m2"),
    ]
    with PostgresStore.from_conn_string(postgres_url) as store:
        store.setup()
        import_rows(rows, store)
        verify = ("audit", "verify", state, f"{postgres_url}#store", "--json", "-")
        green = run(*verify)
        assert green.code == 0, green.err
        assert (green.code, green.json["verdict"], len(green.json["verified"])) == (0, "passed", 8), green.err
        for ((session, key), value), kind, line in planted:
            right = store.get(("history", session), key)
            store.put(("history", session), key, value)
            red = run(*verify)
            assert red.code == 1 and f"\n  {line}" in red.err, red.err
            assert kind in {fault["kind"] for fault in red.json["faults"]}
            store.put(("history", session), key, right and right.value)
        assert run(*verify).code == 0
