import json

import pytest
import redis

from memconform.baselines.corpus import take_baseline
from memconform.baselines.layout import corpus_files
from memconform.gate.bundled import demo_corpus
from scripts.corpora.building import build_corpora, fill_with_demo
from tests.support.commands import REPOSITORY

CORPORA = REPOSITORY / "corpora"
FILES = [file for name in ("demo", "mishaps", "scopes") for file in corpus_files(CORPORA / name)]


def recorded(family):
    baselines = (json.loads(path.read_text()) for path in CORPORA.glob("*/snapshots/*.json"))
    return [
        result for baseline in baselines if baseline["family"] == family for result in baseline["results"]
    ]


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}-{file.name}")
def test_the_reference_matches_the_baseline(file, corpus_snapshot):
    assert take_baseline(file) == corpus_snapshot(file, exact=True)


@pytest.mark.needs("redis-server", "postgres")
def test_the_legacy_packages_make_exactly_the_committed_files(tmp_path, redis_url, postgres_url):
    build_corpora(tmp_path, redis_url, postgres_url)
    made = {path.relative_to(tmp_path): path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    committed = [*FILES, *CORPORA.glob("*/raw/*")]
    assert made == {path.relative_to(CORPORA): path.read_bytes() for path in committed}


@pytest.mark.needs("redis-server", "postgres")
def test_the_demo_is_never_written_into_servers_that_are_in_use(tmp_path, redis_url, postgres_url):
    with redis.Redis.from_url(redis_url) as client:
        client.set("cart:17", "x")
        with pytest.raises(SystemExit, match="not empty"):
            fill_with_demo(tmp_path, redis_url, postgres_url)
        assert client.keys() == [b"cart:17"]


def test_they_show_each_class_each_cause_and_each_evidence_of_loss():
    sources = recorded("audit")
    with_ranges = [source["preview"] for source in sources if source["raw"] and source["preview"]]
    assert {source["class"] for source in sources} == {"full_raw", "preview_only", "vector_only", "missing"}
    assert {gap["cause"] for preview in with_ranges for gap in preview["missing_ranges"]} == {
        "unplaced",
        "trimmed_head",
        "uncollected_tail",
        "incremental_offset_gap",
    }
    assert {defect for source in sources for defect in source["defects"]} == {
        "unparsed_line",
        "unaligned_preview_row",
        "diverged_preview_row",
        "chunk_beyond_turns",
        "shorter_than_collected",
    }


def test_they_show_each_scope_branch():
    scopes = {row["id"]: row.get("scope") for row in recorded("admission")}
    acme = ["tenant", "acme"]
    branches = {
        "root": [acme],
        "user": [acme, ["user", "ann"]],
        "other-root-kind": [["org", "acme"]],
        "spaced-id": [acme, ["user", "ann "]],
        "null-path-nodes": [acme],
        "null-path-vectors": [acme],
        "copy-wider": [acme, ["user", "ann"]],
        "copy-narrower": [acme],
        "copy-absent": [acme, ["user", "bob"]],
    }
    excluded = ["odd-parts", "empty-id", "blank-path", "foreign-root", "blank-tenant", "separator-in-tenant"]
    assert scopes.items() >= (branches | dict.fromkeys(excluded)).items()


def test_a_checkout_has_the_bundled_corpus():
    assert (demo_corpus() / "observations.json").read_bytes() == (
        CORPORA / "demo/observations.json"
    ).read_bytes()
