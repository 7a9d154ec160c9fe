"""Declaring a rule. One declaration feeds the runner, the pytest plugin, `explain`, replay and the docs."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, get_type_hints

from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import CORE, Level, applies_at
from memconform_suite.traits import PROMISES

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_CAUSE = "Usual cause:"

Check = Callable[[Adapter, Any], None]


@dataclass(frozen=True)
class Drawn:
    """Cases from a strategy; `examples` is how many the default profile draws."""

    strategy: "SearchStrategy[Any]"
    examples: int = 100
    level: Level = CORE
    # False for cases that are made from one drawn number. Only `Case.smaller` can reduce those.
    shrinks: bool = True


@dataclass(frozen=True)
class Enumerated:
    """Cases that every run tries, smallest first: small finite sets, and boundaries too slow to draw."""

    cases: Callable[[], Iterable[Any]]
    level: Level = CORE
    # Checks a list of cases on one instance, as a real store is slow to open. If that fails, each is tried
    # alone, so it raises no alarm of its own. It must fail wherever one of those that `can_share` would.
    together: Check | None = None
    can_share: Callable[[Any], bool] = lambda _: True


@dataclass(frozen=True, eq=False)
class Convention:
    """A way to spell an input that is our own choice, and that a sound adapter may not have expected."""

    case: Any  # holds this convention, and no other
    without: Callable[[Case], Case]  # for any part of any case; the same object if it does not hold it
    cause: str  # shown in place of the rule's usual cause


@dataclass(frozen=True)
class Rule:
    id: str
    level: Level
    sources: tuple[Drawn | Enumerated, ...]
    check: Check
    needs: tuple[str, ...]
    since: int
    promises: tuple[str, ...] = ()
    is_timed: bool = False
    is_upgrade: bool = False
    breadth: int = 0
    is_about_sequence: bool = False
    is_pointed: bool = False
    conventions: tuple[Convention, ...] = ()

    @property
    def family(self) -> str:
        return self.id.partition(".")[0]

    @property
    def sentence(self) -> str:
        return self._docstring().partition(_CAUSE)[0].strip()

    @property
    def usual_cause(self) -> str:
        return self._docstring().partition(_CAUSE)[2].strip()

    @property
    def case_type(self) -> Any:
        """The annotation of the check's second parameter; saved cases are read back as this type."""
        _, case = inspect.signature(self.check).parameters
        return get_type_hints(self.check)[case]

    def sources_at(self, level: Level) -> list[Drawn | Enumerated]:
        return [source for source in self.sources if applies_at(source.level, level)]

    def _docstring(self) -> str:
        return " ".join((self.check.__doc__ or "").split())


def rule(
    id: str,
    *,
    level: Level,
    cases: Sequence[Drawn | Enumerated],
    needs: Sequence[str] = (),
    promises: Sequence[str] = (),
    since: int = 1,
    is_timed: bool = False,
    is_upgrade: bool = False,
    breadth: int = 0,
    is_about_sequence: bool = False,
    is_pointed: bool = False,
    conventions: Sequence[Convention] = (),
) -> Callable[[Check], Rule]:
    """Declare a rule. Its docstring is its sentence, followed by "Usual cause: ...".

    `cases` are tried in order, and a core rule may have strict sources, which a core check leaves out.
    `needs` names optional methods, or "durable"; an adapter without them skips the rule.
    `promises` names some of `traits.PROMISES`; the rule does not apply to an adapter that does not make them.
    A case of a rule that `is_timed` may fail only now and then, so it is repeated and never shrunk.
    A rule that `is_upgrade` is left out unless an older version is named.
    `breadth`, from 0 to 4, is how much of other rules' ground its cases cross. Narrow rules lead a finding.
    One of breadth 4 only combines the others. A check marks what it merely relies on with `expect.aside`.
    If a rule `is_about_sequence`, a failure that one call shows is an aside too.
    A rule that `is_pointed` judges one part of one answer, so it names a defect whichever case shows it.
    The cases of its `conventions` come first. No other rule holds it against an adapter that it fails one.
    """
    if unknown := set(promises).difference(PROMISES):
        raise ValueError(f"{id} names promises that no adapter can make: {sorted(unknown)}")
    if conventions:
        first, *later = cases
        assert isinstance(first, Enumerated) and first.level == level == CORE, "every check must try them"
        tried = [convention.case for convention in conventions]
        cases = [replace(first, cases=lambda: chain(tried, first.cases())), *later]
    return lambda check: Rule(
        id,
        level,
        tuple(cases),
        check,
        tuple(needs),
        since,
        tuple(promises),
        is_timed,
        is_upgrade,
        breadth,
        is_about_sequence,
        is_pointed,
        tuple(conventions),
    )
