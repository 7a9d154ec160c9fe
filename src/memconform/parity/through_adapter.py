"""Parity where the legacy rows are migrated here: by the reference, or by an adapter."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from memconform.base.errors import InputError
from memconform.base.progress import Progress, no_progress
from memconform.base.spool import Spool, in_blocks
from memconform.base.withholding import reportable, reportable_reason
from memconform.compat import entry_field
from memconform.parity.compare import compare_sources
from memconform.parity.comparison import Options
from memconform.parity.levels import Owners
from memconform.parity.mapping import FieldPair, Mapping, SideMapping
from memconform.parity.result import Parity
from memconform.parity.store_trial import StoreTrial, row_of_record
from memconform.parity.values import ValueComparer
from memconform.parity.waivers import Waiver
from memconform.rows import RowReader
from memconform.rows.dumps import name_of_dumps, stored_row
from memconform.rows.findings import are_two_tables
from memconform.rows.reconcile import admit_row, located, row_id
from memconform.stores.records.format import LAYOUT
from memconform.stores.row import Row
from memconform.stores.source import Located, Source, StoredRow
from memconform_suite.answers import Record
from memconform_suite.calling import Adapter
from memconform_suite.contract import FAMILIES
from memconform_suite.failures import Crashed, RuleFailure, WrongAnswer

ADMIT_BATCH = 500
PARITY_FAMILIES = ("admission", "store")

# The contract fixes all of this, so nothing is learned; and it says that a record keeps its id.
_RECORDS = SideMapping(Owners(LAYOUT, ()), "text", "id", "id", "ancestors")
_NOT_COMPARED = ("other fields", "the contract's record cannot hold them")
_MAPPED = (
    "whom the old store served",
    "its rows were mapped to scopes; --after judges it by its own visibility",
)
CONTRACT_MAPPING = Mapping(
    _RECORDS,
    _RECORDS,
    (FieldPair("layer", "layer", ValueComparer()),),
    not_compared=(_NOT_COMPARED,),
    keeps_ids=True,
)


class _LegacyRows(Source):
    """They are admitted as they are read, since a pipe can be read only once."""

    layout = LAYOUT

    def __init__(self, reader: RowReader, adapter: Adapter | None) -> None:
        self.name, self._reader, self._adapter = name_of_dumps(reader.sources), reader, adapter
        self.doubts, self.companions = reader.warnings, reader.companions
        self.disagreements: Spool[Located] = Spool()
        self.records: Spool[Record] = Spool()
        self.read, self.doing = 0, ""  # for the message, should the adapter fail

    def are_two_tables(self, one: str, other: str) -> bool:
        return are_two_tables(self._reader.counts, one, other)

    def rows(self) -> Iterator[StoredRow]:
        for batch in in_blocks(self._reader, ADMIT_BATCH):
            self.doing = f"on the {len(batch)} rows from {batch[0].source}, line {batch[0].line}"
            records, reasons = _by_adapter(batch, self._adapter) if self._adapter else _by_reference(batch)
            self.records.extend(records)
            self.disagreements.extend(located(row, row.disagreement) for row in batch if row.disagreement)
            self.read += len(batch)
            for read, reason in zip(batch, reasons, strict=True):
                row = stored_row(read)
                row.note = "" if reason is None else f"excluded: {reason}"
                row.fields["importance"] = entry_field(read.entry, "importance")
                row.fields["origin"] = entry_field(entry_field(read.entry, "metadata"), "origin")
                yield row


class _MigratedRows(Source):
    """The admitted records; or what a scratch store serves once it has them."""

    layout = LAYOUT
    is_trial = True

    def __init__(self, name: str, legacy: _LegacyRows, store: Adapter | None) -> None:
        self.name, self._legacy, self._store = name, legacy, store

    def rows(self) -> Iterator[StoredRow]:
        if self._store is None:
            yield from map(row_of_record, self._legacy.records)
            return
        self._legacy.doing = "in the scratch store"
        trial = StoreTrial(self._store, list(self._legacy.records))
        yield from trial.run()
        self.name += f" ({trial.recalls:,} recalls)"
        self.is_recalled = True


def parity_through(
    rows: RowReader,
    adapter: Adapter | None = None,
    waivers: Sequence[Waiver] = (),
    *,
    family: str | None = None,
    expect_rows: int | None = None,
    show_values: bool = False,
    progress: Progress = no_progress,
) -> Parity:
    """Admits the rows, by the adapter if it can and else by the reference, then tries them in its store.

    The adapter must be open, with an empty store. `family` keeps to its admission or to its store.
    """
    used = _usable(adapter, family) if adapter else []
    route = "the adapter's admission" if "admission" in used else "the reference's admission"
    route += ", then the adapter's store" if "store" in used else ""
    before = _LegacyRows(rows, adapter if "admission" in used else None)
    after = _MigratedRows(route, before, adapter if "store" in used else None)
    options = Options(expect_rows=expect_rows, show_values=show_values, progress=progress)
    try:
        parity = compare_sources(before, after, CONTRACT_MAPPING, waivers, options).parity
    except RuleFailure as failure:
        return Parity(
            route, before.read, failure=f"the adapter failed {before.doing}: {reportable(_told(failure))}"
        )
    not_compared = (*parity.coverage.not_compared, *[_MAPPED] * bool(rows.mappings))
    coverage = replace(parity.coverage, mapping=(), not_compared=not_compared)
    return replace(parity, route=after.name, mappings=tuple(rows.mappings), coverage=coverage)


def _usable(adapter: Adapter, asked: str | None) -> list[str]:
    if asked not in (None, *PARITY_FAMILIES):
        raise InputError(f"parity works through the family admission or store, not {asked}")
    used = []
    for family in [asked] if asked else PARITY_FAMILIES:
        required = FAMILIES[family].required
        missing = [method for method in required if not adapter.has(method)]
        if not missing:
            used.append(family)
        elif asked or len(missing) < len(required):
            raise InputError(f"the adapter has no {missing[0]}(), which the {family} family needs")
    if not used:
        raise InputError("parity needs an adapter with admit(), or with write() and recall()")
    return used


def _by_reference(batch: Sequence[Row]) -> tuple[list[Record], list[str | None]]:
    """The records, and why each row was excluded, if it was."""
    outcomes = list(map(admit_row, batch))
    records = [cast(Record, outcome.to_json()) for outcome in outcomes if not isinstance(outcome, Located)]
    return records, [outcome.reason if isinstance(outcome, Located) else None for outcome in outcomes]


def _by_adapter(batch: Sequence[Row], adapter: Adapter) -> tuple[list[Record], list[str | None]]:
    """Its exclusions only explain a loss. What counts is which records it gives."""
    entries = [row.entry for row in batch]
    if not adapter.carries_nan:
        entries = json.loads(json.dumps(entries), parse_constant=str)  # still junk, but JSON
    answer = adapter.call("admit", entries)
    adapter.calls.clear()  # the log is for short examples
    given = {str(exclusion["id"]): exclusion["reason"] for exclusion in answer["excluded"]}
    reasons = ((given.get(row_id(row)), entry_field(row.entry, "content")) for row in batch)
    return answer["admitted"], [reason and reportable_reason(reason, text) for reason, text in reasons]


def _told(failure: RuleFailure) -> str:
    if isinstance(failure, WrongAnswer):
        return f"{failure.about} is {failure.actual}"
    return f"{failure}\n{failure.traceback}".rstrip() if isinstance(failure, Crashed) else str(failure)
