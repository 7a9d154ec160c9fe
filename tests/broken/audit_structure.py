"""Defects in taking a transcript's links as evidence."""

from itertools import pairwise

from tests.broken import defect
from tests.broken.audit_base import Audit
from tests.conformant.audit_structure import StructureAudit


class Structure(StructureAudit, Audit):
    """Correct, until a subclass overrides one thing."""


@defect("audit.broken-link-is-lossy", "strict")
class IgnoresParents(Structure):
    """Checks tool results, and never a parent."""

    def lacks_a_parent(self, judged, lines):
        return False


@defect("audit.broken-link-is-lossy", "strict")
class ChecksTheParentsOfMessagesOnly(Structure):
    """Misses a gap before a progress line."""

    def lacks_a_parent(self, judged, lines):
        return super().lacks_a_parent([line for line in judged if "message" in line], lines)


@defect("audit.broken-link-is-lossy", "strict")
class TakesAnyCallForAResult(Structure):
    """Is content if the file has as many calls as results."""

    def lacks_a_call(self, judged, lines):
        return len(self.blocks(judged, "tool_result")) > len(self.blocks(lines, "tool_use"))


@defect("audit.whole-links-are-lossless", "strict")
class ExpectsOneChain(Structure):
    """Takes a branch for a gap."""

    def lacks_a_parent(self, judged, lines):
        return any(line["parentUuid"] not in (None, last["uuid"]) for last, line in pairwise(judged))


@defect("audit.whole-links-are-lossless", "strict")
class FollowsLogicalParents(Structure):
    """Takes a compaction that looks back on another file for a gap."""

    def linked(self, raw):
        lines = super().linked(raw)
        return [line | {"parentUuid": line.get("logicalParentUuid", line["parentUuid"])} for line in lines]


@defect("audit.whole-links-are-lossless", "strict")
class AccusesTheFirstLine(Structure):
    """Takes a session that continues another for a damaged one."""

    def lacks_a_parent(self, judged, lines):
        known = {None, *(line["uuid"] for line in lines)}
        return any(line["parentUuid"] not in known for line in judged)


@defect("audit.misplaced-entries-found", "strict")
class JudgesEachFileAlone(Structure):
    """Never looks at a line's session."""

    def robberies(self):
        return {}


@defect("audit.misplaced-entries-found", "strict")
class TakesAForkForARobbery(Structure):
    """Accuses a session whose entries are also in another file."""

    def is_lacking(self, uuid, raw):
        return True


@defect("audit.misplaced-entries-found", "strict")
class TakesASubagentForARobbery(Structure):
    """Expects a subagent's lines in the file of the session that started it."""

    def is_guest(self, line, source):
        return line["sessionId"] != source


@defect("audit.misplaced-entries-found", "strict")
class AccusesTheHostToo(Structure):
    """Holds the links of another session's lines against the file that they landed in."""

    def judged(self, lines, source):
        return lines


@defect("audit.misplaced-entries-found", "strict")
class DoesNotNameTheHost(Structure):
    """Refuses, and does not say where the entries are."""

    def robberies(self):
        return dict.fromkeys(super().robberies(), "another file")
