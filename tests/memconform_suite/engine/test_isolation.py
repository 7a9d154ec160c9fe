"""Whatever an adapter does, the run goes on and says what happened."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from memconform_suite import AdapterSpec, UsageError
from memconform_suite.failures import TimedOut
from memconform_suite.generators.rows import good_row
from memconform_suite.transport.messages import PROTOCOL
from memconform_suite.transport.opening import open_adapter
from tests.memconform_suite.engine.running import ADAPTERS, LAYER, ORDER, check
from tests.support.commands import REPOSITORY

BRIDGE = "bridge.salience-kept"


@pytest.mark.parametrize(
    ("how", "kind", "message"),
    [
        ("hangs", "timeout", "admit() gave no answer within 1 s"),
        ("raises", "crash", "admit() raised KeyError: 'scope'"),
        ("is_cancelled", "crash", "admit() raised CancelledError"),
        ("is_killed", "crash", "killed by SIGKILL during admit()"),
        ("calls_exit", "exit", "admit() called sys.exit(0)"),
        ("ends_process", "exit", "exited with status 0 during admit()"),
        ("returns_nothing", "malformed_answer", "Expected `object`, got `null`"),
        ("returns_an_object", "malformed_answer", "$.admitted[0]"),
        ("returns_a_cycle", "malformed_answer", "$.admitted[0]"),
        ("refuses", "wrong_answer", "the result of admit()"),
    ],
)
def test_misbehaviour_fails_its_rule_and_the_next_rule_runs(how, kind, message):
    timeout = 1 if how == "hangs" else 30
    failed, later = check("Misbehaves", options={"how": how}, timeout=timeout, rules=[ORDER, BRIDGE]).rules
    assert (failed.status, failed.failure.kind) == ("failed", kind)
    assert message in failed.failure.message
    assert later.status == "passed"


def test_a_crash_shows_only_the_adapters_frames():
    traceback = check("Misbehaves", options={"how": "raises"}).rules[0].failure.traceback
    assert 'raise KeyError("scope")' in traceback
    assert "local.py" not in traceback


def test_a_hang_shows_where_and_later_hangs_are_waited_for_less():
    with open_adapter(AdapterSpec(f"{ADAPTERS}:Misbehaves", options={"how": "hangs"}, timeout=3)) as adapter:
        with pytest.raises(TimedOut, match=r"within 3 s$"):
            adapter.call("admit", [{}] * 3)
        assert "in hangs" in adapter._connection.take_printed()
        adapter.start_over()
        with pytest.raises(TimedOut, match="within 1 s, after an earlier call hung for 3 s"):
            adapter.call("admit", [{}] * 3)


@pytest.mark.parametrize("adapter", ["Noisy", "Asynchronous"])
def test_prints_and_coroutines_do_no_harm(adapter, capfd):
    assert check(adapter, rules=[LAYER]).verdict == "passed"
    assert capfd.readouterr() == ("", "")


def test_a_failure_that_needs_earlier_cases_says_so():
    failure = check("TiresOut").rules[0].failure
    assert "passed in a new process" in failure.notes[0]


def test_an_adapter_opened_outside_rules_must_have_what_is_needed():
    spec = AdapterSpec(f"{ADAPTERS}:Correct")
    with open_adapter(spec, needs=("admit",)) as adapter:
        assert adapter.call("admit", []) == {"admitted": [], "excluded": []}
        assert adapter.workdir.is_dir()
    assert not adapter.workdir.exists()
    with pytest.raises(UsageError, match="has no recall"), open_adapter(spec, needs=("recall",)):
        pass


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    with suppress(OSError), open(f"/proc/{pid}/stat") as stat:  # noqa: PTH123
        return stat.read().rpartition(")")[2].split()[0] != "Z"  # a container may have no reaper
    return True


@pytest.mark.parametrize(
    ("jobs", "signal_number"),
    [(1, signal.SIGTERM), (2, signal.SIGINT), (2, signal.SIGKILL)],
)
def test_an_interrupted_check_leaves_no_process_and_no_folder(tmp_path, jobs, signal_number):
    pids, scratch = tmp_path / "pids", tmp_path / "scratch"
    pids.mkdir()
    scratch.mkdir()
    arguments = [f"{ADAPTERS}:HangsWithAHelper", f"--option=pids={pids}", f"--jobs={jobs}", "--timeout=300"]
    with subprocess.Popen(
        [sys.executable, "-m", "memconform", "check", *arguments, "--rule", ORDER, "--rule", LAYER],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch), "PYTHONPATH": str(REPOSITORY)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        try:
            eventually(lambda: len(list(pids.iterdir())) == jobs)
            process.send_signal(signal_number)
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == (-signal.SIGKILL if signal_number == signal.SIGKILL else 130)
    started = [int(pid) for file in pids.iterdir() for pid in file.name.split()]
    eventually(lambda: not any(map(is_running, started)))
    eventually(lambda: not list(scratch.iterdir()))


HUNG_COMMAND = """
import json, os, pathlib, subprocess, sys, time
for line in sys.stdin:
    request = json.loads(line)
    results = {
        "hello": {"protocol": PROTOCOL, "version": 1},
        "open": {"methods": ["admit", "to_legacy", "recall_legacy"]},
        "close": None,
        "destroy": None,
    }
    if request["method"] not in results:
        helper = subprocess.Popen(["sleep", "300"])
        pathlib.Path("pids", f"{os.getpid()} {helper.pid}").touch()
        time.sleep(300)
    print(json.dumps({"id": request["id"], "result": results[request["method"]]}), flush=True)
"""


@pytest.mark.parametrize(
    ("arguments", "adapters"),
    [
        (["check", "--jobs=1", "--rule", ORDER], 1),
        (["check", "--jobs=2", "--rule", ORDER, "--rule", LAYER], 2),
        (["parity", "corpus/rows.jsonl"], 1),
        (["snapshot", "record", "corpus"], 1),
    ],
)
def test_a_hung_command_and_its_helper_end_when_we_are_killed(tmp_path, arguments, adapters):
    for folder in ("pids", "corpus"):
        (tmp_path / folder).mkdir()
    (tmp_path / "corpus/rows.jsonl").write_text(json.dumps(good_row("m1").entry))
    (tmp_path / "hung.py").write_text(HUNG_COMMAND.replace("PROTOCOL", repr(PROTOCOL)))
    command = ["--exec", shlex.join([sys.executable, "hung.py"]), "--timeout=300"]
    with subprocess.Popen(
        [sys.executable, "-m", "memconform", *arguments, *command],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as process:
        try:
            eventually(lambda: process.poll() is not None or len(list(tmp_path.glob("pids/*"))) == adapters)
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL
    started = [int(pid) for file in tmp_path.glob("pids/*") for pid in file.name.split()]
    eventually(lambda: not any(map(is_running, started)))
