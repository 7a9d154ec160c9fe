"""The ways in which an adapter fails a rule. Reports keep them apart by `kind`."""

from typing import Any, ClassVar, Literal

FailureKind = Literal["wrong_answer", "malformed_answer", "crash", "timeout", "exit"]


class RuleFailure(Exception):
    kind: ClassVar[FailureKind]
    cause = ""  # where the rule can tell more than its usual cause
    is_aside = False  # it is in something that the rule relies on, and not in what the rule is about


class WrongAnswer(RuleFailure):
    kind = "wrong_answer"

    def __init__(self, about: str, expected: Any, actual: Any) -> None:
        super().__init__(about, expected, actual)
        self.about, self.expected, self.actual = about, expected, actual

    def __str__(self) -> str:
        return self.about


class MalformedAnswer(RuleFailure):
    kind = "malformed_answer"


class Crashed(RuleFailure):
    """The adapter raised something that is no refusal."""

    kind = "crash"

    def __init__(self, message: str, traceback: str = "") -> None:
        super().__init__(message, traceback)
        self.message, self.traceback = message, traceback

    def __str__(self) -> str:
        return self.message


class TimedOut(RuleFailure):
    kind = "timeout"


class Exited(RuleFailure):
    kind = "exit"


class Undecided(Exception):
    """The suite cannot tell whether a case passed. That is neither a pass nor the adapter's failure."""
