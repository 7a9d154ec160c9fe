"""Reading an import: a folder of transcripts, or any source of rows."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.base.text import counted
from memconform.imports.expected import DETAILS, columns_of, origin_of, wrong_origin
from memconform.imports.fields import FieldFinder, as_names, as_number, as_text
from memconform.imports.imported import ORIGIN, ImportContents
from memconform.imports.namespaces import SessionNamespaces
from memconform.imports.raws import Raws, filled_in
from memconform.imports.result import some_sources
from memconform.imports.spec import ImportSpec
from memconform.parity.opening import open_source
from memconform.parity.questions import Question
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.rows import RowMapping
from memconform.rows.dumps import DumpSource
from memconform.scan.contents import RawFile, Transcripts
from memconform.scan.transcripts import find_transcripts
from memconform.source_audit.deciding.classification import LOSSLESS
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.digests import ABSENT, Column, column_of, digests_in
from memconform.source_audit.reading.entries import TYPES, Entry, time_of, tools_text
from memconform.source_audit.reading.raw_file import PACKED, blocks_of, sha256_of
from memconform.source_audit.reading.transcript import read_transcript
from memconform.stores.sorting import sorts_as_text
from memconform.stores.source import Source, described
from memconform.stores.sql.format import TABLE

_WORD = re.compile(r"[\w-]{1,30}")
_MOST_TYPES = 20
_ROWS_BETWEEN_PROGRESS = 1000


def read_import(
    spec: ImportSpec, sources: Sequence[SourceState], raws: Raws, progress: Progress
) -> ImportContents:
    record = {held.classification["source"]: held for held in sources}
    record = {source: filled_in(held, raws.get(source, ())) for source, held in record.items()}
    names = spec.names
    if len(names) == 1 and os.path.isdir(names[0]):  # noqa: PTH112 - a URL may be too long for a path
        folder = Path(names[0])
        if row_files := _files_of_rows(folder):
            names = row_files
        elif (files := _transcripts_in(folder, spec, progress)) is not None:
            return _read_transcripts(
                files, ImportContents(names[0], record, spec, not spec.unordered), progress
            )
    with open_source(names, RowMapping(null=spec.null)) as source:
        if isinstance(source, StoreSnapshot):
            raise InputError(f"{source.name} is a snapshot, which holds no text; give the store itself")
        return _read_rows(source, spec, record, progress)


def _read_rows(
    source: Source, spec: ImportSpec, record: Mapping[str, SourceState], progress: Progress
) -> ImportContents:
    imported, finder, hidden = ImportContents(source.name, record, spec), FieldFinder(spec), Counter[str]()
    types, wrong = spec.types, lru_cache(1024)(lambda name, origin: wrong_origin(record[name], origin))
    namespaces = SessionNamespaces(record)
    for count, row in enumerate(source.rows(), 1):
        line = row.line or 0
        value = finder.values(row.fields, source.layout).get
        name, uuid, kind = as_text(value("source")), as_text(value("uuid")), as_text(value("type"))
        if row.hidden:
            hidden[row.hidden] += 1
        else:
            kind, tools = types.get(kind, kind), as_names(value("tools"))
            entry = Entry(kind, uuid, as_text(value("timestamp")), as_text(value("text")), tools)
            origin = as_text(value("label")).strip().lower(), as_text(value("copy")), as_text(value("sha256"))
            rank, wrong_bits = as_number(value("order")), wrong(name, origin) if name in record else 0
            place = value("order", value("timestamp"))
            imported.add(name, entry, line, rank, wrong_bits, place if type(place) is str else "")
            if name in record and source.layout.namespace:
                namespaces.add(row.fields.get(source.layout.namespace), name, line)
            if origin[0] == LOSSLESS:
                imported.add_lossless_label(name, uuid, line)
            is_word = kind not in TYPES and kind != entry.text and _WORD.fullmatch(kind)
            if is_word and len(imported.own_types) < _MOST_TYPES:
                imported.own_types.add(kind)
        if count % _ROWS_BETWEEN_PROGRESS == 0:
            progress("imported rows", count, None)
    if imported.counts:
        finder.require_fields(source.name)
        imported.questions += finder.questions()
        if (namespace := source.layout.namespace) and namespace not in spec.ignore_field:
            imported.questions += namespaces.questions(namespace, finder.used["source"])
        imported.questions += (
            Question(f"These may not be all the rows: {doubt}. Are they?", ("--ignore", "unread-rows"))
            for doubt in source.doubts
        )
    imported.fields = finder.used
    if (path := finder.used.get("order") or finder.used.get("timestamp")) and "text-order" not in spec.ignore:
        imported.as_text = sorts_as_text(source, path)
    imported.likely_fields = dict(_likely_fields(finder, record))
    imported.lists_in_order = not spec.unordered and _lists_in_order(source)
    imported.notes += [f"not read: {what}" for what in described(source.companions)]
    imported.notes += [
        f"the store serves {counted(count, 'row')} to nobody ({why}), so they count as absent"
        for why, count in hidden.items()
    ]
    return imported


def _likely_fields(finder: FieldFinder, record: Mapping[str, SourceState]) -> Iterator[tuple[str, str]]:
    """For a role that no row has, a field that has such values in most of the first rows."""
    sample = [(record[source], fields) for source, fields in finder.sample if source in record]
    for role in {"uuid", *DETAILS, *ORIGIN} - finder.used.keys():
        fits, filled = Counter[str](), Counter[str]()
        for held, fields in sample:
            for path, value in fields.items():
                filled[path] += bool(value)
                fits[path] += bool(value) and _is_a_value_of(role, held, value)
        if likely := [path for path, count in fits.most_common() if 2 * count > filled[path]]:
            yield role, finder.shown(likely[0])


def _is_a_value_of(role: str, held: SourceState, value: Any) -> bool:
    if role in ORIGIN:
        return bool(value == origin_of(held)[role])
    text = tools_text(as_names(value)) if role == "tools" else as_text(value)
    digest = time_of(text) if role == "timestamp" else digests_in(column_of([text]))[0]
    return digest != ABSENT and digest in columns_of(held).get(role, ())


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


def _read_transcripts(files: Transcripts, imported: ImportContents, progress: Progress) -> ImportContents:
    # A record may know a set-aside copy as a source of its own.
    sessions = {name: raws for name, raws in files.by_source().items() if name in imported.record}
    sessions = {**files.sessions, **sessions}
    passed_over, imported.lines = 0, {}
    for done, (source, raws) in enumerate(sessions.items(), 1):
        served, held = [str(raw.path) for raw in _served(raws)], imported.record.get(source)
        passed_over += len(raws) - len(served)
        if held and len(served) == 1 and held.has_raw(sha256_of(served[0], source)):
            imported.identical.add(source)
            imported.counts[source] = len(held.entries)
        else:
            imported.lines[source] = b"".join(_read_transcript(path, source, imported) for path in served)
        progress("imported transcripts", done, len(sessions))
    strangers = [name for name, lines in imported.lines.items() if lines and not imported.counts[name]]
    if strangers := [
        name for name in strangers if name not in imported.record and name not in imported.spec.ignore_source
    ]:
        strangers = list(map(imported.ids.shown, strangers))
        question = f"The audit never saw {some_sources(strangers)}. Do those files belong in the import?"
        imported.questions.append(Question(question, ("--ignore", "other-sources")))
    if files.subagent_files:
        imported.notes.append(
            f"not audited, so not compared: {counted(files.subagent_files, 'subagent file')}"
        )
    if passed_over:
        copies = counted(passed_over, "set-aside or compressed copy", "set-aside or compressed copies")
        imported.notes.append(f"not read, since the session has its own file: {copies}")
    return imported


def _read_transcript(path: str, source: str, imported: ImportContents) -> Column:
    """Adds its entries, and returns its lines."""

    def add(entries: list[Entry]) -> None:
        for entry in entries:
            imported.add(source, entry)

    return read_transcript(blocks_of(path, source), LegacyLimits(), None, source, add).contents.lines


def _served(raws: Sequence[RawFile]) -> list[RawFile]:
    """One file in each project: the session's own, or else the largest copy."""
    own = [raw for raw in raws if not raw.is_set_aside]
    best_last = sorted(own or raws, key=lambda raw: (raw.is_lines, raw.path.suffix not in PACKED, raw.size))
    return list({raw.path.parent: raw for raw in best_last}.values())
