"""Crashes, races, full disks and hostile sizes, with real processes."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from memconform.base.errors import InputError
from memconform.base.files import MIB
from memconform.source_audit import SourceAudit, audit_source
from memconform.source_audit.keeping.run_log import read_evidence
from memconform.source_audit.limits import MAX_FILE_BYTES, MAX_LINE_BYTES
from memconform.source_audit.reading import raw_file
from memconform.source_audit.state_file import open_state, run_on_state
from tests.support.audit_material import raw, seen, user, write_list
from tests.support.commands import REPOSITORY


@pytest.fixture
def start(tmp_path):
    """Starts `audit run` on the test's record, in a process group of its own that ends with the test."""
    started = []

    def start(listing, revision, *options, limits=()):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            for name, value in limits:
                resource.setrlimit(name, (value, value))

        command = [
            sys.executable,
            "-B",
            "-m",
            "memconform.source_audit",
            "run",
            tmp_path / "state.json",
            listing,
        ]
        process = subprocess.Popen(
            [*command, str(revision), "--evidence", tmp_path / "evidence", *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=prepare,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


def ended(process):
    """Returns once the process and all its workers are gone, since they share its pipes."""
    _, errors = process.communicate(timeout=120)
    return process.returncode, errors


def first_run(folder):
    run_on_state(folder / "state.json", [seen("old")], evidence=folder / "evidence")


def assert_whole_and_usable(folder):
    """The record is old or new, the next run works, and then the evidence tells exactly what happened."""
    sources = [found["source"] for found in open_state(folder / "state.json").report()["sources"]]
    assert sources in (["old"], ["new", "old"])
    assert len([read_evidence(path) for path in folder.glob("evidence/*.jsonl")]) <= len(sources)
    run_on_state(folder / "state.json", [seen("next")], evidence=folder / "evidence")
    logged = [read_evidence(path)[1][0]["source"] for path in sorted((folder / "evidence").iterdir())]
    assert logged == [*reversed(sources), "next"]
    assert not list(folder.glob(".*.tmp"))
    return "new" in sources


def sparse(path, size):
    with path.open("ab") as file:
        file.truncate(size)
    return path.name


@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_run_stopped_at_any_line_leaves_everything_old_or_new(stop, tmp_path):
    first_run(tmp_path / "start")
    subprocess.run(
        [sys.executable, "-m", "tests.support.audit_crashes", tmp_path, stop], cwd=REPOSITORY, check=True
    )
    landed = []
    for folder in tmp_path.glob("stopped-*"):
        landed.append(assert_whole_and_usable(folder))
    assert landed.count(True) > 5 and landed.count(False) > 50


@pytest.mark.parametrize(
    ("stop", "code", "message"),
    [
        (lambda parent, workers: os.killpg(parent.pid, signal.SIGINT), 130, "interrupted"),
        (lambda parent, workers: parent.kill(), -signal.SIGKILL, ""),
        (lambda parent, workers: workers[0].kill(), 2, "a worker died"),
    ],
    ids=["ctrl-c", "parent killed", "worker killed"],
)
def test_stopping_a_parallel_run_ends_its_workers_and_writes_nothing(stop, code, message, start, tmp_path):
    first_run(tmp_path)
    endless = sparse(tmp_path / "endless.jsonl", 1 << 39)
    process = start(write_list(tmp_path, seen("a", raw=endless), seen("b", raw=endless)), 2, "--jobs", "2")
    deadline, workers = time.monotonic() + 60, []
    while len(workers) < 2:
        assert time.monotonic() < deadline and process.poll() is None
        time.sleep(0.02)
        workers = [child for child in psutil.Process(process.pid).children() if child.open_files()]
        workers = [child for child in workers if any(endless in file.path for file in child.open_files())]
    stop(process, workers)
    returned, errors = ended(process)
    assert returned == code and message in errors and "Traceback" not in errors
    assert not assert_whole_and_usable(tmp_path)


@pytest.mark.parametrize(("room", "victim"), [(100, "evidence"), (2000, "state.json")])
def test_full_disk_leaves_everything_old(room, victim, start, tmp_path):
    first_run(tmp_path)
    listing = write_list(tmp_path, seen("new", raw=raw(*map(str, range(200)))))
    code, errors = ended(start(listing, 2, limits=[(resource.RLIMIT_FSIZE, room)]))
    assert code == 2 and errors.startswith("error: cannot write") and victim in errors
    assert len(list((tmp_path / "evidence").iterdir())) == 1
    assert not assert_whole_and_usable(tmp_path)


def test_one_of_eight_racing_runs_wins(start, tmp_path):
    # Slow enough to read that, without the lock, the runs would overlap.
    slow = sparse(tmp_path / "slow.jsonl", 40 * MIB)
    lists = [write_list(tmp_path, seen(f"s{n}", raw=slow), name=f"{n}.json") for n in range(8)]
    results = [ended(process) for process in [start(listing, 1) for listing in lists]]
    [winner] = [n for n, (code, _) in enumerate(results) if code == 0]
    assert sum(code == 1 and "stale_revision: " in errors for code, errors in results) == 7
    assert open_state(tmp_path / "state.json").report()["full_raw"] == [f"s{winner}"]
    assert len(list((tmp_path / "evidence").iterdir())) == 1


@pytest.fixture
def audit_while(tmp_path, monkeypatch):
    """Audits a transcript on which another process runs a statement after our first block is read."""
    path, content = tmp_path / "s.jsonl", raw(*map(str, range(10)))
    path.write_bytes(content)
    os.utime(path, (0, 0))
    monkeypatch.setattr(raw_file, "BLOCK_BYTES", 100)

    def audit_while(statement):
        blocks = raw_file._file_blocks

        def interrupted(*arguments):
            for index, block in enumerate(blocks(*arguments)):
                yield block
                if index == 0:
                    subprocess.run(
                        [sys.executable, "-c", f"import os; p = {str(path)!r}; {statement}"], check=True
                    )

        monkeypatch.setattr(raw_file, "_file_blocks", interrupted)
        return audit_source(seen(raw=path)), audit_source(seen(raw=content))

    return audit_while


@pytest.mark.parametrize(
    "statement",
    ["open(p, 'a').write('{half')", "os.remove(p)", "open(p + '2', 'w'); os.replace(p + '2', p)"],
    ids=["grows", "vanishes", "is replaced"],
)
def test_transcript_that_changes_while_read_is_measured_as_it_was_opened(statement, audit_while):
    found, as_opened = audit_while(statement)
    assert found == as_opened


@pytest.mark.parametrize(
    ("statement", "reason"),
    [("os.truncate(p, 150)", "shrank"), ("open(p, 'r+').write(' ')", "was rewritten")],
)
def test_transcript_whose_bytes_are_gone_while_read_is_an_error(statement, reason, audit_while):
    with pytest.raises(InputError, match=f"source 's'.*{reason} while it was read"):
        audit_while(statement)


def test_rerun_does_not_trust_size_or_modification_time(tmp_path):
    path, audit = tmp_path / "s.jsonl", SourceAudit()
    for revision, content in enumerate([raw("a"), raw("b")], 1):
        path.write_bytes(content)
        os.utime(path, (0, 0))
        outcome = audit.run([seen(raw=path)], revision)["s"]["outcome"]
    assert outcome == "updated"


CAPS = [(resource.RLIMIT_AS, 400 * MIB), (resource.RLIMIT_CPU, 30)]


def nested(depth):
    return json.dumps(user("b")).encode()[:-1] + b',"x":' + b"[" * depth + b"]" * depth + b"}"


def test_line_past_a_limit_costs_only_its_source_the_certificate(start, tmp_path):
    sparse(tmp_path / "long.jsonl", 8 * MAX_LINE_BYTES)
    with (tmp_path / "long.jsonl").open("ab") as file:
        file.write(b"\n" + raw("a"))
    observations = [seen("deep", raw=raw("a", nested(1_000_000))), seen("long", raw="long.jsonl")]
    listing = write_list(tmp_path, *observations, seen("within", raw=raw(nested(500))))
    assert ended(start(listing, 1, "--jobs", "1", limits=CAPS)) == (0, "")
    sources = open_state(tmp_path / "state.json").report()["sources"]
    assert [
        (found["confidence"], found["raw"]["entries"], found.get("first_unparsed")) for found in sources
    ] == [
        ("lossy", 1, {"line": 2, "reason": "nested too deeply"}),
        ("lossy", 1, {"line": 1, "reason": "longer than 64 MiB"}),
        ("lossless", 1, None),
    ]


def test_list_past_the_limit_is_refused_unread(start, tmp_path):
    sparse(tmp_path / "huge.json", MAX_FILE_BYTES + 1)
    code, errors = ended(start(tmp_path / "huge.json", 1, limits=CAPS))
    assert code == 2 and "larger than the limit of 4,096 MiB" in errors
