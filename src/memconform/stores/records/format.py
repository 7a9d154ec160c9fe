"""The records of the adapter contract, which `memconform admit --json` writes too."""

from typing import Any

from memconform.compat import salience_to_importance
from memconform.stores.declaration import Fields, Format, NormalizedRow
from memconform.stores.entries import EntryOptions, entry_at, scope_flaw
from memconform.stores.limits import MalformedRow
from memconform.stores.row import RECORDS, Row, present
from memconform.stores.source import Layout

LAYOUT = Layout(
    RECORDS,
    "ancestors",
    id="id",
    text="text",
    scope="scope",
    holds_only=("id", "text", "layer", "scope", "salience", "origin"),
)


def _scope(value: Fields) -> list[list[str]]:
    scope = value.get("scope")
    if not (isinstance(scope, list) and all(map(_is_level, scope))):
        raise MalformedRow('a record\'s scope must be a list of levels, as in [["tenant", "acme"]]')
    return scope


def _is_level(level: object) -> bool:
    return type(level) is list and len(level) == 2 and type(level[0]) is type(level[1]) is str


def _normalize(value: Fields) -> NormalizedRow:
    fields = value.copy()
    id = fields.pop("record_id", None)
    if "id" in fields:
        fields["row_id"] = fields["id"]
    fields["id"], fields["scope"] = None if id is None else str(id), _scope(value)
    fields["layer"] = value.get("layer") or "semantic"
    if not fields.get("origin"):
        fields.pop("origin", None)
    return fields, None, None


def _as_entry(value: Fields, options: EntryOptions, source: str, line: int) -> Row:
    levels = tuple((kind, id) for kind, id in _scope(value))
    salience: Any = value.get("salience")
    fields = {
        "id": value.get("record_id"),
        "layer": value.get("layer"),
        "content": value.get("text"),
        "importance": salience_to_importance(salience) if type(salience) in (int, float) else salience,
    }
    entry = entry_at(levels, fields)
    entry["metadata"] |= present({"origin": value.get("origin")})
    return Row(source, line, RECORDS, entry, levels, scope_flaw(levels))


FORMAT = Format(
    RECORDS,
    LAYOUT,
    marks=lambda names: "record_id" in names and "scope" in names,
    normalize=_normalize,
    resembles=lambda names: "record_id" in names,
    hints=lambda names: "record_id" in names and ("scope" in names or "text" in names),
    as_entry=_as_entry,
)
