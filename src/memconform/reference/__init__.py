"""The reference implementation behind the adapter contract: `memconform.reference:ReferenceAdapter`."""

from memconform.reference.admission import AdmissionAdapter
from memconform.reference.audit import AuditAdapter
from memconform.reference.capability import CapabilityAdapter
from memconform.reference.conversation import ConversationAdapter
from memconform.reference.store import StoreAdapter

__all__ = ["ReferenceAdapter"]


class ReferenceAdapter(AdmissionAdapter, AuditAdapter, StoreAdapter, ConversationAdapter, CapabilityAdapter):
    """Every family, at the strict level."""

    traits = AuditAdapter.traits | StoreAdapter.traits

    def close(self) -> None:
        StoreAdapter.close(self)
        ConversationAdapter.close(self)
