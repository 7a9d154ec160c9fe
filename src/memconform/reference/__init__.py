"""The reference implementation behind the adapter contract: `memconform.reference:ReferenceAdapter`."""

from memconform.reference.admission import AdmissionAdapter

__all__ = ["ReferenceAdapter"]


class ReferenceAdapter(AdmissionAdapter):
    """Every family, at the strict level."""
