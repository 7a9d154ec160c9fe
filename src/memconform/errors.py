"""The exception that programs catch."""

from memconform.base.errors import InputError

__all__ = ["InputError"]
