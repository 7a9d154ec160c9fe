"""Turning a counterexample into text that is short and inert."""

from msgspec.structs import replace

from memconform.base.redaction import redacted_message
from memconform.base.text import printable
from memconform_suite.calling import Call
from memconform_suite.contract import METHODS
from memconform_suite.engine.results import Failure, ShownCall
from memconform_suite.engine.search import Counterexample
from memconform_suite.engine.timeline import heading, timed_calls, timeline
from memconform_suite.engine.values import first_difference, show, show_call, show_place
from memconform_suite.expect import Described
from memconform_suite.failures import Crashed, RuleFailure, WrongAnswer

_MOST_CALLS = 24
_MOST_LINES = 30
_LONGEST_LINE = 400
_STEPS = {
    "reopen": "(close, and open again in the same folder)",
    "start_over": "(destroy, and open again in an empty folder)",
    "open_beside": "(open the same folder in another process)",
    "kill": "(kill -9)",
    "restart": "(start again, and open the same folder)",
    "upgrade": "(close the old version, and open the new one in the same folder)",
}


def shown_message(failure: RuleFailure) -> str:
    return printable(_shortened(str(failure)))


def describe(found: Counterexample) -> Failure:
    failure = found.failure
    described = Failure(
        kind=failure.kind,
        message=shown_message(failure),
        calls=_calls(found.calls),
        traceback=_last_lines(failure.traceback) if isinstance(failure, Crashed) else "",
        printed=_last_lines(found.printed),
    )
    described = _with_timeline(described, found.calls)
    if not isinstance(failure, WrongAnswer):
        return described
    in_words = isinstance(failure.expected, Described) or isinstance(failure.actual, Described)
    place = None if in_words else first_difference(failure.expected, failure.actual)
    expected, actual = _inert(show(failure.expected, place)), _inert(show(failure.actual, place))
    is_plain_to_see = max(len(expected), len(actual)) < 40
    difference = "" if is_plain_to_see else printable(show_place(place or (), failure.expected))
    return replace(described, expected=expected, actual=actual, difference=difference or None)


def _with_timeline(described: Failure, calls: list[Call]) -> Failure:
    """Of a long history of timed calls, only those that explain the failure are shown."""
    history = timed_calls(calls)
    shown, lines = [call for call in history if call.is_shown], []
    for number, call in enumerate(shown, 1):
        line = _call(call)
        text = f"{heading(number, call, history[0].start)}: {line.call}"
        lines.append(ShownCall(text, printable(_shortened(call.remark)) or line.reply))
    return replace(described, calls=tuple(lines), timeline=timeline(shown)) if shown else described


def _calls(calls: list[Call]) -> tuple[ShownCall, ...]:
    if len(calls) <= _MOST_CALLS:
        return tuple(map(_call, calls))
    first, last = calls[:3], calls[3 - _MOST_CALLS :]
    gap = ShownCall(f"({len(calls) - _MOST_CALLS:,} more calls, which `memconform replay` makes too)")
    return (*map(_call, first), gap, *map(_call, last))


def _call(call: Call) -> ShownCall:
    if call.method == "wait":
        return ShownCall(f"(wait {call.arguments[0]:.3g} s)")
    if call.method not in METHODS:
        return ShownCall(_STEPS.get(call.method, call.method))
    if call.reply is None:
        reply = "no answer"
    elif refusal := call.reply.refusal:
        reply = printable(_shortened(f"refused, {refusal.error_class}: {refusal.detail}"))
    else:
        reply = _inert(show(call.reply.answer))
    return ShownCall(_inert(show_call(call.method, call.arguments)), reply)


def _last_lines(text: str) -> str:
    lines = redacted_message(text).rstrip().split("\n")
    kept = ["..."] * (len(lines) > _MOST_LINES) + lines[-_MOST_LINES:]
    return _inert("\n".join(map(_shortened, kept)))


def _shortened(line: str) -> str:
    line = redacted_message(line)  # first, since half of a secret would not be recognised
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}... <{len(line):,} characters>"


def _inert(text: str) -> str:
    return printable(text, keep_lines=True)
