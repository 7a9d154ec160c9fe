"""What a part of the gate declares. Each module in `parts/` sets `PART` to a subclass of `Part`."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

from rich.console import Console

from memconform.base.handwritten import Section
from memconform.base.progress import Progress
from memconform.base.text import counted
from memconform.gate import parts
from memconform.gate.questions import ConfigQuestion
from memconform_suite.calling import Adapter
from memconform_suite.reports.junit import JunitCase
from memconform_suite.transport.opening import open_adapter
from memconform_suite.transport.spec import AdapterSpec

MOST_DETAILS = 100

SettingsT = TypeVar("SettingsT", bound=Section)
PolicyT = TypeVar("PolicyT", bound=Section)


class Stopped(Exception):
    """The part failed before it had a result, as when an adapter crashes. This fails the gate."""


@dataclass(frozen=True)
class Demand:
    """One thing that must hold for the gate to pass."""

    name: str
    held: bool
    message: str
    details: Sequence[str] = ()
    is_limit: bool = False  # the terminal shows it even when it held
    is_in_summary: bool = False  # the part's summary has its count, so the page omits it when it held
    is_drawn: bool = False  # the part's own terminal and HTML output has the details
    is_itemized: bool = False  # the part's own JUnit suites and annotations replace it


def none_of(name: str, noun: str, state: str, items: Sequence[str], **flags: bool) -> Demand:
    return Demand(name, not items, f"{counted(len(items), noun)} {state}", items[:MOST_DETAILS], **flags)


def at_most(name: str, limit: int, count: int, noun: str, state: str, details: Sequence[str]) -> Demand:
    message = f"{counted(count, noun)} {state}; the limit is {limit:,}"
    return Demand(name, count <= limit, message, details[:MOST_DETAILS], is_limit=True, is_drawn=True)


def not_completed(cause: str) -> Demand:
    first, *rest = cause.split("\n")
    return Demand("completed", False, first, rest)


@dataclass(frozen=True)
class Context:
    """What the gate gives to a part that runs."""

    adapter: AdapterSpec | None  # None if the config has no [adapter]
    progress: Progress
    needed: Mapping[str, Any]  # the result of each part that this one `needs`
    policy: Any  # its own keys, for those that the run itself must know

    def open_adapter(self) -> AbstractContextManager[Adapter | None]:
        return open_adapter(self.adapter) if self.adapter else nullcontext()


class Part(ABC, Generic[SettingsT, PolicyT]):
    """The class declares a part. An instance is the result of running it."""

    name: ClassVar[str]  # of its table in the config, and of its key in the JSON
    position: ClassVar[int]  # parts run and are listed in this order
    settings_type: ClassVar[type[Section]]  # its table
    policy_type: ClassVar[type[Section]] = Section  # its keys in [policy], each with a default
    needs: ClassVar[tuple[str, ...]] = ()  # earlier parts whose results it reads
    is_slow: ClassVar[bool] = False  # it runs last, so that a wrong path in another part is reported at once

    @classmethod
    def uses_adapter(cls, settings: SettingsT) -> bool:
        """Whether it checks the [adapter], and so our reference if there is none."""
        return False

    @classmethod
    @abstractmethod
    def run(cls, settings: SettingsT, context: Context) -> Self:
        """May raise `Stopped`, or `InputError` if nothing could be checked."""

    @abstractmethod
    def demands(self, policy: PolicyT, dependents: Mapping[str, "Outcome"]) -> Iterable[Demand]:
        """`dependents` has the outcome of each part that `needs` this one and is in the config."""

    @abstractmethod
    def summary(self) -> str:
        """One line."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    def under(self, policy: PolicyT) -> Self:
        """The result as this policy reads it, where its own reports depend on that."""
        return self

    def questions(self, settings: SettingsT) -> Iterable[ConfigQuestion]:
        """What it could not judge. With any, the gate is at best undecided."""
        return ()

    def is_partial(self) -> bool:
        """Whether something was skipped."""
        return False

    def print_detail(self, console: Console) -> None:
        """For the terminal, above the table of parts. See `reports.terminal.print_paragraph`."""
        return

    def html(self) -> str:
        """Markup for its section of the page, with all data escaped. See `reports.html.rendered`."""
        return ""

    def junit_suites(self) -> dict[str, list[JunitCase]]:
        return {}

    def annotations(self) -> list[str]:
        """Errors for GitHub, the most useful first."""
        return []


AnyPart = Part[Any, Any]


@dataclass(frozen=True)
class Outcome:
    """A part's result, judged by the policy."""

    name: str
    summary: str
    demands: tuple[Demand, ...]
    result: AnyPart | None  # None if it stopped
    checked_reference: bool = False
    questions: tuple[ConfigQuestion, ...] = ()

    @property
    def broken(self) -> list[Demand]:
        return [demand for demand in self.demands if not demand.held]

    @property
    def status(self) -> str:
        if self.broken:
            return "failed"
        if self.questions:
            return "undecided"
        return "partial" if self.result and self.result.is_partial() else "passed"


def all_parts() -> tuple[type[AnyPart], ...]:
    names = [module.name for module in pkgutil.iter_modules(parts.__path__)]
    found = [importlib.import_module(f"{parts.__name__}.{name}").PART for name in names]
    return tuple(sorted(found, key=lambda part: part.position))


def running_order() -> list[type[AnyPart]]:
    return sorted(all_parts(), key=lambda part: part.is_slow)
