"""Correct adapters that share no code with the reference. A rule that fails one raises a false alarm."""

from tests.conformant.admission import CoreAdmission, StrictAdmission
from tests.conformant.audit import CoreAudit, StrictAudit
from tests.conformant.capability import OtherwiseCapability
from tests.conformant.conversation import CoreOnlyConversations, RefusingLog
from tests.conformant.store import CoreOnlyStore, StrictOtherwiseStore


class InFolder:
    def __init__(self, workdir):
        self.workdir = workdir


class CoreOnly(CoreOnlyStore, CoreOnlyConversations, OtherwiseCapability, CoreAdmission, CoreAudit, InFolder):
    """Keeps only the core rows, and takes each open point the other way from the reference."""


class StrictOtherwise(
    StrictOtherwiseStore, RefusingLog, OtherwiseCapability, StrictAdmission, StrictAudit, InFolder
):
    """Keeps the strict rows too, again with the open points the other way."""


class StrictMirrored(StrictAudit, InFolder):
    """An audit that takes every choice of `StrictOtherwise` the other way, so that both sides are tried."""

    aligns_late = True
    refuses_unknown_keys = False
    counts_the_newline = True
    remembers_kept = False
    minds_order = False
    holds_rewritten_text = False
    word_after_lossy = "updated"
