"""The exceptions that programs catch."""

from memconform.base.errors import InputError, MemconformError, MemoryContractError

__all__ = ["InputError", "MemconformError", "MemoryContractError"]
