"""Getting the "after" of a parity check: from migrated rows, or by migrating the legacy rows here."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import cast

from memconform.base.errors import InputError
from memconform.base.withholding import reportable, reportable_reason
from memconform.compat import entry_field
from memconform.parity.differences import compare
from memconform.parity.result import Parity
from memconform.parity.sides import Side, side_of_record, side_of_row
from memconform.parity.store_trial import StoreTrial
from memconform.parity.waivers import Waiver, apply_waivers
from memconform.rows import Row, RowReader
from memconform.rows.reconcile import Located, admit_row, located, row_id
from memconform_suite.answers import Record
from memconform_suite.calling import Adapter
from memconform_suite.contract import FAMILIES
from memconform_suite.failures import Crashed, RuleFailure, WrongAnswer

ADMIT_BATCH = 500
PARITY_FAMILIES = ("admission", "store")


class _Legacy:
    """The legacy side, gathered while its rows stream past."""

    def __init__(self, reader: RowReader) -> None:
        self._reader = reader
        self.sides: list[Side] = []
        self._disagreements: list[Located] = []
        self.doing = ""  # for the message, should the adapter fail

    def add(self, row: Row, exclusion: str | None = None) -> None:
        self.sides.append(side_of_row(row, "" if exclusion is None else f"excluded: {exclusion}"))
        if row.disagreement:
            self._disagreements.append(located(row, row.disagreement))

    def against(self, after: list[Side], route: str, waivers: Sequence[Waiver]) -> Parity:
        if not self.sides:
            raise InputError("the legacy input holds no rows, so nothing was checked")
        differences, unpaired = compare(self.sides, after)
        found = apply_waivers(differences, waivers)
        warnings = list(self._reader.warnings)
        if all(side.scope is None for side in self.sides):
            warnings.append(
                "the legacy store served none of these rows to anybody; check the dump and its format"
            )
        return Parity(
            route,
            len(self.sides),
            found.standing,
            found.waived,
            found.unused,
            tuple(map(_left_behind, unpaired)),
            tuple(self._disagreements),
            tuple(self._reader.mappings),
            tuple(warnings),
        )


def parity_after(rows: RowReader, migrated: RowReader, waivers: Sequence[Waiver] = ()) -> Parity:
    """Against rows that have already been migrated."""
    legacy = _Legacy(rows)
    for row in rows:
        legacy.add(row)
    after = [side_of_row(row) for row in migrated]
    sources = ", ".join(dict.fromkeys(source for source, _ in migrated.counts)) or "an empty file"
    mapped = "".join(f", read as {mapping}" for mapping in migrated.mappings)
    return legacy.against(after, f"the migrated rows in {sources}{mapped}", waivers)


def parity_through(
    rows: RowReader,
    adapter: Adapter | None = None,
    waivers: Sequence[Waiver] = (),
    *,
    family: str | None = None,
) -> Parity:
    """Admits the rows, by the adapter if it can and else by the reference, then tries them in its store.

    The adapter must be open, with an empty store. `family` keeps to its admission or to its store.
    """
    used = _usable(adapter, family) if adapter else []
    route = "the adapter's admission" if "admission" in used else "the reference's admission"
    route += ", then the adapter's store" if "store" in used else ""
    legacy = _Legacy(rows)
    try:
        records = (
            _by_adapter(rows, adapter, legacy)
            if adapter and "admission" in used
            else _by_reference(rows, legacy)
        )
        if adapter and "store" in used:
            trial = StoreTrial(adapter, list(records))
            legacy.doing = "in the scratch store"
            after = list(trial.run())
            route += f" ({trial.recalls:,} recalls)"
        else:
            after = [side_of_record(record) for record in records]
    except RuleFailure as failure:
        return Parity(
            route,
            len(legacy.sides),
            failure=f"the adapter failed {legacy.doing}: {reportable(_told(failure))}",
        )
    return legacy.against(after, route, waivers)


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
    remaining = iter(rows)
    while batch := list(islice(remaining, ADMIT_BATCH)):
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


def _left_behind(side: Side) -> Located:
    absent = (
        "not migrated" if side.scope is not None else "not migrated; the legacy store served it to nobody"
    )
    return Located(side.record_id, side.note or absent, side.source or "", side.line or 0)


def _told(failure: RuleFailure) -> str:
    if isinstance(failure, WrongAnswer):
        return f"{failure.about} is {failure.actual}"
    return f"{failure}\n{failure.traceback}".rstrip() if isinstance(failure, Crashed) else str(failure)
