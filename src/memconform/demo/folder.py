"""The demo's folder. It appears whole or not at all, and never replaces anything."""

import json
import os
import shutil
import sqlite3
from itertools import count
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.sweeping import removed_if_killed
from memconform.demo import migrate
from memconform.demo.memories import points

SOURCE, BROKEN, FIXED, SCRIPT = "mem0.jsonl", "broken.db", "fixed.db", "migrate.py"


def unused_name() -> Path:
    names = ("memconform-demo" if number == 1 else f"memconform-demo-{number}" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))


def build(folder: Path) -> None:
    """Write the source store, and run both migrations on it."""
    if os.path.lexists(folder):
        raise InputError(f"{folder} already exists, and the demo replaces nothing; name a new folder")
    draft = folder.absolute().parent / f".memconform-demo.{os.urandom(6).hex()}.tmp"
    with removed_if_killed(draft):
        try:
            draft.mkdir(parents=True)
            export = "".join(f"{json.dumps(point, ensure_ascii=False)}\n" for point in points())
            (draft / SOURCE).write_text(export, encoding="utf-8")
            shutil.copyfile(migrate.__file__, draft / SCRIPT)
            migrate.migrate(migrate.broken, draft / SOURCE, draft / BROKEN)
            migrate.migrate(migrate.fixed, draft / SOURCE, draft / FIXED)
            draft.rename(folder)  # refused if a file, or a folder with files, has appeared there since
        except (OSError, sqlite3.Error) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot write {folder}: {reason}; name a folder in another place") from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)
