"""What holds users' text, or digests of it, is readable by its owner only."""

import stat

import pytest

from memconform.store.database import open_database

pytestmark = pytest.mark.usefixtures("usual_umask")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    ("command", "folder"),
    [
        ("audit export state --observations list.json --output new/in/rows.jsonl", "new"),
        ("admit rows.json --json new/in/records.json", "new"),
        ("parity rows.json --show-values --json new/a --junit new/b --html new/c", "new"),
        ("gate --show-values --json new/a --junit new/b --html new/c", "new"),
        ("snapshot record .", "snapshots"),
        ("audit run state list.json 2 --evidence new/in", "new"),
        ("audit run new/in/state list.json 1", "new"),
    ],
)
def test_nobody_else_can_read_it_or_enter_its_folders(command, folder, project, run):
    assert run("audit run state list.json 1")[0] == run(command)[0] == 0
    made = [path for path in (project / folder).rglob("*") if path.suffix != ".lock"]
    assert any(path.is_file() for path in made)
    assert {path: mode(path) & 0o077 for path in [project / folder, *made] if mode(path) & 0o077} == {}


def test_a_report_is_readable_until_it_holds_values(project, run):
    assert run("gate --json out")[0] == 0 and mode(project / "out") == 0o644
    assert run("gate --json out --show-values")[0] == 0 and mode(project / "out") == 0o600


def test_a_state_that_its_owner_shared_stays_shared(project, run):
    run("audit run state list.json 1")
    (project / "state").chmod(0o660)
    (project / "list.json").write_text('[{"source": "other", "raw": "raw.txt"}]')
    assert run("audit run state list.json 2")[0] == 0 and mode(project / "state") == 0o660


def test_the_reference_store_and_its_journal_are_private(tmp_path):
    connection = open_database(tmp_path / "store", fsync=False)
    connection.executescript("BEGIN; DELETE FROM meta")
    modes = {path.name: mode(path) for path in tmp_path.iterdir()}
    connection.close()
    assert modes == {"store": 0o600, "store-journal": 0o600}
