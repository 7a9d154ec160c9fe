"""Keeping a case's folder in memory. On a disk, a real store spends most of a check waiting for `fsync`."""

import os
import secrets
import shutil
from typing import Final

from memconform_suite.calling import Connection

ROOT: Final = "/dev/shm"
_LEAST_FREE = 2**30  # a container's is often only 64 MB


def new_memory_folder() -> str:
    """A name for a folder that is not made yet. Empty if there is no room, or the user chose a place."""
    if os.environ.get("TMPDIR") or not os.access(ROOT, os.W_OK):
        return ""
    return f"{ROOT}/memconform-{secrets.token_hex(8)}" if shutil.disk_usage(ROOT).free >= _LEAST_FREE else ""


def memory_folder_of(connection: Connection) -> str:
    """Only for a Python adapter with traits: an older one, or a container, may count on the usual place."""
    return getattr(connection, "memory_folder", "") if connection.traits.are_declared else ""
