import json

import pytest

from tests.memconform.scan.helpers import lines, write
from tests.support.commands import memconform
from tests.support.relay import breaking_relay, password_of

URL = "postgresql://ann:hunter2@127.0.0.1:1/db"


def scan(state, *arguments, **options):
    return memconform("audit", "scan", state, "--jobs", 1, *arguments, **options)


def test_a_scan_takes_the_next_revision_unless_one_is_given(tmp_path):
    state, folder = tmp_path / "state.json", tmp_path / "projects"
    raw = write(folder / "app" / "one.jsonl", lines("a"))
    first = scan(state, "--transcripts", folder, "--revision", 5, "--json", "-")
    assert json.loads(first.stdout) == {"one": {"outcome": "added", "observed": "full_raw"}}
    assert "transcript files: 1 of 1\n" in first.stderr

    raw.write_bytes(lines("a", "b"))
    stale = scan(state, "--transcripts", folder, "--revision", 5)
    assert stale.returncode == 1 and "stale_revision: " in stale.stderr

    assert scan(state, "--transcripts", folder, "--evidence", tmp_path / "evidence").returncode == 0
    assert json.loads(memconform("audit", "report", state, "--json", "-").stdout)["revision"] == 6
    assert len(list((tmp_path / "evidence").iterdir())) == 1


def test_file_names_stay_text_in_the_terminal(tmp_path):
    for project in ("app", "\x1b[2J\n::error::forged"):
        write(tmp_path / "projects" / project / "\x1b]0;title\x07[bold]\udcff.jsonl", lines("a"))
    done = scan(tmp_path / "state.json", "--transcripts", tmp_path / "projects")
    assert done.returncode == 0, done.stderr
    assert "\\x1b]0;title\\x07[bold]\\udcff has more than one file" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr and "\n::" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["state.json"], "nothing to scan"),
        (["state.json", URL], "goes after --redis or --postgres"),
        ([URL, "--transcripts", "."], "goes after --redis or --postgres"),
        (["state.json", "--transcripts", URL], "goes after --redis or --postgres"),
        (["state.json", "--redis", URL], "the Redis URL is not valid"),
        (["state.json", "--transcripts", ""], "--transcripts is empty"),
        (["state.json", "--transcripts", ".", "--timeout", "nan"], "the timeout must be"),
    ],
)
def test_a_wrong_call_writes_nothing_and_shows_no_password(tmp_path, arguments, cause):
    done = scan(*arguments, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr
    assert "hunter2" not in done.stdout + done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.needs("redis-server")
def test_a_store_that_fails_halfway_leaves_the_record_and_the_evidence_alone(tmp_path, service, redis_url):
    state, evidence = tmp_path / "state.json", tmp_path / "evidence"
    service.append("old", lines("a"))
    assert scan(state, "--transcripts", service.projects).returncode == 0
    before = state.read_bytes()
    service.append("new", lines(*(f"prompt {number}" for number in range(100))))
    service.collect()
    with breaking_relay(redis_url, after_bytes=3000, fault="drop") as url:
        done = scan(
            state, "--transcripts", service.projects, "--redis", url, "--evidence", evidence, "--json", "-"
        )
    assert (done.returncode, done.stdout) == (2, "")
    assert "cannot read Redis at 127.0.0.1" in done.stderr and password_of(url) not in done.stderr
    assert state.read_bytes() == before and not evidence.exists()
