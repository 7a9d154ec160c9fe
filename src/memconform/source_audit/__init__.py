"""The source audit: what survives of each legacy session, and whether that is all of it.

The audit only reads. It never fills absent text from a preview or a vector row.
Its three steps are `reading`, `deciding` and `keeping`. Each imports only the steps before it.
"""

from memconform.source_audit.deciding.classification import DEFECTS
from memconform.source_audit.keeping.audit import SourceAudit, audit_source
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.refusals import Refused

__all__ = ["DEFECTS", "LegacyLimits", "Refused", "SourceAudit", "audit_source"]
