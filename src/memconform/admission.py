"""The gate between legacy entries and records.

An entry that cannot be attributed to a scope is excluded. Guessing one would show it to somebody new.
Reasons quote nothing from the entry, so that they can be grouped and shared.
"""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple, TypeVar

from memconform.base.errors import MemoryContractError
from memconform.compat import entry_field, importance_to_salience, resolve_layer, scope_from_legacy_path
from memconform.record import MemoryLayer, MemoryRecord
from memconform.scope import MemoryScope, is_scope_part

__all__ = [
    "Exclusion",
    "MemoryContractError",
    "MemoryRecord",
    "admit_legacy_entries",
    "admit_legacy_pairs",
    "record_from_legacy_entry",
]

Entry = TypeVar("Entry")

UNIDENTIFIED = "<unidentified>"
DEFAULT_IMPORTANCE = 5


class Exclusion(NamedTuple):
    id: str
    reason: str


def record_from_legacy_entry(entry: object, *, strict: bool = False) -> MemoryRecord:
    """The entry's record. Raises `MemoryContractError`, with the reason, if it cannot be admitted."""
    if entry is None:
        raise MemoryContractError("the row is null")
    metadata = entry_field(entry, "metadata")
    if metadata is None:
        metadata = {}
    if not isinstance(metadata, Mapping):
        raise MemoryContractError("metadata is not a mapping, so the scope cannot be read")
    scope = _scope(metadata.get("scope_path"), entry_field(entry, "tenant_id"), strict)
    layer = resolve_layer(entry_field(entry, "layer"))
    if layer is None:
        raise MemoryContractError("the layer is unknown")
    if _was_withdrawn(layer, metadata):
        raise MemoryContractError("the legacy store kept the row but no longer served it")
    text = entry_field(entry, "content")
    if not isinstance(text, str):
        raise MemoryContractError("content is not a string")
    record_id = metadata.get("record_id") or entry_field(entry, "id")
    if record_id is None:
        raise MemoryContractError("the row has no id")
    salience = _salience(entry_field(entry, "importance"))
    return MemoryRecord(str(record_id), layer, text, scope, salience, str(metadata.get("origin") or ""))


def admit_legacy_pairs(
    entries: Iterable[Entry], *, strict: bool = False
) -> tuple[tuple[tuple[MemoryRecord, Entry], ...], tuple[Exclusion, ...]]:
    """Each admitted record beside its entry, whose `score` a caller may rank by, and the exclusions."""
    pairs, excluded = [], []
    for entry in entries:
        try:
            pairs.append((record_from_legacy_entry(entry, strict=strict), entry))
        except MemoryContractError as refusal:
            excluded.append(Exclusion(_name_of(entry), str(refusal)))
        except Exception as error:  # a lazy attribute of one row must not fail the whole recall
            excluded.append(Exclusion(_name_of(entry), f"reading the row raised {type(error).__name__}"))
    return tuple(pairs), tuple(excluded)


def admit_legacy_entries(
    entries: Iterable[object], *, strict: bool = False
) -> tuple[tuple[MemoryRecord, ...], tuple[Exclusion, ...]]:
    """The admitted records, in the order given, and an `(id, reason)` for every other entry."""
    pairs, excluded = admit_legacy_pairs(entries, strict=strict)
    return tuple(record for record, _ in pairs), excluded


def _scope(path: object, tenant: object, strict: bool) -> MemoryScope:
    if not isinstance(path, str) or not path:
        if not is_scope_part(tenant):
            raise MemoryContractError("the row has neither a scope path nor a valid tenant_id")
        return MemoryScope(tenant=tenant)
    scope = scope_from_legacy_path(path)
    if scope is None:
        raise MemoryContractError("the scope path does not parse")
    if strict and not _is_blank(tenant) and tenant != scope.tenant:
        raise MemoryContractError("the scope path's root differs from tenant_id")
    return scope


def _was_withdrawn(layer: MemoryLayer, metadata: Mapping[str, Any]) -> bool:
    """A record has no such state, so admitting the entry would bring it back."""
    return layer != MemoryLayer.EPISODIC and bool(
        metadata.get("__symfonic_retracted__")
        or (layer == MemoryLayer.PROCEDURAL and not metadata.get("active", True))
        or (layer == MemoryLayer.PROSPECTIVE and metadata.get("resolved"))
    )


def _is_blank(tenant: object) -> bool:
    return tenant is None or (isinstance(tenant, str) and not tenant.strip())


def _salience(importance: Any) -> float:
    if importance is None:
        importance = DEFAULT_IMPORTANCE
    if isinstance(importance, Decimal) and not importance.is_nan():  # as a driver gives a numeric column
        importance = float(importance)
    is_number = isinstance(importance, Real) and not isinstance(importance, bool)
    if not (is_number and abs(importance) < math.inf):
        raise MemoryContractError("importance is not a finite number")
    return float(importance_to_salience(importance))


def _name_of(entry: object) -> str:
    try:
        id = entry_field(entry, "id")
        return UNIDENTIFIED if id in (None, "") else str(id)
    except Exception:
        return UNIDENTIFIED
