"""Taking a snapshot of a store."""

import json
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from memconform.base.errors import InputError
from memconform.base.files import MIB, write_atomically
from memconform.base.progress import Progress, no_progress
from memconform.parity.checks.listing import doubts_about, require_rows
from memconform.parity.comparison import rows_served
from memconform.parity.conversations.ordering import Ordering
from memconform.parity.conversations.turns import with_position
from memconform.parity.keys import key_rows
from memconform.parity.learning import mapping_of_one
from memconform.parity.learning.ordering import is_set_aside, ordering_of
from memconform.parity.mapping import Mapping, SideMapping, SideSettings
from memconform.parity.privacy import Privacy, owners_that_are_texts, owners_that_quote_texts, repeats_text
from memconform.parity.private_names import is_column, map_keys, names_kept_from_errors, with_text_as
from memconform.parity.sampling import Sampling
from memconform.parity.side import Side
from memconform.parity.snapshots.recording import record_searches
from memconform.parity.snapshots.stored import (
    COLUMNS,
    DOTTED,
    FORMAT,
    KEY,
    VERSION,
    Checksum,
    SnapshotHeader,
    SnapshotRow,
    StoreSnapshot,
    readable_fields,
)
from memconform.parity.tables.opening import dump_tables
from memconform.parity.values import (
    Fields,
    SaltedHash,
    ValueComparer,
    hashed_number,
    instant_of,
    map_texts,
    no_hasher,
    typed_cell,
    with_empty_objects,
)
from memconform.parity.words import is_phrase
from memconform.parity.workspace import Workspace, open_workspace, path_of
from memconform.stores.source import Source, merged
from memconform.stores.sql.quoting import literal
from memconform.stores.store import StoreSource


class SnapshotSummary(NamedTuple):
    rows: int
    searched: int
    mapping: SideMapping
    doubts: list[str]


def require_new(file: Path) -> None:
    """An earlier snapshot may be all that is left of the store as it was."""
    if os.path.lexists(file):
        raise InputError(f"{file} exists; choose another name for the snapshot, or remove it first")


def take_store_snapshot(
    source: Source,
    file: Path,
    settings: SideSettings,
    sampling: Sampling,
    *,
    expect_rows: int | None = None,
    progress: Progress = no_progress,
) -> SnapshotSummary:
    if isinstance(source, StoreSnapshot):
        raise InputError(f"{source.file} is a snapshot already; give the store itself")
    if isinstance(source, StoreSource):
        source.is_busy = source.is_at_one_instant
    with open_workspace() as workspace:
        side = Side(workspace, source, "before", progress)
        side.load(dump_tables(workspace, source))
        side.survey()
        require_rows(source.name, len(side), expect_rows)
        with names_kept_from_errors(side):
            mapping, hasher = mapping_of_one(side, settings), SaltedHash(os.urandom(16))
        scopes = key_rows(Mapping(mapping, mapping, ()), (side,), progress)
        doubts = doubts_about(source, rows_served(workspace, scopes, "olds"), expect_rows)
        found, cues, strays, answered = record_searches(side, mapping, hasher, scopes, sampling, progress)
        levels = () if side.layout.scope else mapping.owners.levels
        pinned = SideSettings(None, levels, mapping.own_id, mapping.text, None, mapping.visibility)
        pinned = msgspec.structs.replace(pinned, conversation=settings.conversation, order=settings.order)
        ordering = Ordering()
        if not is_set_aside(settings):
            with names_kept_from_errors(side):
                ordering = with_position(side, ordering_of(side, settings, mapping, no_hasher))
        texts = owners_that_are_texts(workspace, {id: id for id in scopes.ids}, ["olds"])
        privacy = Privacy([*texts, *owners_that_quote_texts(scopes, [(side, "olds", mapping.text)])])
        row_hasher = _RowHasher(side, pinned, hasher, privacy, ordering)
        lines, checksum, longest = workspace.scratch_file(), Checksum(), MIB
        for number, row in enumerate(side):
            sketch = None if row.sketch is None else list(map(float, row.sketch))
            search = msgspec.json.encode(found[number]).decode() if number in found else None
            entry = SnapshotRow(
                number,
                json.dumps(row_hasher.hashed(with_empty_objects(row), row.dotted)),
                row.hidden,
                sketch,
                None,
                search,
            )
            checksum.add(entry)
            longest = max(longest, lines.write(f"{json.dumps(entry._asdict())}\n".encode()))
        lines.flush()
        side.require_unchanged()
        now = datetime.now(UTC).isoformat(timespec="seconds")
        heading = SnapshotHeader(
            source.name,
            now,
            hasher.salt.hex(),
            len(side),
            side.layout,
            pinned,
            doubts,
            [],
            cues,
            row_hasher.ids,
            companions=tuple(
                msgspec.structs.replace(each, digest=each.digest and hasher(each.digest))
                for each in merged(source.companions).values()
            ),
            search_settings=source.search_settings,
            strays=strays,
            table_settings=source.table_settings,
            blob_bits=source.blob_bits,
            has_sealed_keys=row_hasher.has_sealed_keys,
            notes_dots=True,
            ordering=ordering,
            answered=answered,
        )
        document = {"format": FORMAT, "version": VERSION, **msgspec.to_builtins(heading, str_keys=True)}
        _write(
            workspace, file, path_of(lines), longest, document | {"checksum": checksum.with_header(document)}
        )
    return SnapshotSummary(len(side), len(found), mapping, doubts)


def _write(workspace: Workspace, file: Path, lines: str, longest: int, document: dict[str, Any]) -> None:
    made = workspace.folder / "snapshot.parquet"
    workspace.run(f"""
        COPY (
            FROM read_json({lines}, columns = {COLUMNS}, format = 'newline_delimited',
                maximum_object_size = {longest + 1})
            ORDER BY n
        ) TO {literal(str(made))}
        (FORMAT parquet, COMPRESSION zstd, KV_METADATA {{{KEY}: {literal(json.dumps(document))}}})
    """)
    require_new(file)
    with made.open("rb") as content:
        write_atomically(file, iter(lambda: content.read(MIB), b""), private=True)


class _RowHasher:
    """Puts digests in place of all that may be text. Numbers and times stay, as their spelling may vary."""

    def __init__(
        self, side: Side, settings: SideSettings, hasher: SaltedHash, privacy: Privacy, ordering: Ordering
    ) -> None:
        self._is_untyped, self._settings, self._hasher, self._privacy = (
            side.layout.is_untyped,
            settings,
            hasher,
            privacy,
        )
        self._readable = readable_fields(side.layout, settings)
        self._of_order = set(ordering.fields if ordering.evidence != "none" else ()) - {*ordering.titles}
        self._of_order -= {*self._readable, settings.text_field}
        self.ids = 0  # that were hashed
        self.has_sealed_keys = False
        columns = (name for name in side.names if is_column(name, side))
        self._plain_names = {*self._readable, settings.text_field, *columns}
        self._key = lru_cache(maxsize=1 << 12)(self._hashed_key)

    def hashed(self, fields: Fields, dotted: Sequence[str]) -> Fields:
        hashed: Fields = map_keys(self._with_hashed_values(fields), self._key)
        return hashed | {DOTTED: list(map(self._key, dotted))} if dotted else hashed

    def _hashed_key(self, key: str) -> str:
        hashed = key if key in self._plain_names else with_text_as(key, self._hasher)
        self.has_sealed_keys |= hashed != key
        return hashed

    def _with_hashed_values(self, fields: Fields) -> Fields:
        text_field = self._settings.text_field or ""

        def of_id(id: str) -> str:
            is_text = self._privacy.is_text(id) or repeats_text(id, fields.get(text_field))
            self.ids += is_text
            return self._hasher(id) if is_text else id

        hashed = {
            name: map_texts(value, of_id) if name in self._readable else self._value(value, is_cell=True)
            for name, value in fields.items()
        }
        for name in self._of_order & fields.keys():
            is_word = not is_phrase(word := str(value := fields[name])) and not isinstance(value, list)
            if is_word and not repeats_text(word, fields.get(text_field)):
                hashed[name] = value
        return hashed | (
            {text_field: ValueComparer(self._hasher).of_text(fields[text_field])}
            if fields.get(text_field, {}) != {}
            else {}
        )

    def _value(self, value: Any, *, is_cell: bool = False) -> Any:
        if isinstance(value, dict):
            return {key: self._value(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._value, value))
        if isinstance(value, str):
            if self._is_untyped and is_cell and (typed := typed_cell(value)) is not value:
                is_number = type(typed) in (int, float)
                return hashed_number(value, typed, self._hasher) if is_number else self._value(typed)
            return value if instant_of(value) else self._hasher(value)
        is_number = self._is_untyped and type(value) in (int, float)
        return hashed_number(str(value), value, self._hasher) if is_number else value
