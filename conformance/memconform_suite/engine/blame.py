"""Which steps a failure needs. None is blamed, and none is left out of a report, without trying."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memconform_suite.answers import ANSWERS, checked_answer
from memconform_suite.calling import Adapter, Call, Connection, Refusal
from memconform_suite.cases import without_some
from memconform_suite.contract import METHODS
from memconform_suite.engine.patterns import symptom_of
from memconform_suite.engine.reducing import reduce
from memconform_suite.engine.search import Counterexample, try_case
from memconform_suite.failures import RuleFailure, Undecided
from memconform_suite.rule import Rule
from memconform_suite.transport.in_memory import memory_folder_of

_STEPS = ("reopen", "start_over", "wait")  # methods of `Adapter`, and not of the adapter


def without_needless_reopening(rule: Rule, found: Counterexample, connection: Connection) -> Counterexample:
    """The failure with the adapter left open, if it then fails in the same way."""
    if rule.is_timed or rule.is_upgrade or all(call.method != "reopen" for call in found.calls):
        return found
    try:
        again = try_case(rule, found.case, connection, reopens=False)
    except Undecided:
        return found
    if again is None or symptom_of(again) != symptom_of(found):
        return found
    return replace(again, level=found.level)


def unused_step(rule: Rule, calls: Sequence[Call]) -> str:
    """The step that the rule is about, if the failure happened without it.

    A rule with promises is about those. A rule about `flush` also judges what happens before one.
    """
    if rule.promises or rule.is_timed or rule.is_upgrade:
        return ""
    steps = ["reopen" if need == "durable" else need for need in rule.needs if need != "flush"]
    if not steps or any(call.method in steps for call in calls):
        return ""
    return " or ".join("reopening" if step == "reopen" else f"{step}()" for step in steps)


def calls_that_repeat(found: Counterexample, connection: Connection, seconds: float) -> list[Call]:
    """The calls without the routine reads that play no part. All of them, where a replay cannot tell."""
    calls, deadline = found.calls, time.monotonic() + seconds
    last_step = max((at for at, call in enumerate(calls) if not call.is_routine), default=0)
    judged = {call.method: at for at, call in enumerate(calls) if at >= last_step}.values()
    reads = tuple(at for at, call in enumerate(calls) if call.is_routine and at not in judged)
    if not reads:
        return calls

    def with_only(kept: tuple[int, ...]) -> list[Call]:
        dropped = set(reads).difference(kept)
        return [call for at, call in enumerate(calls) if at not in dropped]

    def repeat(kept: tuple[int, ...]) -> bool:
        return repeats(with_only(kept), found.failure, connection)

    if repeat(()):
        return with_only(())
    if found.failure.kind == "timeout" or not repeat(reads):
        return calls
    return with_only(reduce(reads, without_some, repeat, lambda: time.monotonic() >= deadline)[0])


def repeats(calls: Sequence[Call], failure: RuleFailure, connection: Connection) -> bool:
    """Whether a new instance answers these calls as they were answered before."""
    if any(call.method not in (*METHODS, *_STEPS) for call in calls):
        return False
    adapter, names, done = Adapter(connection, memory_folder_of(connection)), _Names(), 0
    try:
        with adapter.example():
            for call in calls:
                if call.method in _STEPS:
                    getattr(adapter, call.method)(*call.arguments)
                elif not _answers_alike(adapter, call, names):
                    return False
                done += 1
    except RuleFailure as again:
        return again.kind == failure.kind and done >= len(calls) - 1
    finally:
        connection.take_printed()
    return failure.kind == "wrong_answer"


def _answers_alike(adapter: Adapter, call: Call, names: "_Names") -> bool:
    answer = adapter.attempt(call.method, *names.in_arguments(call.arguments))
    if call.reply is None:
        return False
    if call.reply.refusal or isinstance(answer, Refusal):
        before = call.reply.refusal
        return isinstance(answer, Refusal) and before is not None and answer.error_class == before.error_class
    if ANSWERS[call.method] is Any:
        names.learn(call.reply.answer, answer)
        return True
    try:
        return bool(answer == names.put_in(checked_answer(call.method, call.reply.answer, adapter.traits)))
    except RuleFailure:  # it was malformed, and now is not
        return False


class _Names:
    """Handles and ids that the adapter makes up differ in a replay."""

    def __init__(self) -> None:
        self._handles: dict[str, Any] = {}
        self._ids: dict[str, str] = {}

    def learn(self, old: Any, new: Any) -> None:
        self._handles[ascii(old)] = new
        pairs = (
            zip(old, new, strict=False) if isinstance(old, list) and isinstance(new, list) else [(old, new)]
        )
        self._ids |= {was: now for was, now in pairs if isinstance(was, str) and isinstance(now, str)}

    def in_arguments(self, arguments: tuple[Any, ...]) -> list[Any]:
        if len(arguments) == 1 and (spelled := ascii(arguments[0])) in self._handles:
            return [self._handles[spelled]]
        return list(map(self.put_in, arguments))

    def put_in(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.put_in(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.put_in, value))
        return self._ids.get(value, value) if isinstance(value, str) else value
