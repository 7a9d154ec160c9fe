"""Judging rules in several processes. Each job draws its own cases and has its own adapter process."""

import gc
import math
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Event

from memconform.base.errors import InputError
from memconform_suite.engine.judge import Judge
from memconform_suite.engine.known import KnownFailure
from memconform_suite.engine.results import RuleResult
from memconform_suite.engine.selection import rule_named
from memconform_suite.engine.settings import CheckSettings
from memconform_suite.transport.child import Child, Gone
from memconform_suite.transport.opening import connect
from memconform_suite.transport.pickled import ask, serve, start_python
from memconform_suite.transport.spec import AdapterSpec


@dataclass(frozen=True)
class Task:
    spec: AdapterSpec
    settings: CheckSettings
    rule_id: str
    known: Mapping[str, KnownFailure]


def judge_in_jobs(tasks: Sequence[Task], jobs: int, on_result: Callable[[RuleResult], None]) -> None:
    idle: SimpleQueue[Child] = SimpleQueue()
    stopped = Event()  # rules under way still finish, so that their adapters can clean up

    def judge(task: Task) -> RuleResult | None:
        if stopped.is_set():
            return None
        job = idle.get()
        try:
            result: RuleResult | Exception = ask(job, (task, scratch), math.inf)
        except Gone:
            last_words = job.printed.decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"the process that ran {task.rule_id} ended early. {last_words}") from None
        finally:
            idle.put(job)
        if isinstance(result, Exception):
            raise result
        if task.settings.stops_at(result.status):
            stopped.set()
        return result

    # The folder is removed last, when no job can write there any more.
    with ExitStack() as stack:
        scratch = stack.enter_context(
            tempfile.TemporaryDirectory("", "memconform-", ignore_cleanup_errors=True)
        )
        started = []
        for _ in range(jobs):
            started.append(start_python(__name__, scratch))
            stack.callback(started[-1].stop, grace=5)
            idle.put(started[-1])
        threads = stack.enter_context(ThreadPoolExecutor(jobs))
        try:
            for future in as_completed([threads.submit(judge, task) for task in tasks]):
                if result := future.result():
                    on_result(result)
        except BaseException:
            threads.shutdown(wait=False, cancel_futures=True)
            for job in started:
                job.kill()
            raise


class _Job:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._judge: Judge | None = None

    def answer(self, request: tuple[Task, str]) -> RuleResult | Exception:
        task, tempfile.tempdir = request
        if self._judge is None:
            connection = self._stack.enter_context(connect(task.spec))
            self._judge = Judge(task.spec, task.settings, connection, known=task.known)
        try:
            return self._judge.judge(rule_named(task.rule_id))
        except (InputError, OSError) as error:
            return error


def main() -> None:
    gc.freeze()  # all that is imported by now stays, so no collection need walk it
    gc.set_threshold(50_000)  # at the default, collecting takes a tenth of a job's time
    with ExitStack() as stack:
        serve(_Job(stack).answer)
