"""mem0's rows, in one spelling: that of `Memory.get_all`."""

from collections.abc import Mapping, Set
from datetime import UTC, date, datetime
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.declaration import Fields, Format, NormalizedRow
from memconform.stores.entries import EntryOptions, as_id, entry_row, field_at
from memconform.stores.row import MEM0, Row
from memconform.stores.source import Layout

_OWNERS = frozenset({"user_id", "agent_id", "run_id"})
# What the library lifts out of a payload. The rest is the user's metadata.
_LIFTED = _OWNERS | {"hash", "text_lemmatized", "created_at", "updated_at", "expiration_date"}
_LIFTED |= {"actor_id", "role", "attributed_to"}
_OWN = _LIFTED | {"id", "memory", "metadata", "score", "app_id", "session_id"}

_LEVELS = ("user_id=user", "agent_id=agent", "run_id=run", "app_id=app")
LAYOUT = Layout(
    MEM0,
    "tags",
    id="id",
    text="memory",
    levels=_LEVELS,
    can_filter=True,
    expiry="expiration_date",
    stamps=("updated_at",),
    fills_in=("created_at",),
    bookkeeping=("hash", "text_lemmatized", "sparse_vectors"),
    page_size=20,
    older_page_size=100,
    places=(*sorted(_OWN), "sparse_vectors"),
    has_typed_filters=True,
    text_md5="hash",
)


def _camel_case(names: Set[str]) -> dict[str, str]:
    """Each name by the TypeScript client's, and by that in a CSV header, which has lost its case."""
    camel = {name[0] + name.title().replace("_", "")[1:]: name for name in names if "_" in name}
    return camel | {spelling.lower(): name for spelling, name in camel.items()}


_IN_TYPESCRIPT = _camel_case(_LIFTED)
_OTHER_NAMES = _camel_case(_OWN) | dict.fromkeys(("session_id", "sessionId", "sessionid"), "run_id")
_PAYLOAD_MARKS = _OWNERS | _camel_case(_OWNERS).keys() | {"hash"}


def payload_fields(id: Any, payload: Mapping[str, Any]) -> Fields:
    """The fields of a row that the Python library keeps in its backend."""
    fields: Fields = {"id": id, "memory": payload.get("data")}
    metadata = {}
    for name, value in payload.items():
        if name in _LIFTED:
            fields[name] = value
        elif name != "data" and (name != "id" or value != id):
            metadata[name] = value
    fields["metadata"] = metadata
    return fields


def why_hidden(fields: Mapping[str, Any]) -> str | None:
    """mem0 serves a row until its date has ended in UTC, and for ever if that is no plain date."""
    if not (last_day := fields.get("expiration_date")):
        return None
    try:
        return "expired" if date.fromisoformat(str(last_day)) < datetime.now(UTC).date() else None
    except ValueError:
        return None


def is_payload(names: Set[str]) -> bool:
    return "data" in names and not _PAYLOAD_MARKS.isdisjoint(names)


def dumped_payload_fields(id: Any, payload: Fields) -> Fields:
    """Either library may have written it. Beside `user_id`, a `userId` is the user's metadata."""
    return payload_fields(id, _renamed(payload, _IN_TYPESCRIPT) if _OWNERS.isdisjoint(payload) else payload)


def _renamed(value: Fields, other_names: dict[str, str]) -> Fields:
    fields = value.copy()
    for name in sorted(other_names.keys() & value.keys()):
        if fields.get(other_names[name]) is None:
            fields[other_names[name]] = fields.pop(name)
    return fields


def normalize(value: Fields) -> NormalizedRow:
    if "memory" not in value and is_payload(value.keys()):
        fields = dumped_payload_fields(value.get("id"), value)
    else:
        fields = value.copy() if _OTHER_NAMES.keys().isdisjoint(value) else _renamed(value, _OTHER_NAMES)
        if fields.get("metadata") is None:
            fields["metadata"] = {}
    return fields, why_hidden(fields), None


def _id_and_text(options: EntryOptions) -> tuple[str, str]:
    return options.id_field or "id", options.text_field or "memory"


def describe(options: EntryOptions) -> str:
    id, text = _id_and_text(options)
    return f"levels: {', '.join(options.levels or _LEVELS)}; id: {id}; text: {text}"


def _as_entry(value: Fields, options: EntryOptions, source: str, line: int) -> Row:
    named = [level.partition("=") for level in options.levels or _LEVELS]
    if not all(kind for _, _, kind in named):
        raise InputError(f"{source} holds mem0 rows, whose levels are FIELD=KIND, as in user_id=user")
    fields, hidden, _ = normalize(value)
    value = value | fields
    ids = [(kind, field_at(value, field)) for field, _, kind in named]
    levels = tuple((kind, as_id(id)) for kind, id in ids if id is not None)
    return entry_row(MEM0, value, levels, *_id_and_text(options), source, line, hidden)


FORMAT = Format(
    MEM0,
    LAYOUT,
    marks=lambda names: ("memory" in names and "id" in names) or is_payload(names),
    normalize=normalize,
    resembles=lambda names: names <= _OWN or ("id" in names and not _PAYLOAD_MARKS.isdisjoint(names)),
    json_column="metadata",
    hints=lambda names: "memory" in names,
    as_entry=_as_entry,
)
