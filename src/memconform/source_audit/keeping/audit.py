"""The audit's state of many sources, and the rules of revision."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from memconform.source_audit.deciding.batching import Task, examinations_of
from memconform.source_audit.deciding.classification import (
    CLASSES,
    LOSSLESS,
    Classification,
    classify,
)
from memconform.source_audit.deciding.examining import Examination, transcript_of
from memconform.source_audit.deciding.relations import alone, related
from memconform.source_audit.deciding.reruns import KEPT, REPLAYED, UPDATED
from memconform.source_audit.deciding.sentences import defect_sentences, note_sentences
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.keeping.state import State, decode_state, encode_state, state_from_json
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.observation import observed, submitted
from memconform.source_audit.refusals import Refused, about

OnSourcesDone = Callable[[int], None]  # called with how many sources were done since the last call

_DEFAULT_LIMITS = LegacyLimits()


def audit_source(observation: object, limits: LegacyLimits = _DEFAULT_LIMITS) -> Classification:
    """Classify one session by what survives of it."""
    checked = observed(submitted(observation, 1))
    return classify(checked, transcript_of(checked, limits), limits)


class SourceAudit:
    """For each source, its best observation so far, and any evidence that part of it was lost.

    `state` is what `dumps` gave, as text or parsed. Without `limits`, the state's own caps go on applying.
    """

    def __init__(
        self,
        state: Mapping[str, Any] | str | bytes | State | None = None,
        limits: LegacyLimits | None = None,
    ) -> None:
        if state is None:
            state = State(0, limits or _DEFAULT_LIMITS, [])
        elif isinstance(state, str | bytes):
            state = decode_state(state, "the state").state
        elif not isinstance(state, State):
            state = state_from_json(dict(state) if isinstance(state, Mapping) else state, "the state").state
        self.limits = limits or state.limits
        self._revision = state.revision
        self._held: dict[str, SourceState] = {held.classification["source"]: held for held in state.sources}

    @classmethod
    def loads(cls, text: str | bytes, limits: LegacyLimits | None = None) -> Self:
        return cls(text, limits)

    def dumps(self) -> str:
        _, pieces = encode_state(self.record())
        return b"".join(pieces).decode()

    @property
    def revision(self) -> int:
        return self._revision

    def record(self) -> State:
        return State(self._revision, self.limits, [self._held[source] for source in sorted(self._held)])

    def run(
        self,
        observations: Iterable[object],
        revision: int,
        *,
        executor: Executor | None = None,
        progress: OnSourcesDone | None = None,
    ) -> dict[str, dict[str, str]]:
        """Take in the observations, all or none. `progress` is told how many sources have just been done."""
        return outcomes_of(self.take_in(observations, revision, executor, progress))

    def take_in(
        self,
        observations: Iterable[object],
        revision: int,
        executor: Executor | None,
        progress: OnSourcesDone | None,
    ) -> list[Examination]:
        """Like `run`, but returns each source's whole examination."""
        if not isinstance(revision, int) or isinstance(revision, bool):
            raise Refused("bad_revision", f"the revision must be an integer, not {type(revision).__name__}")
        examinations: list[Examination] = []
        changes: dict[str, SourceState] = {}
        for batch in examinations_of(self._tasks(observations), self.limits, executor):
            for examination in batch:
                if examination.outcome not in (REPLAYED, KEPT):
                    self._require_newer(revision, examination.source, examination.outcome)
                if examination.to_hold is not None:
                    changes[examination.source] = examination.to_hold
            examinations += batch
            if progress is not None:
                progress(len(batch))
        return self._hold(changes, examinations, revision) if changes else examinations

    def _hold(
        self, changes: dict[str, SourceState], examinations: list[Examination], revision: int
    ) -> list[Examination]:
        """One source's raw can change what is known of another, which is then updated too."""
        after = related(self._held | changes)
        changed = {each.source for each in examinations if each.outcome not in (REPLAYED, KEPT)}
        touched = {
            name
            for name, held in self._held.items()
            if name not in changed and held.classification != after[name].classification
        }
        if touched:
            self._require_newer(revision, min(touched), UPDATED)
        # What an earlier release did not keep is filled in by any run that brings a new revision.
        fills_in = revision > self._revision and any(
            held.contents is None and name in changes for name, held in self._held.items()
        )
        if changed or touched or fills_in:
            self._held, self._revision = after, revision
        return [replace(each, outcome=UPDATED) if each.source in touched else each for each in examinations]

    def certify(self, source: str) -> dict[str, str]:
        held = self._known(source)
        found = held.classification
        if not held.is_intact:
            reasons = "; ".join(defect_sentences(found))
            raise about(source, "not_lossless", reasons or f"it has no raw; its class is {found['class']}")
        return {"source": source, "label": LOSSLESS, "raw_sha256": found["raw_sha256"]}

    def notes(self, source: str) -> list[str]:
        """What an importer should know about a source, though it shows no loss."""
        return list(note_sentences(self._known(source).classification))

    def report(self) -> dict[str, Any]:
        # A deep copy, so that a caller who edits the report does not edit the state.
        sources = msgspec.to_builtins([held.classification for held in self.record().sources], order="sorted")
        names = {name: [found["source"] for found in sources if found["class"] == name] for name in CLASSES}
        return {
            "revision": self._revision,
            "sources": sources,
            **names,
            "source_fidelity_classes": {name: len(members) for name, members in names.items()},
        }

    def _known(self, source: str) -> SourceState:
        held = self._held.get(source) if isinstance(source, str) else None
        if held is None:
            raise about(source, "unknown_source", "it has not been audited")
        return held

    def _tasks(self, observations: Iterable[object]) -> Iterator[Task]:
        if isinstance(observations, str | bytes | Mapping) or not isinstance(observations, Iterable):
            raise Refused("bad_source", "the observations are not a list")
        seen = set()
        for position, value in enumerate(observations, 1):
            item = submitted(value, position)
            if item.source in seen:
                raise about(item.source, "duplicate_source", "it is observed twice in this run")
            seen.add(item.source)
            held = self._held.get(item.source)
            yield item, held and alone(held)

    def _require_newer(self, revision: int, source: str, outcome: str) -> None:
        if revision <= self._revision:
            problem = f"it would be {outcome}, which needs a revision above {self._revision}"
            raise about(source, "stale_revision", f"{problem}, not {revision}")


def outcomes_of(examinations: Iterable[Examination]) -> dict[str, dict[str, str]]:
    return {each.source: {"outcome": each.outcome, "observed": each.observed} for each in examinations}
