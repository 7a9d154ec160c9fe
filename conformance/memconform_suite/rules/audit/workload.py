"""Playing a plan against an audit."""

from itertools import count

from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.generators.lines import user
from memconform_suite.races.audit_judge import AuditJudge
from memconform_suite.races.history import TimedCall
from memconform_suite.races.plans import RunLives, RunRace
from memconform_suite.races.recorder import Recorder, Script
from memconform_suite.transport.overlap import Request

_REPORT: Request = ("report", ())
_BALLAST = 60  # sources, so that a save takes time
_RUNS_IN_A_LIFE, _RUNS_UNTIL_SHRUNK = 3, 10


class AuditWorkload:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._judge = recorder, AuditJudge(recorder.history)
        self._numbers = count(1)

    def race(self, plan: RunRace, *, reopens: bool) -> None:
        for lane, advances in enumerate(plan.rounds):
            # Made in the order of their revisions, so that a later revision brings a longer transcript.
            ascending = sorted((advance, at) for at, advance in enumerate(advances) if advance)
            runs = {at: self._run(advance) for advance, at in ascending}
            begun = len(self._recorder.history)
            self._recorder.play(*(_script([runs.get(at, _REPORT)]) for at in range(len(advances))))
            self._judge.judge_race(self._recorder.history[begun:], self._recorder.call(_REPORT, lane))
        if reopens:
            self._recorder.reopen()
            self._judge.judge_life([], self._recorder.call(_REPORT))

    def live(self, plan: RunLives) -> None:
        self._run_alone(_BALLAST)
        for moment in plan.moments:
            tries = _RUNS_UNTIL_SHRUNK if moment and moment.when == "shrunk" else _RUNS_IN_A_LIFE
            begun = len(self._recorder.history)
            self._recorder.play_until_killed(_script([self._run(n + 1) for n in range(tries)]), moment)
            self._judge.judge_life(self._runs_since(begun), self._recorder.call(_REPORT))
        self._run_alone(1)  # a lock that was left would stop this

    def _run_alone(self, sources: int) -> None:
        run = self._recorder.call(self._run(1, sources))
        self._judge.judge_life([run], self._recorder.call(_REPORT))

    def _runs_since(self, begun: int) -> list[TimedCall]:
        return [call for call in self._recorder.history[begun:] if call.method == "run"]

    def _run(self, advance: int, sources: int = 1) -> Request:
        """It adds sources of its own, and a longer transcript of a source that all runs name."""
        number = next(self._numbers)
        lines = tuple(user(n, f"line {n}") for n in range(number))
        own = [Sighting(f"run{number}-{n}", lines[-1:]) for n in range(sources)]
        observations = [sighting.observation() for sighting in (*own, Sighting("shared", lines))]
        return "run", (observations, self._judge.revision + advance)


def _script(requests: list[Request]) -> Script:
    for request in requests:  # noqa: UP028 (a list cannot be sent the calls that end)
        yield request
