"""Parity where the legacy rows are migrated here: by the reference, or by an adapter."""

import json
from collections.abc import Iterator, Sequence
from typing import cast

from memconform.base.errors import InputError
from memconform.base.progress import Progress, no_progress
from memconform.base.spool import Spool, in_blocks
from memconform.base.text import counted
from memconform.base.withholding import reportable, reportable_reason
from memconform.compat import entry_field
from memconform.parity.check import SERVED_TO_NOBODY
from memconform.parity.comparison import Comparison
from memconform.parity.flat_rows import FlatRow, flat_row
from memconform.parity.keys import BEFORE
from memconform.parity.levels import Owners
from memconform.parity.mapping import FieldPair, Mapping, SideMapping
from memconform.parity.partial import require_count
from memconform.parity.result import Coverage, Parity
from memconform.parity.side import Side
from memconform.parity.store_trial import StoreTrial, row_of_record
from memconform.parity.values import Spelling
from memconform.parity.waivers import Waiver, apply_waivers
from memconform.parity.workspace import open_workspace
from memconform.rows import RowReader
from memconform.rows.dumps import DumpSource, stored_row
from memconform.rows.reconcile import Located, admit_row, located, row_id
from memconform.stores.records.format import LAYOUT
from memconform.stores.row import Row
from memconform_suite.answers import Record
from memconform_suite.calling import Adapter
from memconform_suite.contract import FAMILIES
from memconform_suite.failures import Crashed, RuleFailure, WrongAnswer

ADMIT_BATCH = 500
PARITY_FAMILIES = ("admission", "store")


# The contract fixes all of this, so nothing is learned; and it says that a record keeps its id.
_RECORDS = SideMapping(Owners(LAYOUT, ()), "text", "id", "id", "ancestors")
CONTRACT_MAPPING = Mapping(_RECORDS, _RECORDS, (FieldPair("layer", "layer", Spelling()),), keeps_ids=True)


class _Legacy:
    """The legacy side, gathered while its rows stream past."""

    def __init__(self, progress: Progress) -> None:
        self.rows, self._progress = Spool[FlatRow](), progress
        self.disagreements: Spool[Located] = Spool()
        self.doing = ""  # for the message, should the adapter fail

    def add(self, row: Row, exclusion: str | None = None) -> None:
        self.rows.append(
            flat_row(stored_row(row))._replace(note="" if exclusion is None else f"excluded: {exclusion}")
        )
        self._progress("Migrating the rows", len(self.rows), None)
        if row.disagreement:
            self.disagreements.append(located(row, row.disagreement))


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
    legacy = _Legacy(progress)
    try:
        records = (
            _by_adapter(rows, adapter, legacy)
            if adapter and "admission" in used
            else _by_reference(rows, legacy)
        )
        trial = StoreTrial(adapter, list(records)) if adapter and "store" in used else None
        legacy.doing = "in the scratch store" if trial else legacy.doing
        after = Side(LAYOUT, trial.run() if trial else map(row_of_record, records))
    except RuleFailure as failure:
        return Parity(
            route,
            len(legacy.rows),
            failure=f"the adapter failed {legacy.doing}: {reportable(_told(failure))}",
        )
    if not len(legacy.rows):
        raise InputError("the legacy input holds no rows, so nothing was checked")
    name = DumpSource(rows).name
    require_count(name, len(legacy.rows), expect_rows)
    with open_workspace() as workspace:
        comparison = Comparison(
            workspace, (Side(LAYOUT, legacy.rows), after), CONTRACT_MAPPING, progress, show_values=show_values
        )
        served = comparison.served[BEFORE]
        found = apply_waivers(comparison.differences(), waivers, served.total())
        left_behind = Spool(comparison.left_behind()).settled()
    compared = (
        f"who sees each row, for {counted(len(served), 'owner')}",
        "the text and the layer of every row",
    )
    return Parity(
        route + (f" ({trial.recalls:,} recalls)" if trial else ""),
        len(legacy.rows),
        found.standing,
        found.waived,
        found.unused,
        left_behind,
        legacy.disagreements.settled(),
        tuple(rows.mappings),
        (*rows.warnings, *(() if served else (SERVED_TO_NOBODY,))),
        objections=found.objections,
        coverage=Coverage(
            name,
            len(after),
            compared=(*compared, *["a recall of every row by its own text"] * bool(trial)),
            not_compared=tuple(_not_compared(rows, is_stored=bool(trial))),
            fields=dict.fromkeys(("text", "layer"), len(legacy.rows)),
            owners=served,
        ),
    )


def _not_compared(rows: RowReader, *, is_stored: bool) -> Iterator[tuple[str, str]]:
    yield "other fields", "the contract's record cannot hold them, or leaves their values open"
    yield from ((what, "the input holds it, but it is no row") for what in rows.unread)
    if not is_stored:
        yield "search", "no store was given the records"
    if rows.mappings:
        yield (
            "whom the old store served",
            "its rows were mapped to scopes; --after judges it by its own model",
        )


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


def _by_reference(rows: RowReader, legacy: _Legacy) -> Iterator[Record]:
    for row in rows:
        outcome = admit_row(row)
        if isinstance(outcome, Located):
            legacy.add(row, outcome.reason)
        else:
            legacy.add(row)
            yield cast(Record, outcome.to_json())


def _by_adapter(rows: RowReader, adapter: Adapter, legacy: _Legacy) -> Iterator[Record]:
    """Its exclusions only explain a loss. What counts is which records it gives."""
    for batch in in_blocks(rows, ADMIT_BATCH):
        legacy.doing = f"on the {len(batch)} rows from {batch[0].source}, line {batch[0].line}"
        entries = [row.entry for row in batch]
        if not adapter.carries_nan:
            entries = json.loads(json.dumps(entries), parse_constant=str)  # still junk, but JSON
        answer = adapter.call("admit", entries)
        adapter.calls.clear()  # the log is for short examples
        reasons = {str(exclusion["id"]): exclusion["reason"] for exclusion in answer["excluded"]}
        for row in batch:
            reason = reasons.get(row_id(row))
            legacy.add(row, reason and reportable_reason(reason, entry_field(row.entry, "content")))
        yield from answer["admitted"]


def _told(failure: RuleFailure) -> str:
    if isinstance(failure, WrongAnswer):
        return f"{failure.about} is {failure.actual}"
    return f"{failure}\n{failure.traceback}".rstrip() if isinstance(failure, Crashed) else str(failure)
