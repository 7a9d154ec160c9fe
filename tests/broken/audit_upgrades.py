"""New versions that are right by themselves, and cannot take over what their `written_by` wrote."""

from tests.broken import defect
from tests.broken.audit_base import Audit


@defect("audit.upgrade", "strict")
class StartsTheRevisionAgain(Audit):
    """Converts the old record's sources, and not its revision."""

    written_by = Audit

    def load(self):
        state = super().load()
        return state if "format" in state else state | {"format": 2, "revision": 0}


@defect("audit.upgrade", "strict")
class DropsOldEvidence(Audit):
    """Converts the old record's classifications, and not what it knew of earlier previews."""

    written_by = Audit

    def load(self):
        state = super().load()
        for held in () if "format" in state else state["held"].values():
            held["evidence"]["previews"] = []
        return state | {"format": 2}
