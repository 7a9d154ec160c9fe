"""Generating a check's cases once, to try them on many adapters."""

import argparse
import multiprocessing
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from memconform_suite.contract import FAMILIES, STRICT, Level
from memconform_suite.engine.conventions import Trials
from memconform_suite.engine.search import Counterexample, Search
from memconform_suite.engine.selection import skip_reason
from memconform_suite.rule import Drawn, Enumerated, Rule
from tests.support.checking import connection_to
from tests.support.workdirs import MEMORY, workdirs_for

REPOSITORY = Path(__file__).resolve().parents[2]

Item = TypeVar("Item")
Result = TypeVar("Result")


def at_least_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--jobs", type=at_least_one, default=os.cpu_count() or 1, help="processes at once")
    return arguments


def add_family_option(arguments: argparse.ArgumentParser) -> None:
    arguments.add_argument("--family", action="append", choices=list(FAMILIES), help="default: all")


def use_memory_for_workdirs() -> None:
    """Making and removing a folder is most of what a small case costs."""
    tempfile.tempdir = MEMORY or tempfile.tempdir


def cases_of(rule: Rule, *, level: Level = STRICT, seed: int = 0, drawn_only: bool = False) -> list[Any]:
    """Exactly the cases of `memconform check` on default settings, in its order."""
    if drawn_only:
        # Emptied and not removed, since a source's position is part of its seed.
        sources = (source if isinstance(source, Drawn) else Enumerated(list) for source in rule.sources)
        rule = replace(rule, sources=tuple(sources))
    cases: list[Any] = []
    Search(rule, cases.append, shrink_seconds=0).run(level, seed)
    return cases


class Subject:
    """An adapter in this process."""

    def __init__(self, factory: Callable[[Path], Any]) -> None:
        self.connection = connection_to(factory)
        self._trials = Trials(self.connection)
        with tempfile.TemporaryDirectory() as folder:
            self.connection.open(Path(folder))
            self.connection.destroy()
        self._features = (
            self.connection.methods
            | self.connection.traits.promises
            | ({"durable"} if self.connection.durable else set())
        )

    def takes(self, rule: Rule) -> bool:
        return skip_reason(rule, self._features) is None

    def first_failure(self, rule: Rule, cases: Iterable[Any]) -> Counterexample | None:
        with workdirs_for(rule):
            return next(filter(None, (self._trials.attempt(rule, case) for case in cases)), None)


def in_forks(work: Callable[[Item], Result], items: Iterable[Item], jobs: int) -> Iterator[Result]:
    """Results in order. Forked workers share the cases that this process has already generated."""
    with multiprocessing.get_context("fork").Pool(jobs) as pool:
        yield from pool.imap(work, items)
