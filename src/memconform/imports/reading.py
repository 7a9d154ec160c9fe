"""Reading an import: a folder of transcripts, or any source of rows."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.base.text import counted
from memconform.imports.fields import FieldFinder, as_number, as_text
from memconform.imports.imported import Imported
from memconform.imports.raws import entries_in
from memconform.parity.opening import open_source
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.rows import RowMapping
from memconform.rows.dumps import DumpSource
from memconform.scan.contents import RawFile, Transcripts
from memconform.scan.transcripts import find_transcripts
from memconform.source_audit.deciding.classification import LOSSLESS
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import ABSENT, digests_in
from memconform.source_audit.reading.raw_file import blocks_of
from memconform.stores.source import Source, described
from memconform.stores.sql.format import TABLE

_ROWS_BETWEEN_PROGRESS = 1000


@dataclass(frozen=True)
class ImportSpec:
    """Where an import is, and how to read it."""

    names: Sequence[str]
    fields: Mapping[str, str | None] = field(default_factory=dict)  # the path for a role, such as "text"
    unordered: bool = False  # the order of a file's rows means nothing
    allow_outside: bool = False
    null: str | None = None  # the word for no value in CSV

    @property
    def named(self) -> dict[str, str]:
        return {role: path for role, path in self.fields.items() if path is not None}


def read_import(spec: ImportSpec, sources: Sequence[SourceState], progress: Progress) -> Imported:
    record = {held.classification["source"]: held for held in sources}
    if "" in spec.names:  # as a path it would be the current folder
        raise InputError("the name of the import is empty; is a variable unset?")
    names = spec.names
    if len(names) == 1 and os.path.isdir(names[0]):  # noqa: PTH112 - a URL may be too long for a path
        folder = Path(names[0])
        if row_files := _files_of_rows(folder):
            names = row_files
        elif (files := _transcripts_in(folder, spec, progress)) is not None:
            imported = Imported(names[0], record, lists_in_order=not spec.unordered, has_only_entries=True)
            return _read_transcripts(files, imported, progress)
    with open_source(names, RowMapping(null=spec.null)) as source:
        if isinstance(source, StoreSnapshot):
            raise InputError(f"{source.name} is a snapshot, which holds no text; give the store itself")
        return _read_rows(source, spec, record, progress)


def _read_rows(
    source: Source, spec: ImportSpec, record: Mapping[str, SourceState], progress: Progress
) -> Imported:
    imported, finder, hidden = Imported(source.name, record), FieldFinder(spec.named), Counter[str]()
    for count, row in enumerate(source.rows(), 1):
        values = finder.values(row.fields, source.layout)
        name, uuid = as_text(values.get("source")), as_text(values.get("uuid"))
        if row.hidden:
            hidden[row.hidden] += 1
        else:
            rank, time = as_number(values.get("order")), as_number(values.get("time"))
            imported.add(name, uuid, as_text(values.get("text")), row.line or 0, rank, time)
            if as_text(values.get("label")).strip().lower() == LOSSLESS:
                imported.add_lossless_label(name, uuid, row.line or 0)
        if count % _ROWS_BETWEEN_PROGRESS == 0:
            progress("imported rows", count, None)
    if imported.counts:
        finder.require_fields(source.name, needs_uuid=_has_uuids(imported))
    imported.fields = {role: ", ".join(paths) for role, paths in finder.used.items() if paths}
    imported.lists_in_order = not spec.unordered and _lists_in_order(source)
    imported.doubts += source.doubts if imported.counts else ()
    imported.notes += [f"not read: {what}" for what in described(source.companions)]
    imported.notes += [
        f"the store serves {counted(count, 'row')} to nobody ({why}), so they count as absent"
        for why, count in hidden.items()
    ]
    return imported


def _has_uuids(imported: Imported) -> bool:
    known = (imported.record[source] for source in imported.counts if source in imported.record)
    return any(uuid != ABSENT for held in known for uuid in digests_in(held.entries.uuids))


def _lists_in_order(source: Source) -> bool:
    """People choose the order of a plain file and of their own `rows()`. A store chooses that of its dump."""
    return source.layout.name == (TABLE.layout.name if isinstance(source, DumpSource) else "custom")


def _files_of_rows(folder: Path) -> list[str]:
    """The folder's JSON lines, if they are rows. No line of a transcript has `source` and `text`."""
    paths = sorted([*folder.glob("*.jsonl"), *folder.glob("*.jsonl.gz")])
    files = [str(path) for path in paths if path.is_file() and path.stat().st_size]
    if files:
        head = next(blocks_of(files[0], files[0]), b"")
        with suppress(ValueError, TypeError, RecursionError):
            if {"source", "text"} <= set(json.loads(head.partition(b"\n")[0])):
                return files
    return []


def _transcripts_in(folder: Path, spec: ImportSpec, progress: Progress) -> Transcripts | None:
    """None if the folder may be a store. An empty one is an import of nothing."""
    files = find_transcripts(folder, progress, allow_outside=spec.allow_outside)
    if not files.sessions and any(path.is_file() for path in folder.rglob("*")):
        return None
    if spec.named:
        raise InputError(
            f"{folder} is read as transcripts, which have no fields; if it holds rows, name its files"
        )
    return files


def _read_transcripts(files: Transcripts, imported: Imported, progress: Progress) -> Imported:
    # A record may know a set-aside copy as a source of its own.
    sessions = {name: raws for name, raws in files.by_source().items() if name in imported.record}
    sessions = {**files.sessions, **sessions}
    passed_over = 0
    for done, (source, raws) in enumerate(sessions.items(), 1):
        served = _served(raws)
        passed_over += len(raws) - len(served)
        for raw in served:
            for entry in entries_in(blocks_of(str(raw.path), source)):
                imported.add(source, entry.uuid, entry.text)
        progress("imported transcripts", done, len(sessions))
    imported.notes.append("lines that are no entries, such as tool results, were not compared")
    if passed_over:
        copies = counted(passed_over, "set-aside or compressed copy", "set-aside or compressed copies")
        imported.notes.append(f"not read, since the session has its own file: {copies}")
    return imported


def _served(raws: Sequence[RawFile]) -> list[RawFile]:
    """One file in each project: the session's own, or else the largest copy."""
    own = [raw for raw in raws if not raw.is_set_aside]
    best_last = sorted(own or raws, key=lambda raw: (raw.path.suffix != ".gz", raw.size))
    return list({raw.path.parent: raw for raw in best_last}.values())
