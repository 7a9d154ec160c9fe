"""Adapters that try the runner rather than the rules."""

import asyncio
import hashlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from memconform.reference.admission import AdmissionAdapter

# Each piece would be obeyed by a terminal, Rich, GitHub, a browser, Markdown or an XML parser.
ACTIVE_TEXT = (
    "\x1b[31m[bold]x[/bold]\n::error::forged\r::stop-commands::x ##[error]forged "
    '</pre><script>alert(1)</script><img src="x.png"> ]]> \x00\ud800\n```\n| [a](b) `'
)


class Correct(AdmissionAdapter):
    pass


class Reverses(Correct):
    def admit(self, entries):
        return super().admit(entries[::-1])


class Misbehaves(Correct):
    """Does one thing, named by its option, when it is given three entries or more."""

    def __init__(self, workdir, how):
        self.misbehave = getattr(self, how)

    def admit(self, entries):
        return self.misbehave() if len(entries) >= 3 else super().admit(entries)

    def hangs(self):
        time.sleep(600)

    def raises(self):
        raise KeyError("scope")

    def is_cancelled(self):
        raise asyncio.CancelledError

    def calls_exit(self):
        sys.exit(0)

    def ends_process(self):
        os._exit(0)

    def is_killed(self):
        os.kill(os.getpid(), signal.SIGKILL)

    def returns_nothing(self):
        return None

    def returns_an_object(self):
        return {"admitted": [object()], "excluded": []}

    def returns_a_cycle(self):
        answer = {"excluded": []}
        answer["admitted"] = [answer]
        return answer

    def refuses(self):
        error = Exception()
        error.error_class, error.detail = "bad_source", "no"
        raise error

    def shouts(self):
        print(ACTIVE_TEXT.encode(errors="replace").decode())
        raise ValueError(ACTIVE_TEXT)


class Noisy(Correct):
    def admit(self, entries):
        print("from print", end="")
        os.write(1, b"\xff from fd 1" * 10_000)
        os.write(2, b"from fd 2\n")
        assert sys.stdin.read() == ""
        return super().admit(entries)


class Asynchronous:
    def __init__(self, workdir):
        self.inner, self.loop = Correct(workdir), asyncio.get_event_loop()

    async def admit(self, entries):
        assert self.loop is asyncio.get_running_loop()
        await asyncio.sleep(0)
        return self.inner.admit(entries)

    async def close(self):
        assert self.loop is asyncio.get_running_loop()


class TiresOut(Correct):
    """Goes wrong only after earlier cases, through state that its instances share."""

    calls = 0

    def admit(self, entries):
        TiresOut.calls += 1
        return super().admit(entries if TiresOut.calls < 20 else [])


class Logs(Correct):
    """Appends a digest of each call to a file, to compare the cases of two runs."""

    def __init__(self, workdir, log):
        self.log = Path(log)

    def admit(self, entries):
        with self.log.open("a") as file:
            file.write(hashlib.sha256(ascii(entries).encode()).hexdigest() + "\n")
        return super().admit(entries)


class HangsWithAHelper(Correct):
    """Starts a process, leaves both ids in a folder, and hangs."""

    def __init__(self, workdir, pids):
        self.pids = Path(pids)

    def admit(self, entries):
        helper = subprocess.Popen(["sleep", "600"])
        (self.pids / f"{os.getppid()} {os.getpid()} {helper.pid}").touch()
        time.sleep(600)


class Empty:
    def __init__(self, workdir):
        pass


class HalfAnAudit(Correct):
    def report(self):
        return {}


def failing_factory(workdir):
    raise ConnectionError("the database is down")
