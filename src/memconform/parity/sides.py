"""A row on one side of the migration, reduced to what parity compares."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from sys import intern

import msgspec

from memconform.compat import entry_field
from memconform.rows.reconcile import row_id
from memconform.rows.row import Row, Stored
from memconform_suite.answers import Record
from memconform_suite.legacy.visibility import legacy_scope

Scope = tuple[tuple[str, ...], ...]

_PLAIN = re.compile(r"[\w.@:+-]+", re.ASCII)


class Side(msgspec.Struct, frozen=True, gc=False):
    """Holds a digest and never the text, so that a million rows fit and no report can quote one."""

    record_id: str
    scope: Scope | None  # None: no query sees it
    digest: bytes
    layer: str
    source: str | None = None
    line: int | None = None
    note: str = ""  # why it was excluded or refused
    # Where a store did not do what `scope` says.
    leaks_to: tuple[Scope, ...] = ()
    hidden_from: tuple[Scope, ...] = ()


def sees(query: Scope, stored_at: Scope | None) -> bool:
    return stored_at is not None and query[: len(stored_at)] == stored_at


def prefixes(scope: Scope) -> list[Scope]:
    return [scope[:depth] for depth in range(len(scope) + 1)]


def side_of_row(row: Row, note: str = "") -> Side:
    """Who sees it comes from the suite's model of the legacy store, never from admission."""
    entry = row.entry if isinstance(row.entry, dict) else {}
    record_id = entry_field(entry.get("metadata"), "record_id")
    if isinstance(row.place, Stored):
        levels = legacy_scope({"tenant_id": row.place.tenant_id, "metadata": {"scope_path": row.place.path}})
        scope = None if levels is None else as_scope(levels)
    else:
        scope = None if row.place is None else _shared(row.place)
    return Side(
        str(record_id) if record_id else row_id(row),
        scope,
        digest_of(entry.get("content")),
        intern(str(entry.get("layer") or "semantic")),
        row.source,
        row.line,
        note,
    )


def side_of_record(record: Record) -> Side:
    return Side(
        record["record_id"], as_scope(record["scope"]), digest_of(record["text"]), intern(record["layer"])
    )


def as_scope(levels: Sequence[Sequence[str]]) -> Scope:
    return _shared(tuple(map(tuple, levels)))


def digest_of(text: object) -> bytes:
    # No text encodes to \xff, so content that is no string never equals one that is.
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else b"\xff" + ascii(text).encode()
    return blake2b(data, digest_size=15).digest()


def spelled(scope: Scope | None) -> str:
    """For people: `tenant=acme/user=ann`. Odd parts are quoted, so that lookalikes can be told apart."""
    if not scope:
        return "nobody" if scope is None else "everybody"
    return "/".join("=".join(map(quoted, level)) for level in scope)


def quoted(part: str) -> str:
    return part if _PLAIN.fullmatch(part) else json.dumps(part)


@lru_cache(maxsize=1 << 16)
def _shared(scope: Scope) -> Scope:
    """One object for equal scopes, which most rows have in common with others."""
    return scope
