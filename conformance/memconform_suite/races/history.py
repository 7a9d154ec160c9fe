"""A history: each call with who made it, and when it began and ended."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Final

from memconform_suite.calling import Call, Refusal

KILL: Final = "kill"
RESTART: Final = "restart"
_MOST_BESIDE = 3


@dataclass(eq=False)
class TimedCall(Call):
    """With no `reply`, its outcome is unknown. `answer` has been checked for shape."""

    lane: str = ""
    start: float = 0
    end: float = math.inf
    answer: Any = None
    is_shown: bool = False  # it helps to explain the failure
    remark: str = ""  # what is wrong with its answer

    __eq__, __hash__ = object.__eq__, object.__hash__  # two calls may be alike

    @property
    def refusal(self) -> Refusal | None:
        return self.reply.refusal if self.reply else None

    @property
    def is_acknowledged(self) -> bool:
        return self.reply is not None and self.refusal is None


def overlap(one: TimedCall, other: TimedCall) -> bool:
    return one is not other and one.start <= other.end and other.start <= one.end


def show(
    history: Sequence[TimedCall], calls: Iterable[TimedCall], *, beside: TimedCall | None = None
) -> None:
    """Mark the calls that explain a failure, those that overlap `beside`, and what befell the process."""
    shown = list(calls)
    if beside:
        rivals = [call for call in history if overlap(call, beside) and call not in shown]
        shown += sorted(rivals, key=lambda call: call.method != beside.method)[:_MOST_BESIDE]
    first, last = min(call.start for call in shown), max(call.start for call in shown)
    breaks = [
        call for call in history if call.method in (KILL, RESTART, "reopen") and first <= call.start <= last
    ]
    shown += breaks[-2:]
    for kill in [call for call in shown if call.method == KILL]:
        shown += [call for call in history[: history.index(kill)][-1:] if call.reply is None]
    for call in shown:
        call.is_shown = True


def require_answer(history: Sequence[TimedCall], call: TimedCall) -> None:
    if call.refusal:
        show(history, [call], beside=call)
        raise call.refusal.as_failure(call.method)
