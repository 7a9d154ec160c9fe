import threading

from tests.conformant.sharing import LockedFile


class LosesOnTheThirdTry(LockedFile):
    """Forgets every write, but only in the third folder that is written to."""

    traits = {"threads": True}
    folders = {}

    def write(self, records):
        if self.folders.setdefault(self.workdir, len(self.folders)) != 2:
            super().write(records)


class Deadlocks(LockedFile):
    def __init__(self, workdir):
        super().__init__(workdir)
        self._entered = threading.Lock()

    def write(self, records):
        if not self._entered.acquire(blocking=False):
            self.wait_for_ever()
        super().write(records)
        self._entered.release()

    def wait_for_ever(self):
        threading.Event().wait()


class ReturnsCoroutines(LockedFile):
    """Correct. Its `write` is async behind a plain function, as under a decorator."""

    def write(self, records):
        async def later():
            LockedFile.write(self, records)

        return later()


class WritesNothing(LockedFile):
    def write(self, records):
        pass


class Forgetful(LockedFile):
    durable = False
