"""What an implementation makes of a file of memory rows."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from memconform.admission import UNIDENTIFIED
from memconform.compat import entry_field
from memconform.gate.snapshots.asking import ask
from memconform.gate.snapshots.digests import digest, quotes
from memconform.gate.snapshots.stored import Result
from memconform.rows import Row, RowMapping, RowReader
from memconform.rows.reconcile import row_id
from memconform_suite.calling import Adapter

BATCH_ROWS = 1000


def admission_results(file: Path, adapter: Adapter, mapping: RowMapping | None) -> list[Result]:
    """The admitted records in the order that they came, then the other rows, whose order is open, by id."""
    admitted: list[Result] = []
    excluded: list[Result] = []
    for batch in _batches(iter(RowReader(file, mapping=mapping))):
        entries = [row.entry for row in batch if not row.flaw]
        if not adapter.carries_nan:
            entries = json.loads(json.dumps(entries), parse_constant=str)  # as a string it is still junk
        answer = ask(adapter, f"{file.name}, from line {batch[0].line}", "admit", entries)
        rows = _rows_by_name(batch)
        admitted += [_admitted(record, rows[record["record_id"]]) for record in answer["admitted"]]
        excluded += [_excluded(row_id(row), row.flaw, [row]) for row in batch if row.flaw]
        excluded += [
            _excluded(str(item["id"]), item["reason"], rows[str(item["id"])]) for item in answer["excluded"]
        ]
        excluded += _dropped(batch, answer)
    return admitted + sorted(excluded, key=lambda result: (result["id"], result.get("reason", "")))


def _batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    while batch := list(islice(rows, BATCH_ROWS)):
        yield batch


def _record_id(row: Row) -> str:
    metadata = entry_field(row.entry, "metadata")
    return (
        str(metadata["record_id"])
        if isinstance(metadata, dict) and metadata.get("record_id")
        else row_id(row)
    )


def _rows_by_name(batch: Sequence[Row]) -> defaultdict[str, list[Row]]:
    """An exclusion may name a row by either of its ids."""
    rows = defaultdict(list)
    for row in batch:
        for name in {row_id(row), _record_id(row)}:
            rows[name].append(row)
    return rows


def _dropped(batch: Sequence[Row], answer: Mapping[str, Any]) -> list[Result]:
    """Rows that the answer does not mention, which would otherwise leave no trace in a new snapshot."""
    named = {record["record_id"] for record in answer["admitted"]}
    named |= {str(item["id"]) for item in answer["excluded"]}
    return [
        {"id": _record_id(row), "outcome": "dropped"}
        for row in batch
        if not row.flaw and row_id(row) != UNIDENTIFIED and named.isdisjoint({row_id(row), _record_id(row)})
    ]


def _admitted(record: Mapping[str, Any], rows: Sequence[Row]) -> Result:
    importance = entry_field(rows[0].entry, "importance") if len(rows) == 1 else None
    return {
        "id": record["record_id"],
        "outcome": "admitted",
        "scope": record["scope"],
        "layer": record["layer"],
        "text": digest(record["text"]),
        "origin": record["origin"],
        "importance": _number(importance),
        "salience": _number(record["salience"]),
    }


def _number(value: Any) -> float | None:
    """Rounded, since the last bits of a float differ between machines. JSON has no NaN."""
    return round(float(value), 9) if type(value) in (int, float) and abs(value) < 1e300 else None


def _excluded(name: str, reason: str, rows: Sequence[Row]) -> Result:
    texts = [entry_field(row.entry, "content") for row in rows]
    is_private = any(isinstance(text, str) and quotes(reason, text) for text in texts)
    names = {_record_id(row) for row in rows}
    return {
        "id": names.pop() if len(names) == 1 else name,
        "outcome": "excluded",
        "reason": digest(reason) if is_private else reason,
    }
