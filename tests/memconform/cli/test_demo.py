import resource
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from memconform.demo import folder, migrate
from memconform.gate import bundled
from tests.support.commands import child_environment


@pytest.fixture
def gate_config(project, monkeypatch):
    """A small gate in place of the bundled one, which tests/test_installation.py runs."""

    @contextmanager
    def small():
        yield project / "memconform.toml"

    monkeypatch.setattr(bundled, "demo_config", small)
    return project / "memconform.toml"


def test_it_shows_the_causes_and_leaves_files_that_give_them_again(run, gate_config, monkeypatch):
    code, output = run("demo")
    assert code == 0 and output.splitlines()[-1].startswith("Demo PASSED")
    page = Path("memconform-demo/report.html").absolute()
    assert str(page) in output and "owners-merged" in page.read_text()

    _, place, _, _, *command = shlex.split(output.splitlines()[-3])
    monkeypatch.chdir(place)
    code, by_hand = run(*command)
    causes = by_hand.partition("\n\n")[0].splitlines()
    assert code == 1 and len(causes) > 9 and all(line in output for line in causes)

    subprocess.run([sys.executable, "migrate.py", "fixed", "mine.db"], env=child_environment(), check=True)
    assert run("parity mem0.jsonl --after mine.db")[0] == 0


@pytest.mark.parametrize(
    ("replaced", "by", "complaint"),
    [("broken", "fixed", "the broken migration must fail"), ("fixed", "broken", "the fixed migration must")],
)
def test_an_unexpected_verdict_of_parity_fails_it(replaced, by, complaint, run, gate_config, monkeypatch):
    monkeypatch.setattr(migrate, replaced, getattr(migrate, by))
    code, output = run("demo")
    assert code == 1 and output.splitlines()[-1].startswith(f"Demo FAILED: {complaint}")


def test_a_failed_gate_fails_it(run, gate_config):
    gate_config.write_text("[audit]\nobservations = 'list.json'\n")
    Path("raw.txt").write_text("{torn\n")
    code, output = run("demo")
    assert code == 1 and output.endswith("Demo FAILED: the gate must pass\n")


def test_it_replaces_nothing(run):
    Path("memconform-demo").write_text("mine")
    Path("memconform-demo-2").symlink_to("nowhere")
    assert folder.unused_name() == Path("memconform-demo-3")
    for name in ("memconform-demo", "memconform-demo-2", "."):
        code, output = run("demo", name)
        assert code == 2 and "already exists" in output
    assert Path("memconform-demo").read_text() == "mine"


def test_a_full_disk_leaves_nothing(tmp_path):
    ran = subprocess.run(
        [sys.executable, "-B", "-m", "memconform", "demo"],
        cwd=tmp_path,
        env=child_environment(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 2 and ran.stderr.startswith("error: cannot write memconform-demo: ")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.needs("sqlite-extensions")
def test_its_tables_have_the_columns_of_langgraphs(tmp_path):
    from langgraph.store.sqlite import SqliteStore

    index = {"dims": 1, "embed": lambda texts: [[1.0] for _ in texts]}
    with SqliteStore.from_conn_string(str(tmp_path / "real.db"), index=index) as store:
        store.setup()
    folder.build(tmp_path / "demo")

    def columns(file):
        with closing(sqlite3.connect(file)) as database:
            query = "SELECT * FROM pragma_table_info(?)"
            return [database.execute(query, [table]).fetchall() for table in ("store", "store_vectors")]

    assert columns(tmp_path / "demo" / folder.FIXED) == columns(tmp_path / "real.db") != [[], []]
