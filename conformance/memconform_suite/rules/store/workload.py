"""Playing a plan against a store."""

from collections.abc import Iterable
from itertools import count

from memconform_suite.answers import Record, Scope, as_sent
from memconform_suite.calling import Adapter
from memconform_suite.generators.records import phrase, record
from memconform_suite.races.plans import OWNERS, Delete, Lives, Look, Put, Race, Step
from memconform_suite.races.recorder import Recorder, Script
from memconform_suite.races.store_judge import StoreJudge
from memconform_suite.transport.overlap import Request

_LIMIT = 10
_LAST_KEY, _BALLAST_KEY = 999, 1000
_BALLAST_REPEATS = 20  # of a phrase, which stays under the size that a store may refuse


class StoreWorkload:
    def __init__(self, adapter: Adapter, recorder: Recorder) -> None:
        self._adapter, self._recorder = adapter, recorder
        self._mints_ids = adapter.traits.ids == "minted"
        self._rewrites = "rewrites" in adapter.traits.promises  # if not, each version is a record of its own
        self._versions, self._lanes = 0, count()
        self._latest: dict[int, Record] = {}  # the last version sent, unless a delete was sent since
        self._texts: dict[int, list[str]] = {}  # those to ask for

    def race(self, plan: Race) -> None:
        self._recorder.play(self._ballast(plan.ballast, repeats=1))
        for lanes in plan.rounds:
            self._recorder.play(*map(self._script, lanes))
        self._recorder.play(self._script([Put(_LAST_KEY)]))  # another process's `close()` must not undo this
        self._read_and_judge()
        if self._adapter.durable:
            self._recorder.reopen()
            self._read_and_judge()

    def live(self, plan: Lives) -> None:
        self._recorder.play(self._ballast(plan.ballast, _BALLAST_REPEATS))
        self._recorder.play(self._script(plan.first))
        for life in plan.lives:
            known = {key: len(texts) for key, texts in self._texts.items()}
            self._recorder.play_until_killed(self._script(life.steps), life.moment)
            # Each record that this life touched, by the text that it had before and by each newer one.
            touched = {step.key for step in life.steps} | {_BALLAST_KEY}
            self._read_and_judge({key: max(known.get(key, 0) - 1, 0) for key in touched})
        self._recorder.play(self._script([Put(_LAST_KEY)]))  # a lock that was left would stop this
        self._read_and_judge()

    def _scope(self, key: int) -> Scope:
        """Of three owners, one differs at the first level and one at the last. None sees another."""
        declared, owner = self._adapter.traits.kinds, key % len(OWNERS)
        kinds = ("tenant", "user") if declared is None else declared
        differs_at = (None, 0, len(kinds) - 1)[owner]
        return [[kind, OWNERS[owner if at == differs_at else 0]] for at, kind in enumerate(kinds)]

    def _version(self, key: int, repeats: int = 1) -> Record:
        number, self._versions = self._versions, self._versions + 1
        record_id = f"r{key}" if self._rewrites else f"r{key}-{number}"
        return record(record_id, self._scope(key), " ".join([phrase(number)] * repeats))

    def _ballast(self, size: int, repeats: int) -> Script:
        keys = range(_BALLAST_KEY, _BALLAST_KEY + size)
        if batch := [self._version(key, repeats) for key in keys]:
            self._note(keys[0], batch[0])
            self._note(keys[-1], batch[-1])
            yield from self._publish(batch)

    def _note(self, key: int, version: Record) -> None:
        self._latest[key] = version
        self._texts.setdefault(key, []).append(version["text"])

    def _publish(self, batch: list[Record]) -> Script:
        written = yield "write", (as_sent(batch, self._adapter.traits),)
        if self._adapter.has("flush") and written.is_acknowledged:
            yield "flush", (written.answer,)

    def _script(self, steps: Iterable[Step]) -> Script:
        for step in steps:
            match step:
                case Put(key):
                    self._note(key, self._version(key))
                    yield from self._publish([self._latest[key]])
                case Delete(key) if self._adapter.has("delete") and key in self._latest:
                    yield from self._delete(self._latest.pop(key))
                case Look(key, stranger) if key in self._texts:
                    yield self._recall(self._scope(key + stranger), self._texts[key][-1])

    def _recall(self, scope: Scope, text: str) -> Request:
        """A store that does not rank needs room for all its records, and for those being written."""
        return "recall", (scope, text, _LIMIT + (0 if self._adapter.traits.ranked else self._versions))

    def _delete(self, version: Record) -> Script:
        held = [version]
        if self._mints_ids:
            recall = yield self._recall(version["scope"], version["text"])
            held = [found for found in recall.answer or () if found["text"] == version["text"]]
        if held:
            yield "delete", (version["scope"], [held[0]["record_id"]])

    def _read_and_judge(self, since: dict[int, int] | None = None) -> None:
        """Ask, one call at a time, for every version of every record, or for those that `since` names."""
        missed = []
        for key, texts in self._texts.items():
            asked = texts if since is None else texts[since.get(key, len(texts)) :]
            if not [text for text in asked if self._finds(key, text)] and asked and key in self._latest:
                missed.append(key)
        # A record that seems lost may be with another owner, or known to another process.
        for key in missed:
            for stranger in range(1, len(OWNERS)):
                self._finds(key + stranger, self._texts[key][-1])
            for _ in range(self._recorder.processes):
                self._finds(key, self._texts[key][-1])
        history = self._recorder.history
        StoreJudge(history, flushes=self._adapter.has("flush"), mints_ids=self._mints_ids).judge()

    def _finds(self, key: int, text: str) -> bool:
        recall = self._recorder.call(self._recall(self._scope(key), text), next(self._lanes))
        return any(found["text"] == text for found in recall.answer or ())
