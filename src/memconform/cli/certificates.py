"""`memconform audit certify --all`."""

from typing import TYPE_CHECKING

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.cli.output import Reports, show

if TYPE_CHECKING:
    from memconform.source_audit import SourceAudit


def certify_all(audit: "SourceAudit", json: str | None) -> None:
    from memconform.source_audit import Refused
    from memconform.source_audit.deciding.sentences import lines_of_notes

    record = audit.record().sources
    sources = [held.classification["source"] for held in record]
    if not sources:
        raise InputError("the state file holds no session, so there is nothing to certify")
    certificates, refusals = [], []
    for source in sources:
        try:
            certificates.append(audit.certify(source))
        except Refused as refusal:
            refusals.append({"source": source, "error_class": refusal.error_class, "detail": refusal.detail})
    lines = [f"{refusal['error_class']}: {refusal['detail']}" for refusal in refusals]
    notes = lines_of_notes(held.classification for held in record if held.is_intact)
    lines += [f"note: {note}" for note in notes]
    show([*lines, f"{len(certificates):,} of {counted(len(sources), 'source')} certified as lossless"], json)
    heading = {"format": "memconform-certificates", "version": 1, "revision": audit.revision}
    result = heading | {"certificates": certificates, "refused": refusals}
    Reports(json).finish(passed=not refusals, json=lambda: result)
