"""Trying the suite's cases on mutants, each in a fork that imports the reference afresh."""

import gc
import logging
import multiprocessing
import resource
import signal
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from multiprocessing.connection import wait
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from memconform_suite.engine.search import try_case
from memconform_suite.rule import Rule
from memconform_suite.transport.local import LocalConnection
from scripts.strength.mutants import Mutant

SURVIVED = "survived"

_FORKS = multiprocessing.get_context("fork")
_CASE_SECONDS = 10  # of CPU
_MEMORY_BYTES = 4 << 30
_FAILED_A_RULE, _DOES_NOT_LOAD = 3, 4  # exit codes


@dataclass(frozen=True)
class Trial:
    """A case, with what it costs the unmutated reference and the lines that it runs in each file."""

    rule: Rule
    case: Any
    seconds: float = 0
    lines: dict[str, frozenset[int]] = field(default_factory=dict)


def _reference() -> LocalConnection:
    return LocalConnection(import_module("memconform.reference").ReferenceAdapter)


def traced(trials: Iterable[Trial], files: Sequence[Path]) -> list[Trial]:
    """Cheapest first. Raises if the reference fails one, as every mutant would then count as killed."""
    connection, measured = _reference(), []
    lines: dict[str, set[int]] = {}

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if (seen := lines.get(frame.f_code.co_filename)) is None:
            return None
        seen.add(frame.f_lineno)
        return trace

    for trial in trials:
        lines = {str(file): set() for file in files}
        start = time.process_time()
        sys.settrace(trace)
        found = try_case(trial.rule, trial.case, connection)
        sys.settrace(None)
        if found:
            raise RuntimeError(f"the unmutated reference fails {trial.rule.id}: {found.failure}")
        ran = {file: frozenset(seen) for file, seen in lines.items()}
        measured.append(replace(trial, seconds=time.process_time() - start, lines=ran))
    gc.collect()
    gc.freeze()  # or each fork's collector would touch, and so copy, all the cases
    return sorted(measured, key=lambda trial: trial.seconds)


class _Mutating(SourceFileLoader):
    """Finds and loads one module from a mutant's source. No file is changed."""

    def __init__(self, file: Path, source: str) -> None:
        super().__init__("", str(file))
        self._source = source

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith("memconform.") else None
        if spec and spec.origin == self.path:
            self.name, spec.loader = name, self
        return spec

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec")


def _try_mutant(file: Path, source: str, trials: Sequence[Trial], progress: Any) -> None:
    """Exits with 0 only if the mutant passes every trial."""
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    warnings.showwarning = lambda *_, **__: None  # mutants are noisy
    logging.disable()
    for name in [name for name in sys.modules if name.partition(".")[0] == "memconform"]:
        if not name.startswith("memconform.base"):  # the suite holds its classes
            del sys.modules[name]
    sys.meta_path.insert(0, _Mutating(file, source))
    try:
        connection = _reference()
    except Exception:
        sys.exit(_DOES_NOT_LOAD)
    for position, trial in enumerate(trials):
        progress.value = position
        signal.setitimer(signal.ITIMER_PROF, _CASE_SECONDS)  # its signal ends the process
        if try_case(trial.rule, trial.case, connection):
            sys.exit(_FAILED_A_RULE)


class _Attempt:
    """One mutant's process."""

    def __init__(self, file: Path, mutant: Mutant, trials: Iterable[Trial]) -> None:
        self.mutant = mutant
        self._trials = [trial for trial in trials if reaches(trial, str(file), mutant)]
        self._progress = _FORKS.RawValue("i", 0)
        arguments = (file, mutant.source, self._trials, self._progress)
        self.process = _FORKS.Process(target=_try_mutant, args=arguments, daemon=True)
        self.process.start()

    def outcome(self) -> tuple[str, Trial | None]:
        """The verdict, and the trial that killed the mutant."""
        self.process.join()
        code = self.process.exitcode
        if code in (_FAILED_A_RULE, -signal.SIGPROF):
            trial = self._trials[self._progress.value]
            return trial.rule.id, trial
        if code == _DOES_NOT_LOAD:
            return "does not load", None
        if code == 0:
            return SURVIVED, None
        # An error in this harness, or in a rule, must not pass for a kill.
        raise RuntimeError(
            f"exit code {code} with the mutant on line {self.mutant.line}: {self.mutant.change}"
        )


def reaches(trial: Trial, file: str, mutant: Mutant) -> bool:
    ran = trial.lines[file]
    return bool(ran) if mutant.statement is None else not ran.isdisjoint(mutant.statement)


def verdicts(
    file: Path, mutants: Sequence[Mutant], trials: Sequence[Trial], jobs: int
) -> Iterator[tuple[Mutant, str]]:
    """Each mutant, as it ends, with `SURVIVED` or what killed it."""
    if not mutants:
        return
    control = Mutant("", 0, "no change", file.read_text(encoding="utf-8"), None)
    if _Attempt(file, control, trials[:200]).outcome()[0] != SURVIVED:
        raise RuntimeError(f"{file.name} is killed without any mutation")
    killers: list[Trial] = []  # what killed one mutant tends to kill its neighbours
    running: dict[Any, _Attempt] = {}
    waiting = list(reversed(mutants))
    while waiting or running:
        while waiting and len(running) < jobs:
            attempt = _Attempt(file, waiting.pop(), (*killers, *trials))
            running[attempt.process.sentinel] = attempt
        for attempt in map(running.pop, wait(list(running))):
            verdict, killer = attempt.outcome()
            if killer:
                killers = [killer, *(trial for trial in killers if trial is not killer)][:40]
            yield attempt.mutant, verdict
