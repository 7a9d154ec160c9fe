"""Files and folders that need a name, and that not even `kill -9` may leave behind."""

import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def removed_if_killed(path: Path) -> Iterator[None]:
    """A shell waits for its input to end, which it does when we die. Other ends are the caller's to tidy."""
    command = ["/bin/sh", "-c", 'read -r _; rm -rf -- "$0"', str(path.absolute())]
    quiet = subprocess.DEVNULL
    with ExitStack() as stack:
        with suppress(FileNotFoundError):  # some containers have no shell
            sweeper = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
            )
            stack.callback(stack.enter_context(sweeper).kill)
        yield


@contextmanager
def private_folder() -> Iterator[Path]:
    """In `TMPDIR`. Only this user can enter it."""
    folder = Path(tempfile.gettempdir()) / f"memconform-{secrets.token_hex(8)}"
    with removed_if_killed(folder):  # before the folder exists, so that no kill comes between
        folder.mkdir(0o700)
        try:
            with tempfile.TemporaryDirectory(dir=folder) as inner:  # it also removes what is read-only
                yield Path(inner)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
