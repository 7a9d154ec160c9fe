"""The evidence folder: one file for each run, never changed or replaced once it has its name.

Two files cannot be replaced in one step. So a run's file is first written whole under a hidden name, then
STATE is replaced, and then the file gets its name. After a crash in between, the next run finishes the job.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.base.files import read_text, remove_drafts, sync_folder, write_atomically
from memconform.base.versions import require_version
from memconform.source_audit.deciding.examining import Examination
from memconform.source_audit.keeping.state import State
from memconform.source_audit.limits import MAX_FILE_BYTES
from memconform.source_audit.reading.digests import canonical_json

FORMAT = "memconform-audit-evidence"
VERSION = 1


class RunLog:
    """The evidence of one STATE. Use it only while holding that STATE's lock."""

    def __init__(self, folder: Path, state: Path) -> None:
        owner = sha256(os.fsencode(state.resolve())).hexdigest()[:16]
        self._pending = folder / f".pending-{owner}"

    def recover(self, checksum: str | None) -> None:
        """Settle what a crashed run left, given the checksum that STATE has now."""
        remove_drafts(self._pending)
        if self._pending.exists():
            heading, _ = read_evidence(self._pending)
            if checksum == heading["state_after"]:
                self.publish()
            elif checksum is not None and checksum == heading["state_before"]:
                self.withdraw()
            else:  # STATE has since been changed or deleted, so nothing tells whether the run took effect
                self.publish(suffix="-unconfirmed")

    def stage(self, heading: dict[str, Any], examinations: Sequence[Examination], state: State) -> None:
        heading = {
            "format": FORMAT,
            "version": VERSION,
            "time": datetime.now(UTC).isoformat(timespec="microseconds"),
            "revision": state.revision,
            "limits": asdict(state.limits),
            "sources": len(examinations),
            **heading,
        }
        write_atomically(self._pending, _lines(heading, examinations, state), private=True)

    def withdraw(self) -> None:
        with suppress(OSError):
            self._pending.unlink()

    def publish(self, suffix: str = "") -> Path:
        with self._pending.open("rb") as file:
            heading = json.loads(file.readline())
        stamp = datetime.fromisoformat(heading["time"]).strftime("%Y%m%dT%H%M%S.%fZ")
        # The name is unique: the owner tells STATE files apart, and the time tells their runs apart.
        owner = self._pending.name[-8:]
        path = self._pending.with_name(f"{stamp}-{owner}-revision-{heading['revision']}{suffix}.jsonl")
        self._pending.chmod(self._pending.stat().st_mode & 0o444)
        self._pending.rename(path)
        sync_folder(path.parent)
        return path


def _lines(heading: dict[str, Any], examinations: Sequence[Examination], state: State) -> Iterator[bytes]:
    held = {item.classification["source"]: item.classification for item in state.sources}
    yield json.dumps(heading, separators=(",", ":")).encode() + b"\n"
    for examined in examinations:
        line = {
            "source": examined.source,
            "outcome": examined.outcome,
            "observed": examined.observed,
            "raw_sha256": examined.raw_sha256,
            "preview_sha256": examined.preview_sha256,
            "vectors_sha256": examined.vectors_sha256,
            "collected_bytes": examined.collected_bytes,
            "held": held[examined.source],
        }
        yield canonical_json(line) + b"\n"


def read_evidence(path: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """A run's heading, and its line for each source."""
    try:
        heading, *sources = map(json.loads, read_text(path, MAX_FILE_BYTES).removesuffix("\n").split("\n"))
    except (ValueError, RecursionError):
        raise InputError(f"{path} is damaged: a line is not JSON") from None
    require_version(path, heading, FORMAT, VERSION)
    if heading.get("sources") != len(sources):
        raise InputError(f"{path} is damaged: it does not have a line for each source")
    return heading, sources
