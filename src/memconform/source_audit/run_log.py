"""Reading the file that a run leaves in the evidence folder."""

from memconform.source_audit.keeping.run_log import read_evidence

__all__ = ["read_evidence"]
