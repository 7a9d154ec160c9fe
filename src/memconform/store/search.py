"""Ranking the records that match a cue."""

import sqlite3
import time
from collections.abc import Generator
from typing import NamedTuple, Self

from memconform.bridge import Hit
from memconform.scope import MemoryScope
from memconform.store import encoding
from memconform.store.database import FIELDS, IS_LIVE

NO_LIMIT = 2**63 - 1

_ANY = "SELECT 1 FROM records WHERE scope = ? LIMIT 1"
_EQUAL = f"""
    SELECT id, {FIELDS} FROM records
    WHERE text_digest = ? AND scope = ? AND text = ? AND id > ? AND {IS_LIVE} ORDER BY id LIMIT ?"""
# CROSS JOIN keeps the planner from walking a scope's records and asking the index about each.
# ORDER BY rank would give the same order, but FTS5 then compiles and runs a second query.
_SIMILAR = f"""
    SELECT id, bm25(search) AS cost, {FIELDS} FROM search CROSS JOIN records ON id = search.rowid
    WHERE search MATCH ? AND scope IN ({{scopes}}) AND text != ? AND {IS_LIVE} {{after}}
    ORDER BY cost, id LIMIT ?"""


class Position(NamedTuple):
    """Where a hit stands in a ranking. Unlike an offset, it holds when an earlier hit expires."""

    depth: int  # of an equal text's scope, and 0 for a text that only shares a word
    cost: float
    id: int

    def to_cursor(self) -> str:
        return " ".join(map(repr, self))

    @classmethod
    def from_cursor(cls, cursor: str) -> Self:
        try:
            depth, cost, id = cursor.split()
            return cls(int(depth), float(cost), int(id))
        except (AttributeError, ValueError):
            raise ValueError("cursor must be None, or the `next` of the page before") from None


def ranked(
    database: sqlite3.Connection, scope: MemoryScope, cue: str, limit: int, after: Position | None
) -> Generator[tuple[Position, Hit], None, None]:
    """Equal texts, nearest scope first, then similar ones. Each query stops at the limit; the sum may not."""
    keys = dict(enumerate(map(encoding.scope_key, scope.prefixes()), 1))
    used = {depth: key for depth, key in reversed(keys.items()) if database.execute(_ANY, (key,)).fetchone()}
    digest, text, now = encoding.digest(cue), encoding.to_column(cue), time.time()
    for depth, key in used.items():
        if after is None or depth <= after.depth:
            last_id = after.id if after and depth == after.depth else 0
            for id, *fields in database.execute(_EQUAL, (digest, key, text, last_id, now, limit)):
                yield Position(depth, 0, id), Hit(encoding.decode_record(fields), 1.0)
    if expression := encoding.match_expression(used.values(), cue):
        last = (after.cost, after.id) if after and not after.depth else ()
        query = _SIMILAR.format(
            scopes=", ".join("?" * len(used)), after="AND (cost, id) > (?, ?)" if last else ""
        )
        for id, cost, *fields in database.execute(
            query, (expression, *used.values(), text, now, *last, limit)
        ):
            yield Position(0, cost, id), Hit(encoding.decode_record(fields), -cost / (1 - cost))
