"""Errors that more than one part raises."""

__all__ = ["InputError", "MemoryContractError"]


class InputError(Exception):
    """A file, option or server cannot be used. The message names the cause; commands exit 2."""


class MemoryContractError(ValueError):
    """A scope, record or legacy entry breaks the memory contract."""
