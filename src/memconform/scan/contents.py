"""What the three readers find, before it is joined into observations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memconform.source_audit.reading.raw_file import PACKED
from memconform.source_audit.reading.set_aside import is_set_aside

JsonRow = dict[str, Any]  # a preview row or a vector row


@dataclass(frozen=True)
class RedisSession:
    """What Redis holds for one session."""

    rows: Sequence[JsonRow] = ()
    path: str | None = None  # the file that the collector last indexed, on the collector's machine
    size: int | None = None  # that file's size, written before a pass adds its rows
    offset: int | None = None  # how far it has been read, written after a pass adds its rows
    malformed: tuple[str, ...] = ()


@dataclass(frozen=True)
class RawFile:
    path: Path
    size: int

    @property
    def is_set_aside(self) -> bool:
        return is_set_aside(self.path.name)

    @property
    def unpacked_name(self) -> str:
        return self.path.stem if self.path.suffix in PACKED else self.path.name

    @property
    def is_lines(self) -> bool:
        """A session that was a document goes on as lines, in a file beside it."""
        return self.path.suffix != ".json"


@dataclass(frozen=True)
class Transcripts:
    sessions: Mapping[str, Sequence[RawFile]] = field(default_factory=dict)
    subagent_files: int = 0
    passed_over: Sequence[Path] = ()  # named like transcripts, but not the file of any session
    unread: Sequence[Path] = ()  # named like copies of a transcript, in a form that we do not read

    def by_source(self) -> dict[str, Sequence[RawFile]]:
        """Also each orphaned copy under its own name, since the collector takes it for a session."""
        copies = [file for files in self.sessions.values() for file in files if file.is_set_aside]
        named = {file.unpacked_name.removesuffix(".jsonl"): [file] for file in copies}
        return {**named, **self.sessions}
