"""The pool ends by itself, whenever a worker is stopped."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from multiprocessing.connection import Connection
from pathlib import Path

import pytest

from memconform.source_audit.workers import open_executor
from tests.support.commands import REPOSITORY


def send_half_a_result(marker, *, then_die):
    """Runs in a worker, and makes it stop in the middle of the next message that it sends."""

    def send_half(pipe, message):
        os.write(pipe.fileno(), message[: len(message) // 2])
        marker.touch()
        if then_die:
            os.kill(os.getpid(), signal.SIGKILL)
        signal.pause()

    Connection._send = send_half
    return "x" * 1000


def scenario(name, marker):
    error = {"refused": ValueError, "ctrl-c": KeyboardInterrupt, "worker killed": BrokenExecutor}[name]
    with pytest.raises(error), open_executor(2) as pool:
        other = pool.submit(time.sleep, 600)
        pool.submit(send_half_a_result, marker, then_die=error is BrokenExecutor)
        if error is BrokenExecutor:
            other.result()
        else:
            while not marker.exists():
                time.sleep(0.01)
            raise error


@pytest.mark.parametrize("name", ["refused", "ctrl-c", "worker killed"])
def test_pool_ends_while_a_worker_is_sending_its_result(name, tmp_path):
    # In a process of its own, so that a hang fails this test and stops no other.
    command = [sys.executable, "-m", __name__, name, tmp_path / "half sent"]
    ended = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, timeout=45)
    assert (ended.returncode, ended.stderr) == (0, "") and (tmp_path / "half sent").exists()


def test_bug_in_a_worker_keeps_its_traceback_and_the_pool_goes_on():
    with open_executor(2) as pool:
        failed, later = pool.submit(Path, 5), [pool.submit(abs, -n) for n in range(9)]
    assert isinstance(failed.exception(), TypeError) and "pathlib" in failed.exception().__notes__[0]
    assert [future.result() for future in later] == list(range(9))


if __name__ == "__main__":
    scenario(sys.argv[1], Path(sys.argv[2]))
