"""Taking a snapshot of a store."""

import json
import os
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from memconform.base.errors import InputError
from memconform.base.files import MIB, write_atomically
from memconform.base.progress import Progress, no_progress
from memconform.parity.finder import Finder, Standing
from memconform.parity.flat_rows import FlatRow
from memconform.parity.keys import BEFORE, Keys
from memconform.parity.learning import mapping_of_one
from memconform.parity.levels import SINGLE_USER
from memconform.parity.mapping import Mapping, SideMapping, SideSettings
from memconform.parity.partial import doubts_about
from memconform.parity.reading import read_side
from memconform.parity.sampling import OWNERS_FOR_EACH_CUE, Sampling
from memconform.parity.side import Side
from memconform.parity.snapshots.stored import FORMAT, KEY, VERSION, Heading
from memconform.parity.values import Seal, instant_of, typed_cell
from memconform.parity.workspace import open_workspace
from memconform.stores.source import Source

_COLUMNS = (
    "{'n': 'BIGINT', 'fields': 'VARCHAR', 'hidden': 'VARCHAR', 'sketch': 'DOUBLE[]', 'standing': 'INTEGER'}"
)


class Taken(NamedTuple):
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
) -> Taken:
    side = read_side(source, "Reading the rows", progress)
    if not len(side):
        raise InputError(f"{source.name} holds no rows, so there is nothing to take")
    mapping, seal = mapping_of_one(side, settings), Seal(os.urandom(16))
    with open_workspace() as workspace, tempfile.TemporaryFile("w+") as lines:
        keys = Keys(Mapping(mapping, mapping, ()), (side, side))
        keys.fill(workspace, BEFORE, no_progress)
        doubts = doubts_about(source, len(side), keys.served(workspace, BEFORE), expect_rows)
        drawn = [number for (number,) in sampling.drawn(workspace, "n", "olds a WHERE NOT hidden")]
        standings, cues = _searched(
            Finder(source, mapping), side, drawn if source.searches_by else [], sampling, seal, progress
        )
        longest = MIB
        for number, row in enumerate(side):
            fields = json.dumps(_sealed_fields(row, mapping, seal))
            stored = {
                "fields": fields,
                "hidden": row.hidden,
                "sketch": row.sketch,
                "standing": standings.get(number),
            }
            longest = max(longest, lines.write(f"{json.dumps({'n': number, **stored})}\n"))
        lines.flush()
        side.require_unchanged()
        levels = () if side.layout.scope else mapping.owners.levels or (SINGLE_USER,)
        pinned = SideSettings(None, levels, mapping.own_id, mapping.text, None, mapping.visibility)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        heading = Heading(
            source.name,
            now,
            seal.salt.hex(),
            len(side),
            side.layout,
            pinned,
            doubts,
            list(source.unread),
            cues,
        )
        document = json.dumps({"format": FORMAT, "version": VERSION, **msgspec.to_builtins(heading)})
        made = workspace.folder / "snapshot.parquet"
        workspace.run(f"""
            COPY (
                FROM read_json('/dev/fd/{lines.fileno()}', columns = {_COLUMNS}, format = 'newline_delimited',
                    maximum_object_size = {longest + 1})
                ORDER BY n
            ) TO {_literal(str(made))}
            (FORMAT parquet, COMPRESSION zstd, KV_METADATA {{{KEY}: {_literal(document)}}})
        """)
        require_new(file)
        with made.open("rb") as content:
            write_atomically(file, iter(lambda: content.read(MIB), b""))
    return Taken(len(side), len(standings), mapping, doubts)


def _searched(
    finder: Finder, side: Side, drawn: list[int], sampling: Sampling, seal: Seal, progress: Progress
) -> tuple[dict[int, Standing], dict[str, dict[int, list[Any]]]]:
    if sampling.cues and not finder.by_text:
        raise InputError("cues need a store that is searched by text; give the application's own object")
    standings, askers = {}, dict[object, int]()
    for done, number in enumerate(drawn):
        progress("Searching", done, len(drawn))
        if finder.can_seek(row := side[number]):
            standings[number] = finder.seek(row).standing
            askers.setdefault(finder.query_for(row).scope, number)
    asking = {
        number: finder.query_for(side[number]) for number in list(askers.values())[:OWNERS_FOR_EACH_CUE]
    }
    return standings, {
        seal(cue): {
            number: [_sealed(hit.text, seal) for hit in finder.hits(query, cue)]
            for number, query in asking.items()
        }
        for cue in sampling.cues
    }


def _sealed_fields(row: FlatRow, mapping: SideMapping, seal: Seal) -> dict[str, Any]:
    """Ids and owners stay readable, as in reports. So do numbers and times, whose spelling may change."""
    layout = mapping.owners.layout
    readable = {
        mapping.own_id,
        layout.namespace,
        layout.scope,
        *mapping.owners.fields,
        layout.scope and "layer",
    }
    fields = dict(row.fields)
    for name in fields.keys() - readable:
        value = fields[name]
        fields[name] = _sealed(typed_cell(value) if layout.is_untyped and type(value) is str else value, seal)
    if isinstance(text := row.fields.get(mapping.text), str):
        fields[mapping.text] = seal(text)
    return fields


def _sealed(value: Any, seal: Seal) -> Any:
    if isinstance(value, dict):
        return {key: _sealed(item, seal) for key, item in value.items()}
    if isinstance(value, list):
        return [_sealed(item, seal) for item in value]
    return seal(value) if isinstance(value, str) and not instant_of(value) else value


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
