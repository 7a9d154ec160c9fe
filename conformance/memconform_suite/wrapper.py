"""Making an adapter of a module that already has the original design's functions."""

import inspect
from collections.abc import Callable, Mapping
from enum import Enum
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from memconform.base.errors import InputError

__all__ = ["wrap"]

_SEPARATOR = "\x1f"
# A legacy entry always has these. Filling in `layer` or `importance` too would hide a wrong default.
_NULL_UNLESS_GIVEN = dict.fromkeys(
    ("id", "tenant_id", "content", "node_id", "score", "metadata", "created_at")
)


def wrap(
    *modules: ModuleType | str,
    scope: Callable[[Any], Any] | None = None,
    entry: Callable[[dict[str, Any]], Any] | None = None,
    **keywords: Any,
) -> Callable[[Path], Any]:
    """An adapter's factory, from modules with `admit_legacy_entries`, or `audit_source` and `SourceAudit`.

    `scope` turns a record's `scope_path` into (kind, id) levels, if it is neither those nor the wire form.
    `entry` turns a mapping into the module's own entry class. Other keywords, such as `strict=True`,
    go to `admit_legacy_entries`.
    """
    loaded = [import_module(module) if isinstance(module, str) else module for module in modules]

    def find(name: str) -> Any:
        return next((getattr(module, name) for module in loaded if hasattr(module, name)), None)

    admit, classify, audit_class = find("admit_legacy_entries"), find("audit_source"), find("SourceAudit")
    if not (admit or classify or audit_class):
        raise InputError("wrap() needs a module with admit_legacy_entries, or audit_source and SourceAudit")
    if keywords and not admit:
        raise InputError(f"wrap() passes {', '.join(keywords)} to admit_legacy_entries, but found none")

    def factory(workdir: Path) -> SimpleNamespace:
        adapter = SimpleNamespace()
        if admit:
            adapter.admit = partial(_admit, partial(admit, **keywords), entry or _entry, scope or _levels)
        if classify:
            adapter.audit_source = partial(_classify, classify, find("LegacyLimits"))
        if audit_class:
            record = _SavedAudit(audit_class, workdir / "audit.json")
            adapter.run, adapter.certify, adapter.report = record.run, record.certify, record.report
            adapter.close = record.save
        return adapter

    return factory


def _admit(
    admit: Callable[..., Any], entry: Callable[..., Any], levels: Callable[..., Any], entries: list[Any]
) -> Any:
    def translated(answer: Any) -> dict[str, Any]:
        records, excluded = answer
        return {
            "admitted": [_record(record, levels) for record in records],
            "excluded": [{"id": id, "reason": reason} for id, reason in excluded],
        }

    async def awaited(answer: Any) -> dict[str, Any]:
        return translated(await answer)

    answer = admit([entry(row) if isinstance(row, dict) else row for row in entries])
    return awaited(answer) if inspect.isawaitable(answer) else translated(answer)


def _entry(row: dict[str, Any]) -> SimpleNamespace:
    return SimpleNamespace(**_NULL_UNLESS_GIVEN | row)


def _record(record: Any, levels: Callable[[Any], Any]) -> dict[str, Any]:
    return {
        "record_id": record.record_id,
        "layer": record.layer.value if isinstance(record.layer, Enum) else record.layer,
        "text": record.text,
        "scope": _levels(levels(record.scope_path)),
        "salience": record.salience,
        "origin": record.origin,
    }


def _levels(path: Any) -> list[list[Any]]:
    if isinstance(path, str):
        parts = path.split(_SEPARATOR)
        return [parts[index : index + 2] for index in range(0, len(parts), 2)]
    try:
        return [_level(level) for level in (path.items() if isinstance(path, Mapping) else path)]
    except (TypeError, ValueError):
        raise TypeError(
            f"scope_path is a {type(path).__name__}, neither (kind, id) levels nor the wire form; "
            "give wrap() a function that reads it, as scope=..."
        ) from None


def _level(level: Any) -> list[Any]:
    if isinstance(level, str):
        raise TypeError("a level is no string")
    kind, id = (level.kind, level.id) if hasattr(level, "kind") and hasattr(level, "id") else level
    return [kind, id]


def _classify(classify: Callable[..., Any], limits_class: Any, observation: Any, caps: dict[str, int]) -> Any:
    return classify(observation, (limits_class or SimpleNamespace)(**caps))


class _SavedAudit:
    """A `SourceAudit` that goes through `dumps` and `loads` at each reopening."""

    def __init__(self, audit_class: Any, file: Path) -> None:
        self._file = file
        self._audit = audit_class.loads(file.read_bytes().decode()) if file.exists() else audit_class()
        self._was_used = False

    def run(self, observations: Any, revision: int) -> Any:
        self._was_used = True
        return self._audit.run(observations, revision)

    def certify(self, source: str) -> Any:
        return self._audit.certify(source)

    def report(self) -> Any:
        return self._audit.report()

    def save(self) -> None:
        if self._was_used:
            self._file.write_bytes(self._audit.dumps().encode())
