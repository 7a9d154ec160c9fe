"""The verdict on an audit's history, in which every run would change the record."""

import hashlib
from collections.abc import Sequence
from itertools import accumulate, combinations
from typing import Any

from memconform_suite.expect import Described
from memconform_suite.failures import WrongAnswer
from memconform_suite.races.history import TimedCall, require_answer, show

State = dict[str, Any]  # the revision, and the start of each source's raw hash


class AuditJudge:
    """Follows the record through the history, one group of calls at a time."""

    def __init__(self, history: Sequence[TimedCall]) -> None:
        self._history = history
        self._state: State = {"revision": 0, "sources": {}}

    @property
    def revision(self) -> int:
        revision: int = self._state["revision"]
        return revision

    def judge_race(self, calls: list[TimedCall], report: TimedCall) -> None:
        """`calls` overlapped, and `report` was asked for when all had ended."""
        runs = sorted((call for call in calls if call.method == "run"), key=_revision)
        won = [run for run in runs if run.is_acknowledged]
        for run in runs:
            # A run is stale only if one at its revision or above has won.
            is_stale = any(_revision(winner) >= _revision(run) for winner in won)
            if run.refusal and not (is_stale and run.refusal.error_class == "stale_revision"):
                require_answer(self._history, run)
        for one, other in combinations(won, 2):
            if _revision(one) == _revision(other):
                rivals = [run for run in won if _revision(run) == _revision(one)]
                for run in rivals:
                    run.remark = "accepted"
                show(self._history, rivals)
                about = f"the number of racing runs that were accepted at revision {_revision(one)}"
                raise WrongAnswer(about, 1, len(rivals))
        states = list(accumulate(won, _after, initial=self._state))
        for call in calls:
            if call.method == "report":
                self._expect(call, states, runs, "a report that was read during a run")
        self._expect(report, states[-1:], runs, "the record after racing runs")

    def judge_life(self, runs: list[TimedCall], report: TimedCall) -> None:
        """`runs` came one after another, and a kill may have cut the last short."""
        for run in runs:
            require_answer(self._history, run)
        states = list(accumulate(runs, _after, initial=self._state))
        is_cut = bool(runs) and runs[-1].reply is None
        self._expect(report, states[-1 - is_cut :], runs[-1 - is_cut :], "the record on opening it again")

    def _expect(self, report: TimedCall, allowed: list[State], runs: list[TimedCall], about: str) -> None:
        require_answer(self._history, report)
        hashes = {each["source"]: (each["raw_sha256"] or "")[:8] for each in report.answer["sources"]}
        self._state = found = {"revision": report.answer["revision"], "sources": hashes}
        if found in allowed:
            return
        report.remark = f"revision {found['revision']}, with {len(hashes)} sources"
        show(self._history, [*runs, report])
        if len(allowed) == 1:
            raise WrongAnswer(about, *_differences(allowed[0], found))
        revisions = " or ".join(str(state["revision"]) for state in allowed)
        nearest = next((state for state in allowed if state["revision"] == found["revision"]), allowed[0])
        expected = Described(f"wholly as at revision {revisions}, such as {_differences(nearest, found)[0]}")
        raise WrongAnswer(about, expected, _differences(nearest, found)[1])


def _revision(run: TimedCall) -> int:
    revision: int = run.arguments[1]
    return revision


def _after(state: State, run: TimedCall) -> State:
    hashes = {seen["source"]: hashlib.sha256(seen["raw"]).hexdigest()[:8] for seen in run.arguments[0]}
    return {"revision": _revision(run), "sources": state["sources"] | hashes}


def _differences(one: State, other: State) -> tuple[State, State]:
    """Both states, with the raw hashes of a few sources in which they differ."""
    names = sorted({name for name, _ in one["sources"].items() ^ other["sources"].items()})[:3]
    first, second = (
        {"revision": state["revision"], "raw_sha256": {name: state["sources"].get(name) for name in names}}
        for state in (one, other)
    )
    return first, second
