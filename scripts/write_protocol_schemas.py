"""Write the JSON Schemas of the `--exec` protocol: `python scripts/write_protocol_schemas.py`."""

import json
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import msgspec

from memconform_suite.answers import ANSWERS, Message, Record, Scope, StoredRecord
from memconform_suite.transport.messages import PROTOCOL, VERSION, Hello, Opened, Response

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "schemas" / f"v{VERSION}"


class Limits(TypedDict):
    preview_chars: int
    preview_entries: int
    vector_chars: int


class WrittenRecord(StoredRecord):
    ttl: NotRequired[float | None]


# Entries and observations may be any JSON value, since rules send malformed ones on purpose.
PARAMS: dict[str, Any] = {
    "hello": tuple[Hello],
    "open": tuple[str, dict[str, Any]],
    "close": tuple[()],
    "destroy": tuple[()],
    "admit": tuple[list[Any]],
    "to_legacy": tuple[Record],
    "recall_legacy": tuple[Scope, list[Any], int],
    "audit_source": tuple[Any, Limits],
    "run": tuple[list[Any], int],
    "certify": tuple[str],
    "report": tuple[()],
    "write": tuple[list[WrittenRecord]],
    "recall": tuple[Scope, str, int],
    "flush": tuple[Any],
    "discard": tuple[Any],
    "delete": tuple[Scope, list[str]],
    "records": tuple[Scope],
    "forget": tuple[Scope],
    "recall_where": tuple[Scope, str, int, dict[str, Any]],
    "recall_page": tuple[Scope, str, int, Any],
    "sweep_expired": tuple[()],
    "append_messages": tuple[Scope, list[Message]],
    "read_messages": tuple[Scope, int | None],
    "pop_message": tuple[Scope],
    "clear_messages": tuple[Scope],
    "contribute": tuple[list[str]],
    "run_turn": tuple[list[str], list[str]],
    "parts_called": tuple[()],
}
RESULTS: dict[str, Any] = {"hello": Hello, "open": Opened, "close": Any, "destroy": Any} | ANSWERS


def schemas() -> dict[str, dict[str, Any]]:
    params, param_parts = _by_method(PARAMS)
    results, result_parts = _by_method(RESULTS)
    request = {
        "type": "object",
        "required": ["id", "method", "params"],
        "properties": {"id": {"type": "string"}, "method": {"enum": list(PARAMS)}},
        "oneOf": [
            {"properties": {"method": {"const": method}, "params": shape}} for method, shape in params.items()
        ],
        "$defs": param_parts,
    }
    return {
        "request.json": _titled("a request", request),
        "reply.json": _titled("a reply", msgspec.json.schema(Response)),
        "results.json": _titled(
            "each method's result, as the value of a key that names the method",
            {"type": "object", "properties": results, "additionalProperties": False, "$defs": result_parts},
        ),
    }


def _by_method(types: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    shapes, parts = msgspec.json.schema_components(types.values())
    parts = json.loads(json.dumps(parts))  # a default may be a tuple
    for part in parts.values():
        del part["title"]  # it only repeats the part's key
    for name in parts.keys() & {"StoredRecord", "WrittenRecord"}:
        # msgspec would spell out a record's fields a second time
        added = {
            key: part for key, part in parts[name]["properties"].items() if key not in Record.__annotations__
        }
        parts[name] = {"$ref": "#/$defs/Record", "properties": added}
    return dict(zip(types, shapes, strict=True)), parts


def _titled(subject: str, schema: dict[str, Any]) -> dict[str, Any]:
    title = f"{PROTOCOL} version {VERSION}: {subject}"
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title, **schema}


def _laid_out(value: Any, depth: int = 2) -> str:
    """One line for each method or definition: small, and still easy to compare."""
    if not (depth and isinstance(value, dict | list)):
        return json.dumps(value, separators=(",", ":"))
    if isinstance(value, list):
        return "[\n" + ",\n".join(_laid_out(item, 0) for item in value) + "\n]"
    lines = (f"{json.dumps(key)}:{_laid_out(item, depth - 1)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + "\n}"


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, schema in schemas().items():
        (FOLDER / name).write_text(_laid_out(schema) + "\n", encoding="utf-8")
