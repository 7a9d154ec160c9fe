"""The ways in which the audit says no."""

from memconform.base.errors import InputError, MemconformError


class Refused(MemconformError):
    """The audit declined a call and changed nothing. `detail` never quotes a transcript."""

    def __init__(self, error_class: str, detail: str) -> None:
        super().__init__(error_class, detail)
        self.error_class = error_class
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.error_class}: {self.detail}"


class UnusableState(Refused, InputError):
    """A stored state that is damaged or too new: a refusal to a caller, a bad file to a command."""


def about(source: str, error_class: str, problem: str) -> Refused:
    return Refused(error_class, f"source '{source}': {problem}")
