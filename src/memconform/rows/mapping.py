"""How to read rows, and how those of mem0 and LangGraph, which have no scope path, become entries."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memconform.base.errors import InputError
from memconform.rows.entries import entry_at, scope_flaw
from memconform.rows.formats import DECLARED, langgraph, mem0
from memconform.rows.row import LANGGRAPH, MEM0, Levels, Row, hidden_flaw
from memconform.scope import is_scope_part

_MEM0_LEVELS = ("user_id=tenant", "agent_id=agent", "run_id=run", "app_id=app")
_ID_FIELDS = {MEM0: "id", LANGGRAPH: "key"}
_TEXT_FIELDS = {MEM0: "memory", LANGGRAPH: "value.text"}
_LEFT_OUT = "-"


@dataclass(frozen=True)
class RowMapping:
    """How to read rows. Only `format` and `null` apply to every format; the rest is for mem0 and LangGraph.

    `levels` is root first: `FIELD=KIND` for mem0; for LangGraph a kind for each part of the
    namespace, or `-` for a part that is no level. Fields may be dotted paths.
    `null` is the word for "no value" in a CSV file; "" says that the file has no such word.
    """

    format: str | None = None
    levels: tuple[str, ...] = ()
    id_field: str | None = None
    text_field: str | None = None
    null: str | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *DECLARED):
            raise InputError(f"unknown format {self.format}; choose from {', '.join(DECLARED)}")
        for level in self.levels:
            if not all(map(is_scope_part, level.split("=", 1))):
                raise InputError(f"the level {level!r} is neither KIND nor FIELD=KIND")

    @property
    def overrides(self) -> bool:
        return bool(self.levels or self.id_field or self.text_field)

    @property
    def level_fields(self) -> tuple[str, ...]:
        return tuple(level.partition("=")[0] for level in self.levels if "=" in level)

    @property
    def named_fields(self) -> tuple[str, ...]:
        return (*self.level_fields, *filter(None, (self.id_field, self.text_field)))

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
        fields, hidden, _ = mem0.spell(dict(value))
        value = {**value, **fields}
        ids = [(kind, _field(value, field)) for field, _, kind in named]
        levels = tuple((kind, _as_id(id)) for kind, id in ids if id is not None)
        return self._row(MEM0, value, levels, source, line, hidden)

    def langgraph_row(self, value: Mapping[str, Any], source: str, line: int) -> Row:
        if any("=" in level for level in self.levels):
            raise InputError(f"{source} holds LangGraph items, whose levels are kinds, as in tenant,user")
        namespace = langgraph.item_fields(value).get("namespace")
        parts = namespace if isinstance(namespace, list) else []
        named = zip(self._namespace_kinds(len(parts)), parts, strict=True)
        levels = tuple((kind, _as_id(part)) for kind, part in named if kind != _LEFT_OUT)
        return self._row(LANGGRAPH, value, levels, source, line)

    def _namespace_kinds(self, depth: int) -> list[str]:
        defaults = (f"level{number}" if number > 1 else "tenant" for number in range(1, depth + 1))
        return [self.levels[at] if at < len(self.levels) else kind for at, kind in enumerate(defaults)]

    def _row(
        self,
        format: str,
        value: Mapping[str, Any],
        levels: Levels,
        source: str,
        line: int,
        hidden: str | None = None,
    ) -> Row:
        text_field = self.text_field or _TEXT_FIELDS[format]
        fields = {
            "id": _field(value, self.id_field or _ID_FIELDS[format]),
            "content": _field(value, text_field),
        }
        flaw = hidden_flaw(hidden) or scope_flaw(levels)
        if not flaw and not isinstance(fields["content"], str):
            flaw = f"{text_field} holds no text; name the field that does with --text-field"
        return Row(source, line, format, entry_at(levels, fields), levels or None, flaw, hidden=hidden)


def _as_id(value: object) -> str:
    """Numeric user ids are common. Anything else becomes blank, which no scope accepts."""
    return str(value) if type(value) in (str, int) else ""


def _field(value: Any, path: str) -> Any:
    if path in value:
        return value[path]
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def has_field(value: Mapping[str, Any], path: str) -> bool:
    """Even if it is null."""
    parents, _, name = path.rpartition(".")
    return path in value or (isinstance(parent := _field(value, parents), dict) and name in parent)
