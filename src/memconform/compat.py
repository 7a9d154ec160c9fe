"""Translation between legacy shapes and ours.

Nothing here judges or raises: what has no translation comes back as None, and `admission` decides.
"""

from collections.abc import Mapping
from enum import Enum
from typing import Any

from memconform.record import MemoryLayer, MemoryRecord
from memconform.scope import SEPARATOR, MemoryScope

__all__ = [
    "importance_to_salience",
    "legacy_entry_payload",
    "resolve_layer",
    "salience_to_importance",
    "scope_from_legacy_path",
    "scope_to_legacy_path",
]

_LAYERS = {layer.value: layer for layer in MemoryLayer}


def entry_field(entry: object, name: str) -> Any:
    """A field of a legacy entry, which is a mapping or an object. None where it is absent."""
    if isinstance(entry, Mapping):
        return entry.get(name)
    return getattr(entry, name, None)


def scope_from_legacy_path(path: object) -> MemoryScope | None:
    """The scope that a wire-form path spells, or None if it spells none."""
    if not isinstance(path, str):
        return None
    parts = path.split(SEPARATOR)
    try:
        return MemoryScope(zip(parts[::2], parts[1::2], strict=True))
    except ValueError:  # a kind without an id, or a part that no scope may have
        return None


def scope_to_legacy_path(scope: MemoryScope) -> str:
    return SEPARATOR.join(part for level in scope for part in level)


def importance_to_salience(importance: float) -> float:
    # Clamped first, since an integer may be too large to divide.
    return (min(max(importance, 1), 10) - 1) / 9


def salience_to_importance(salience: float) -> float:
    """Not rounded, so that a record survives the trip there and back."""
    return 1 + 9 * min(max(salience, 0.0), 1.0)


def resolve_layer(layer: object) -> MemoryLayer | None:
    """The layer that a name or an enum member stands for; semantic if not given, None if unknown."""
    name = layer.value if isinstance(layer, Enum) else layer
    if name is None:
        return MemoryLayer.SEMANTIC
    if not isinstance(name, str):
        return None
    return _LAYERS.get(name) if name else MemoryLayer.SEMANTIC


def legacy_entry_payload(record: MemoryRecord) -> dict[str, Any]:
    """The legacy entry that is admitted as this record."""
    return {
        "id": record.record_id,
        "layer": str(record.layer),
        "tenant_id": record.scope_path.tenant,
        "content": record.text,
        "importance": salience_to_importance(record.salience),
        "metadata": {
            "scope_path": scope_to_legacy_path(record.scope_path),
            "record_id": record.record_id,
            "origin": record.origin,
        },
    }
