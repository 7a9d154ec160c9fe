"""Errors that more than one part raises."""


class MemconformError(Exception):
    """The root of our exceptions."""


class InputError(MemconformError):
    """A file, option, server or adapter cannot be used. The message names the cause; commands exit 2."""


class MemoryContractError(MemconformError, ValueError):
    """A scope, record or legacy entry breaks the memory contract."""
