"""Calls to the implementation under baseline."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memconform.base.withholding import reportable
from memconform_suite.calling import Adapter, Refusal
from memconform_suite.failures import Crashed, RuleFailure


class BaselineFailed(Exception):
    """The implementation crashed, hung or refused, so there is no result to record or compare."""


@contextmanager
def failures_about(subject: str) -> Iterator[None]:
    try:
        yield
    except RuleFailure as failure:
        traceback = f"\n{failure.traceback}" if isinstance(failure, Crashed) and failure.traceback else ""
        raise BaselineFailed(f"{subject}: {reportable(f'{failure}{traceback}')}") from None


def attempt(adapter: Adapter, subject: str, method: str, *arguments: Any) -> Any:
    """The answer or the refusal."""
    with failures_about(subject):
        answer = adapter.attempt(method, *arguments)
    adapter.calls.clear()  # the log would keep the whole corpus in memory
    return answer


def ask(adapter: Adapter, subject: str, method: str, *arguments: Any) -> Any:
    answer = attempt(adapter, subject, method, *arguments)
    if isinstance(answer, Refusal):
        refusal = reportable(f"{answer.error_class}: {answer.detail}")
        raise BaselineFailed(f"{refusal} ({method}() on {subject})")
    return answer
