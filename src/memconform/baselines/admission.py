"""What an implementation makes of a file of memory rows."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from memconform.admission import UNIDENTIFIED
from memconform.base.spool import Spool, in_blocks
from memconform.base.withholding import quotes
from memconform.baselines.asking import ask
from memconform.baselines.digests import digest
from memconform.baselines.stored import Result
from memconform.compat import entry_field
from memconform.rows import RowMapping, RowReader
from memconform.rows.reconcile import row_id
from memconform.stores.row import Row
from memconform_suite.calling import Adapter

BATCH_ROWS = 1000


def admission_results(file: Path, adapter: Adapter, mapping: RowMapping | None) -> Iterator[Result]:
    """The admitted records in the order that they came, then the other rows, whose order is open, by id."""
    others = Spool[Result]()
    for batch in in_blocks(RowReader(file, mapping=mapping), BATCH_ROWS):
        sent = [row for row in batch if not row.flaw]
        entries = [row.entry for row in sent]
        if not adapter.carries_nan:
            entries = json.loads(json.dumps(entries), parse_constant=str)  # as a string it is still junk
        answer = ask(adapter, f"{file.name}, from line {batch[0].line}", "admit", entries)
        yield from _admitted(answer["admitted"], sent)
        others.extend([*_excluded(answer["excluded"], sent), *_dropped(answer, sent)])
        others.extend(
            {"id": _record_id(row), "outcome": "excluded", "reason": row.flaw} for row in batch if row.flaw
        )
    order = sorted(
        (each["id"], sys.intern(each.get("reason", "")), place) for place, each in enumerate(others)
    )
    yield from (others[place] for *_, place in order)


def _record_id(row: Row) -> str:
    metadata = entry_field(row.entry, "metadata")
    return str((isinstance(metadata, dict) and metadata.get("record_id")) or row_id(row))


def _by_name(rows: Sequence[Row]) -> defaultdict[str, list[Row]]:
    """An exclusion may name a row by either of its ids."""
    named = defaultdict(list)
    for row in rows:
        for name in {row_id(row), _record_id(row)}:
            named[name].append(row)
    return named


def _admitted(records: Sequence[Mapping[str, Any]], rows: Sequence[Row]) -> Iterator[Result]:
    unclaimed = _by_name(rows)
    for record in records:
        entry = _claim(unclaimed[record["record_id"]], record["text"])
        yield {
            "id": record["record_id"],
            "outcome": "admitted",
            "scope": record["scope"],
            "layer": record["layer"],
            "text": digest(record["text"]),
            "origin": record["origin"],
            "importance": _number(entry_field(entry, "importance")),
            "salience": _number(record["salience"]),
        }


def _claim(namesakes: list[Row], text: str) -> Any:
    """The entry behind a record: of the rows with its id, the first with its text, or else the first."""
    if not namesakes:
        return {}
    same_text = (at for at, row in enumerate(namesakes) if entry_field(row.entry, "content") == text)
    return namesakes.pop(next(same_text, 0)).entry


def _number(value: Any) -> float | None:
    """Rounded, since the last bits of a float differ between machines. JSON has no NaN."""
    return round(float(value), 9) if type(value) in (int, float) and abs(value) < 1e300 else None


def _excluded(exclusions: Sequence[Mapping[str, Any]], rows: Sequence[Row]) -> Iterator[Result]:
    named = _by_name(rows)
    for (name, reason), count in Counter((str(item["id"]), item["reason"]) for item in exclusions).items():
        texts = (entry_field(row.entry, "content") for row in named[name])
        is_private = any(quotes(reason, text) for text in texts)
        record_ids = {_record_id(row) for row in named[name]}
        if len(record_ids) == 1:
            [name] = record_ids
        for _ in range(count):
            yield {"id": name, "outcome": "excluded", "reason": digest(reason) if is_private else reason}


def _dropped(answer: Mapping[str, Any], rows: Sequence[Row]) -> Iterator[Result]:
    """Rows that the answer does not mention, which would otherwise leave no trace in a new baseline."""
    mentioned = {record["record_id"] for record in answer["admitted"]}
    mentioned |= {str(item["id"]) for item in answer["excluded"]}
    for row in rows:
        if row_id(row) != UNIDENTIFIED and mentioned.isdisjoint({row_id(row), _record_id(row)}):
            yield {"id": _record_id(row), "outcome": "dropped"}
