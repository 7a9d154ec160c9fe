"""Formats that have no scope path of their own: mem0's and LangGraph's, and records."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memconform.base.errors import InputError
from memconform.compat import salience_to_importance
from memconform.rows.limits import bad_row
from memconform.rows.row import FORMATS, LANGGRAPH, MEM0, RECORDS, Levels, Row, present
from memconform.scope import SEPARATOR, is_scope_part

_MEM0_LEVELS = ("user_id=tenant", "agent_id=agent", "run_id=run")
_ID_FIELDS = {MEM0: "id", LANGGRAPH: "key"}
_TEXT_FIELDS = {MEM0: "memory", LANGGRAPH: "value.text"}
_LEFT_OUT = "-"


@dataclass(frozen=True)
class RowMapping:
    """How to read rows. Only `format` applies to every format; the rest is for mem0 and LangGraph.

    `levels` is root first: `FIELD=KIND` for mem0; for LangGraph a kind for each part of the
    namespace, or `-` for a part that is no level. Fields may be dotted paths.
    """

    format: str | None = None
    levels: tuple[str, ...] = ()
    id_field: str | None = None
    text_field: str | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(f"unknown format {self.format}; choose from {', '.join(FORMATS)}")
        for level in self.levels:
            if not all(map(is_scope_part, level.split("=", 1))):
                raise InputError(f"the level {level!r} is neither KIND nor FIELD=KIND")

    @property
    def overrides(self) -> bool:
        return bool(self.levels or self.id_field or self.text_field)

    def describe(self, format: str) -> str:
        if format == MEM0:
            levels = ", ".join(self.levels or _MEM0_LEVELS)
        else:
            levels = f"the namespace as {', '.join(self._namespace_kinds(max(2, len(self.levels))))}, ..."
        id, text = self.id_field or _ID_FIELDS[format], self.text_field or _TEXT_FIELDS[format]
        return f"levels: {levels}; id: {id}; text: {text}"

    def mem0_row(self, value: Mapping[str, Any], source: str, line: int) -> Row:
        named = [level.partition("=") for level in self.levels or _MEM0_LEVELS]
        if not all(kind for _, _, kind in named):
            raise InputError(f"{source} holds mem0 rows, whose levels are FIELD=KIND, as in user_id=tenant")
        ids = [(kind, _field(value, field)) for field, _, kind in named]
        levels = tuple((kind, _as_id(id)) for kind, id in ids if id is not None)
        return self._row(MEM0, value, levels, source, line)

    def langgraph_row(self, value: Mapping[str, Any], source: str, line: int) -> Row:
        if any("=" in level for level in self.levels):
            raise InputError(f"{source} holds LangGraph items, whose levels are kinds, as in tenant,user")
        namespace = value.get("namespace")
        if namespace is None and isinstance(value.get("prefix"), str):
            namespace = value["prefix"].split(".")  # as its SQL stores keep it
        parts = namespace if isinstance(namespace, list) else []
        named = zip(self._namespace_kinds(len(parts)), parts, strict=True)
        levels = tuple((kind, _as_id(part)) for kind, part in named if kind != _LEFT_OUT)
        return self._row(LANGGRAPH, value, levels, source, line)

    def _namespace_kinds(self, depth: int) -> list[str]:
        defaults = (f"level{number}" if number > 1 else "tenant" for number in range(1, depth + 1))
        return [self.levels[at] if at < len(self.levels) else kind for at, kind in enumerate(defaults)]

    def _row(self, format: str, value: Mapping[str, Any], levels: Levels, source: str, line: int) -> Row:
        text_field = self.text_field or _TEXT_FIELDS[format]
        fields = {
            "id": _field(value, self.id_field or _ID_FIELDS[format]),
            "content": _field(value, text_field),
        }
        flaw = _scope_flaw(levels)
        if not flaw and not isinstance(fields["content"], str):
            flaw = f"{text_field} holds no text; name the field that does with --text-field"
        return Row(source, line, format, _entry(levels, fields), levels or None, flaw)


def record_row(value: Mapping[str, Any], source: str, line: int) -> Row:
    scope = value.get("scope")
    if not (isinstance(scope, list) and all(map(_is_level, scope))):
        raise bad_row(source, line, 'a record\'s scope must be a list of levels, as in [["tenant", "acme"]]')
    levels = tuple((kind, id) for kind, id in scope)
    salience: Any = value.get("salience")
    fields = {
        "id": value.get("record_id"),
        "layer": value.get("layer"),
        "content": value.get("text"),
        "importance": salience_to_importance(salience) if type(salience) in (int, float) else salience,
    }
    entry = _entry(levels, fields)
    entry["metadata"] |= present({"origin": value.get("origin")})
    return Row(source, line, RECORDS, entry, levels, _scope_flaw(levels))


def _entry(levels: Levels, fields: dict[str, Any]) -> dict[str, Any]:
    if _scope_flaw(levels):
        return present(fields) | {"metadata": {}}  # joined, an id that holds the separator would forge levels
    path = SEPARATOR.join(part for level in levels for part in level)
    return present(fields) | {"tenant_id": levels[0][1], "metadata": {"scope_path": path}}


def _scope_flaw(levels: Levels) -> str | None:
    if not levels:
        return "the row names no scope"
    if not all(is_scope_part(kind) and is_scope_part(id) for kind, id in levels):
        return "a level of the scope is blank, is no string or holds U+001F"
    return None


def _is_level(level: object) -> bool:
    return isinstance(level, list) and len(level) == 2 and all(isinstance(part, str) for part in level)


def _as_id(value: object) -> str:
    """Numeric user ids are common. Anything else becomes blank, which no scope accepts."""
    return str(value) if type(value) in (str, int) else ""


def _field(value: Any, path: str) -> Any:
    if path in value:
        return value[path]
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value
