"""Holding an import to the audit's record."""

from collections.abc import Iterator, Mapping

from memconform.base.errors import InputError
from memconform.imports.comparing import THE_LISTING, ImportComparison
from memconform.imports.expected import count_of
from memconform.imports.imported import ImportContents
from memconform.imports.questions import about_type_names, questions_about
from memconform.imports.raws import Raws
from memconform.imports.result import LOSSES, Fault, Verification, some_sources
from memconform.parity.conversations.order import SORTED_AS_TEXT
from memconform.source_audit.deciding.source_state import SourceState


def verify(imported: ImportContents, raws: Raws, accepted: Mapping[str, str]) -> Verification:
    """The record is enough for a verdict. `raws` let a fault be told more exactly."""
    record, spec = imported.record, imported.spec
    if unknown := [name for name in spec.ignore_source if name not in record and name not in imported.counts]:
        raise InputError(
            f"neither the record nor the import has the source '{unknown[0]}', which is to be ignored"
        )
    sources = {
        source: held
        for source, held in record.items()
        if source not in spec.ignore_source
        and held.classification["class"].replace("_", "-") not in spec.ignore
    }
    found = ImportComparison(imported, sources, raws)
    found.run()
    faults, asked = found.faults, list(questions_about(imported, sources, found))
    if renaming := about_type_names(imported, found.types):
        faults = [fault for fault in faults if fault.kind != "wrong_type"]
        asked.append((renaming, None))
    certified = {source for source, held in record.items() if held.is_intact}
    # To accept what the audit found lost is not to accept the loss of what survives.
    losses = {fault.source for fault in faults if fault.kind in LOSSES} & accepted.keys() & certified
    false_labels = list(_false_labels(imported, certified, losses)) if imported.compares("label") else []
    relabelled = losses | {fault.source for fault in false_labels}
    faults = [
        fault
        for fault in faults
        if not (fault.kind in LOSSES and fault.source in losses)
        and not (fault.kind == "wrong_label" and fault.source in relabelled)
    ] + false_labels
    faultless = frozenset(sources.keys() - losses - {fault.source for fault in faults})
    if not (faults or asked or any(count_of(record[source]) for source in faultless)):
        raise InputError(
            f"every source is ignored or its loss accepted, so nothing in {imported.name} was verified"
            if any(map(count_of, record.values()))
            else "the record has no entry, so there is nothing to verify"
        )
    still_open = {source for _, its in asked for source in (sources if its is None else its)}
    return Verification(
        imported=imported.name,
        rows=imported.counts.total(),
        certified=len(certified),
        entries=sum(len(record[source].entries) for source in certified),
        lossy=sum(bool(count_of(held)) for held in sources.values() if not held.is_intact),
        is_of_lines=imported.lines is not None,
        faultless=faultless & certified,
        verified=(faultless & certified) - still_open,
        faults=faults,
        questions=[question for question, _ in asked],
        accepted={source: accepted[source] for source in sorted(losses)},
        fields=imported.fields,
        order_by=sorted(found.order_by),
        unordered=list(sources if "order" in spec.ignore else found.unordered),
        ignored=[
            *spec.ignore,
            *(f"the field {path}" for path in spec.ignore_field),
            *(f"the source {source}" for source in spec.ignore_source),
        ],
        notes=[*imported.notes, *_notes(imported, sources, faults, found)],
    )


def _notes(
    imported: ImportContents, sources: Mapping[str, SourceState], faults: list[Fault], found: ImportComparison
) -> Iterator[str]:
    groups = {
        "not compared: the queued prompts, which are no entries, of {}": [
            source
            for source, held in sources.items()
            if held.noted("queued_prompts") and imported.lines is None
        ],
        "certified, but with no entry to compare: {}": [
            source for source, held in sources.items() if held.is_intact and not len(held.entries)
        ],
    }
    yield from (sentence.format(some_sources(names)) for sentence, names in groups.items() if names)
    kinds = {fault.kind for fault in faults}
    if "cut_or_changed" in kinds:
        yield "only the audited transcripts can tell a cut from a change; the record holds no text"
    if imported.fields and THE_LISTING in found.order_by and "out_of_order" in kinds:
        yield "if the order in which the rows are listed means nothing, give --order-field or --unordered"
    if any(fault.detail.startswith(SORTED_AS_TEXT.phrase) for fault in faults):
        yield "if the application converts that text before it sorts, give --ignore text-order"
    left_out = {fault.source for fault in faults if fault.kind == "absent"} - {*+imported.counts}
    if any(sources[source].has_raw(None) for source in left_out):
        yield "to leave out the sessions with no raw, give --ignore preview-only and --ignore vector-only"


def _false_labels(
    imported: ImportContents, certified: set[str], accepted_losses: set[str]
) -> Iterator[Fault]:
    for source, count in imported.lossless_rows.items():
        if source in accepted_losses:
            why = "a loss in this source is accepted, so it is not whole"
        elif source in certified:
            continue
        elif held := imported.record.get(source):
            found = held.classification
            why = f"the source has no certificate: it is {found['class']}, {found['confidence']}"
        else:
            why = "the source has no certificate: it was never audited"
        uuid, line = imported.first_lossless[source]
        shown = imported.ids.shown
        yield Fault(
            "false_label", shown(source), why, count=count, uuid=shown(uuid) or None, row=line or None
        )
