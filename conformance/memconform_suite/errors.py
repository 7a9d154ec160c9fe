"""The suite's released name for `InputError`."""

from memconform.base.errors import InputError

__all__ = ["UsageError"]

UsageError = InputError
