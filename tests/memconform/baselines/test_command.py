import json
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support.commands import REPOSITORY, memconform

ADAPTERS = "tests.memconform.baselines.adapters"
JAVASCRIPT = shlex.join(["node", str(REPOSITORY / "examples" / "javascript" / "adapter.mjs")])

USERS_TEST = """
import pytest
from memconform.snapshots import corpus_files, take_snapshot

@pytest.mark.parametrize("file", corpus_files("corpus"), ids=str)
def test_corpus(file, corpus_snapshot):
    assert take_snapshot(file) == corpus_snapshot(file)
"""


def baselines_of(corpus):
    return {path.name: path.read_bytes() for path in (corpus / "snapshots").iterdir()}


def test_recording_elsewhere_gives_the_committed_bytes(corpus):
    committed = baselines_of(corpus)
    shutil.rmtree(corpus / "snapshots")
    elsewhere = {"TZ": "Asia/Tokyo", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONHASHSEED": "7"}
    done = memconform("snapshot", "record", ".", cwd=corpus, env=elsewhere)
    assert done.returncode == 0 and "recorded 12 rows (10 admitted, 2 excluded)" in done.stdout
    assert baselines_of(corpus) == committed


def test_a_difference_exits_1_with_text_and_json(corpus):
    done = memconform(
        "snapshot", "compare", corpus, "--adapter", f"{ADAPTERS}:LeaksToTheTenant", "--json", "-"
    )
    assert done.returncode == 1 and "rows.jsonl: row bob-allergy: changed" in done.stderr
    [difference] = json.loads(done.stdout)["differences"]
    assert difference["changes"] == [
        {"field": "scope", "recorded": [["tenant", "acme"], ["user", "bob"]], "now": [["tenant", "acme"]]}
    ]


@pytest.mark.parametrize(
    ("adapter", "code", "words"),
    [(f"{ADAPTERS}:CrashesInAdmit", 1, "admit() raised KeyError"), ("absent:Adapter", 2, "cannot load")],
)
def test_an_adapter_that_breaks_is_named(corpus, adapter, code, words):
    done = memconform("snapshot", "compare", corpus / "rows.jsonl", "--adapter", adapter)
    assert done.returncode == code and words in done.stderr


@pytest.mark.needs("node")
def test_an_adapter_in_another_language_matches_the_reference(corpus):
    (corpus / "rows-junk.json").write_text(
        '[{"id": "n", "tenant_id": "", "content": "x", "importance": NaN}]'
    )
    assert memconform("snapshot", "record", corpus).returncode == 0
    done = memconform("snapshot", "compare", corpus, "--exec", JAVASCRIPT)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASSED: 13 compared (partial)" in done.stdout and "skipped observations.json" in done.stdout


def test_pytest_reads_and_writes_the_same_files(corpus):
    def run_pytest(*arguments):
        plugins = ["-p", "syrupy", "-p", "memconform.baselines.fixture"]  # the others are slow to load
        return subprocess.run(
            [sys.executable, "-m", "pytest", *plugins, "-W", "error", *arguments],
            cwd=corpus.parent,
            env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            capture_output=True,
            text=True,
            timeout=300,
        )

    (corpus.parent / "test_mine.py").write_text(USERS_TEST)
    rows = corpus / "rows.jsonl"
    rows.write_text(rows.read_text().replace('"layer":"working"', '"layer":"episodic"'))
    failed = run_pytest()
    assert "1 failed, 1 passed" in failed.stdout
    assert "row ann-draft: changed" in failed.stdout and 'layer: "working" -> "episodic"' in failed.stdout

    updated = run_pytest("--snapshot-update")
    assert updated.returncode == 0, updated.stdout
    shutil.rmtree(corpus / "snapshots")
    assert run_pytest("--snapshot-update").returncode == 0
    assert [path.stat().st_mode & 0o077 for path in corpus.glob("snapshots/*")] == [0, 0]
    assert (corpus / "snapshots").stat().st_mode & 0o077 == 0
    by_pytest = baselines_of(corpus)
    assert memconform("snapshot", "record", corpus).returncode == 0
    assert baselines_of(corpus) == by_pytest
