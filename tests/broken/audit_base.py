from tests.conformant import InFolder
from tests.conformant.audit import StrictAudit


class Audit(StrictAudit, InFolder):
    """Correct, until a subclass overrides one thing."""

    refuses_unknown_keys = False
    remembers_kept = False
