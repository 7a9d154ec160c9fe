"""Which certified raws are no longer there, judged before a run can replace what the record says of them."""

from collections.abc import Mapping
from typing import NamedTuple

from memconform.imports.raws import Raws, begins_as_audited
from memconform.source_audit import SourceAudit
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.keeping.state import State


class MissingRaws(NamedTuple):
    fates: dict[str, str]  # what became of each raw, by source
    rewritten: set[str]  # the sources whose new raw a run would hold instead


def certified_raws_gone(record: State, raws: Raws, observations: Mapping[str, object]) -> MissingRaws:
    before = {held.classification["source"]: held for held in record.sources if _was_certified(held)}
    fates = {
        source: "its file no longer holds the certified bytes"
        if raws.get(source)
        else "its file was not found"
        for source, held in before.items()
        if not any(begins_as_audited(held, raw) for raw in raws.get(source, ()))
    }
    trial, rewritten = SourceAudit(record), set()
    trial.run([observations[source] for source in fates.keys() & observations.keys()], record.revision + 1)
    for held in trial.record().sources:
        source = held.classification["source"]
        if source not in fates or before[source].has_raw(held.classification["raw_sha256"]):
            continue
        if held.is_intact and not before[source].is_intact:  # restored from a backup
            del fates[source]
        else:
            fates[source] = "its file was rewritten; if that was meant, record it with `audit scan` or `run`"
            rewritten.add(source)
    return MissingRaws(fates, rewritten)


def _was_certified(held: SourceState) -> bool:
    """Also if it has lost its certificate since. An empty raw has no bytes to lose."""
    return held.evidence.intact_bytes > 0 and "misplaced" not in held.classification
