"""A history of timed calls, for people and for the saved failure."""

from collections.abc import Sequence
from typing import Any

from memconform.base.redaction import redacted_message
from memconform.base.text import printable
from memconform_suite.calling import Call
from memconform_suite.cases import case_to_json
from memconform_suite.engine.results import Span
from memconform_suite.races.history import TimedCall


def timed_calls(calls: Sequence[Call]) -> list[TimedCall]:
    return sorted((call for call in calls if isinstance(call, TimedCall)), key=lambda call: call.start)


def heading(number: int, call: TimedCall, began: float) -> str:
    return f"{number}. {call.lane}, {_ms(call.start, began):,.1f} to {_ms(call.end, began):,.1f} ms"


def timeline(shown: Sequence[TimedCall]) -> tuple[Span, ...]:
    """Instants become ranks, since a race lasts a thousandth of the time until a recall shows it."""
    instants = sorted({instant for call in shown for instant in (call.start, call.end)})
    return tuple(
        Span(
            call.lane,
            f"{number}. {call.method}",
            instants.index(call.start),
            instants.index(call.end),
            printable(redacted_message(call.remark)),
        )
        for number, call in enumerate(shown, 1)
    )


def history_to_json(calls: Sequence[Call]) -> list[dict[str, Any]]:
    history = timed_calls(calls)
    return [_call_to_json(call, history[0].start) for call in history]


def _call_to_json(call: TimedCall, began: float) -> dict[str, Any]:
    entry = {"lane": call.lane, "start_ms": _ms(call.start, began), "end_ms": _ms(call.end, began)}
    # A batch's name is the adapter's own value, which may hold anything.
    entry |= {"method": call.method, "params": () if call.method == "flush" else call.arguments}
    if call.refusal:
        entry["refusal"] = redacted_message(call.refusal.error_class)
    elif call.reply:
        entry["result"] = call.answer if call.method in ("recall", "run", "report") else None
    converted: dict[str, Any] = case_to_json(entry)
    return converted


def _ms(instant: float, began: float) -> float:
    return round(1000 * (instant - began), 3)
