"""What parity measured of retrieval: questions with known answers, and the recall of an index."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from memconform.stores.source import Scope

DEPTHS = {1: "first", 5: "in the top 5", 10: "in the top 10"}


class AnswerCounts(NamedTuple):
    """The questions that find their answer among the first `top` results. None: no store before was asked."""

    top: int
    before: int | None
    after: int
    lost: int | None = None
    gained: int | None = None
    p_value: float | None = None


class AnswerRanks(NamedTuple):
    """Where one question finds its answer. Places count from 1; None is not in the top ten, or not asked."""

    line: int
    before: int | None
    after: int | None
    cue: str | None  # only if the user asks


@dataclass(frozen=True)
class Answers:
    questions: int
    answered: tuple[AnswerCounts, ...]
    worse: tuple[AnswerRanks, ...]  # the worst first; without a store before, all whose answer is not first

    @property
    def is_paired(self) -> bool:
        return self.answered[0].before is not None

    def to_json(self) -> dict[str, Any]:
        worse = [{k: v for k, v in each._asdict().items() if k != "cue" or v} for each in self.worse]
        answered = [each._asdict() for each in self.answered]
        return {"questions": self.questions, "answered": answered, "worse": worse}


class OwnerRecall(NamedTuple):
    scope: Scope
    searches: int
    nearest: int  # the rows that an exact search gives, over all searches
    found: int

    @property
    def recall(self) -> float:
        return self.found / self.nearest


@dataclass(frozen=True)
class Recall:
    metric: str
    owners: tuple[OwnerRecall, ...]  # the worst first

    @property
    def whole(self) -> OwnerRecall:
        _, *counts = zip(*self.owners, strict=True)
        return OwnerRecall((), *map(sum, counts))

    @property
    def missing(self) -> list[OwnerRecall]:
        return [owner for owner in self.owners if owner.found < owner.nearest]

    def with_scopes(self, shown: Callable[[Scope], Scope | None]) -> "Recall":
        return replace(self, owners=tuple(o._replace(scope=shown(o.scope) or ()) for o in self.owners))

    def to_json(self) -> dict[str, Any]:
        def counts(owner: OwnerRecall) -> dict[str, Any]:
            return {name: getattr(owner, name) for name in ("searches", "nearest", "found", "recall")}

        owners = [{"scope": list(map(list, owner.scope)), **counts(owner)} for owner in self.owners]
        return {"metric": self.metric, **counts(self.whole), "owners": owners}


def percent(part: int, whole: int) -> str:
    """Only all is 100%, and only none is 0%."""
    return "under 1%" if 0 < 100 * part < whole else f"{100 * part // whole}%"
