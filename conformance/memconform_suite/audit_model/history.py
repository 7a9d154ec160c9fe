"""Histories of an audit record, and playing one against an adapter beside the model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from msgspec.structs import replace

from memconform_suite.answers import Certificate, Classification, Report, RunOutcome
from memconform_suite.audit_model.ledger import Move, SourceState, moves
from memconform_suite.audit_model.sighting import CLASSES, Sighting
from memconform_suite.calling import Adapter, Call, Refusal
from memconform_suite.cases import Case, without_some

# Certifying every source of a large run would make a history quadratic for most adapters.
_MOST_CERTIFIED = 8

Flaw = Literal["", "bad_source", "raw_hash_mismatch"]


class Run(Case, tag=True):
    sightings: tuple[Sighting, ...]
    # The run's revision, relative to the record's.
    advance: int = 1
    # A bad observation of the source "flawed", put into the middle of the run.
    flaw: Flaw = ""
    # Reopen right after the run, to catch an adapter that saves only on a later call.
    then_reopen: bool = False

    def observations(self) -> list[Any]:
        observations: list[Any] = [sighting.observation() for sighting in self.sightings]
        if self.flaw:
            bad = {"preview": [{}]} if self.flaw == "bad_source" else {"raw": b"\n", "raw_sha256": "0" * 64}
            observations.insert((len(observations) + 1) // 2, {"source": "flawed"} | bad)
        return observations

    def smaller(self) -> Iterator["Run"]:
        yield from (replace(self, sightings=fewer) for fewer in without_some(self.sightings))
        if self.then_reopen:
            yield replace(self, then_reopen=False)
        for at, sighting in enumerate(self.sightings):
            for simpler in sighting.without_a_store():
                yield replace(self, sightings=(*self.sightings[:at], simpler, *self.sightings[at + 1 :]))

    @property
    def faults(self) -> set[str]:
        """The refusals that the run has earned, whatever the record holds."""
        has_duplicate = len({sighting.source for sighting in self.sightings}) < len(self.sightings)
        return {self.flaw, "duplicate_source" if has_duplicate else ""} - {""}


class Reopen(Case, tag=True):
    pass


class Certify(Case, tag=True):
    source: str


Operation = Run | Reopen | Certify


class History(Case):
    operations: tuple[Operation, ...]

    def smaller(self) -> Iterator["History"]:
        yield from map(History, without_some(self.operations))
        for at, operation in enumerate(self.operations):
            for simpler in operation.smaller():
                yield History((*self.operations[:at], simpler, *self.operations[at + 1 :]))


@dataclass(frozen=True)
class Step:
    """One operation: what the adapter did, and what the model allows."""

    operation: Operation
    revision: int  # that a run was given
    answer: Mapping[str, RunOutcome] | Refusal  # empty unless the operation is a run
    call: Call | None  # of `run`
    before: Report
    after: Report
    certificates: Mapping[str, Certificate | Refusal]
    moves: Mapping[str, list[Move]]
    held: Mapping[str, SourceState]  # before the step
    states: Mapping[str, SourceState]  # after the step

    @property
    def sightings(self) -> tuple[Sighting, ...]:
        return self.operation.sightings if isinstance(self.operation, Run) else ()

    @property
    def faults(self) -> set[str]:
        return self.operation.faults if isinstance(self.operation, Run) else set()

    @property
    def outcomes(self) -> dict[str, str]:
        answer = {} if isinstance(self.answer, Refusal) else self.answer
        return {source: result["outcome"] for source, result in answer.items()}

    @property
    def is_stale(self) -> bool:
        return self.revision <= self.before["revision"]


def by_source(report: Report) -> dict[str, Classification]:
    return {found["source"]: found for found in report["sources"]}


def report_of(adapter: Adapter) -> Report:
    """The report, with its class lists sorted, as their order is not stated."""
    report = adapter.call("report")
    for name in CLASSES:
        report[name].sort()
    return report  # type: ignore[no-any-return]


def play(adapter: Adapter, history: History) -> Iterator[Step]:
    states: dict[str, SourceState] = {}
    with adapter.routinely():
        before = report_of(adapter)
    for operation in history.operations:
        revision, answer, call = before["revision"], {}, None
        options: dict[str, list[Move]] = {}
        held = states
        if isinstance(operation, Run):
            revision = max(revision + operation.advance, 0)
            options = {new.source: moves(states.get(new.source), new) for new in operation.sightings}
            answer = adapter.attempt("run", operation.observations(), revision)
            call = adapter.calls[-1]
        if isinstance(operation, Reopen) or (isinstance(operation, Run) and operation.then_reopen):
            adapter.reopen()
        with adapter.routinely():
            after = report_of(adapter)
        if not isinstance(answer, Refusal):
            found = by_source(after)
            states = states | {
                source: _move_made(allowed, answer.get(source), found.get(source)).state
                for source, allowed in options.items()
            }
        names = [operation.source] if isinstance(operation, Certify) else [*options] or [*states]
        if len(names) > _MOST_CERTIFIED:
            names = names[: _MOST_CERTIFIED // 2] + names[-_MOST_CERTIFIED // 2 :]
        with adapter.routinely():
            certificates = {name: adapter.attempt("certify", name) for name in names}
        yield Step(operation, revision, answer, call, before, after, certificates, options, held, states)
        before = after


def _move_made(allowed: list[Move], result: RunOutcome | None, found: Classification | None) -> Move:
    """The allowed move that is most like what the adapter did."""
    if len(allowed) == 1 or result is None or found is None:
        return allowed[0]
    return max(
        allowed,
        key=lambda move: (
            result["outcome"] in move.outcomes,
            found["raw_sha256"] == move.state.sighting.raw_sha256,
            (found["confidence"] == "lossless") == move.state.is_intact,
        ),
    )
