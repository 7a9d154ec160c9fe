"""Telling a row's format by its fields, and translating it."""

import json
from collections.abc import Container
from contextlib import suppress
from typing import Any

from memconform.rows.limits import is_too_deep
from memconform.rows.mapping import RowMapping, record_row
from memconform.rows.row import ENTRIES, LANGGRAPH, MEM0, NODES, RECORDS, VECTORS, Row
from memconform.rows.symfonic import entry_row, table_row

# Columns of JSON that some drivers and `sqlite3 -json` dump as strings. Entries are taken as they are.
_JSON_COLUMNS = {NODES: "properties", VECTORS: "metadata", LANGGRAPH: "value", MEM0: "metadata"}


def detect(fields: Container[str]) -> str | None:
    if "content" in fields:
        return ENTRIES
    if "document" in fields:
        return VECTORS
    if "properties" in fields or "label" in fields:
        return NODES
    if "memory" in fields:
        return MEM0
    if "key" in fields and ("namespace" in fields or "prefix" in fields):
        return LANGGRAPH
    if "record_id" in fields and ("scope" in fields or "text" in fields):
        return RECORDS
    return None


def translate(format: str, value: Any, mapping: RowMapping, source: str, line: int) -> Row:
    if format == ENTRIES or not isinstance(value, dict):
        return entry_row(value, source, line)
    if format == RECORDS:
        return record_row(value, source, line)
    column = _JSON_COLUMNS.get(format, "")
    if isinstance(text := value.get(column), str):
        with suppress(ValueError, RecursionError):
            if not is_too_deep(parsed := json.loads(text), text):
                value = value | {column: parsed}
    if format == MEM0:
        return mapping.mem0_row(value, source, line)
    if format == LANGGRAPH:
        return mapping.langgraph_row(value, source, line)
    return table_row(format, value, source, line)
