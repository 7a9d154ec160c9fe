"""A store beside its model. Each recall is judged. No call is made whose result the contract leaves open."""

from dataclasses import dataclass
from typing import Any, Literal

from memconform_suite.answers import Record, Scope
from memconform_suite.calling import Adapter, Refusal
from memconform_suite.store_model import history as histories
from memconform_suite.store_model.contents import Contents, Identity, identity, identity_of
from memconform_suite.store_model.latitude import may_refuse


@dataclass(eq=False)
class Batch:
    records: list[Record]
    handle: Any
    state: Literal["pending", "flushed", "discarded", "refused"]


class CheckedStore:
    """Operations that the adapter does not have are left out, in the model too."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._contents = Contents()
        self._batches: list[Batch] = []  # since the last reopening: a handle need not outlive one
        self._sent: list[Record] = []

    def write(self, records: list[Record], *, refusable: bool = False) -> Batch:
        """A refusal fails the rule, unless the contract or `refusable` allows it."""
        refusable = refusable or not records or any(map(may_refuse, records))
        handle = self._send("write", records, refusable=refusable)
        batch = Batch(records, handle, "pending")
        self._batches.append(batch)
        if isinstance(handle, Refusal):
            batch.state = "refused"
            self._contents.withhold(records, "was in a refused batch")
            records = [record for record in records if not may_refuse(record)]  # only these become cues
        elif self._adapter.has("flush"):
            self._contents.withhold(records, "has not been flushed")
        else:
            self._mark_flushed(batch)
        self._sent += records
        return batch

    def flush(self, batch: Batch) -> None:
        if batch.state == "refused" or not self._adapter.has("flush"):
            return
        if batch.state != "pending":
            self._send("flush", batch.handle, refusable=True)
            return
        # The contract does not say whether the later write or the later flush wins, so make them agree.
        for earlier in self._batches[: self._batches.index(batch)]:
            if earlier.state == "pending" and _identities(earlier) & _identities(batch):
                self.flush(earlier)
        self._send("flush", batch.handle)
        self._mark_flushed(batch)

    def publish(self, records: list[Record], *, refusable: bool = False) -> Batch:
        batch = self.write(records, refusable=refusable)
        self.flush(batch)
        return batch

    def discard(self, batch: Batch) -> None:
        if batch.state == "pending" and self._adapter.has("discard"):
            self._send("discard", batch.handle)
            batch.state = "discarded"
            self._contents.withhold(batch.records, "was discarded")

    def delete(self, scope: Scope, record_ids: list[str]) -> None:
        if not self._adapter.has("delete"):
            return
        self._flush_all()
        held = [id for id in record_ids if identity(scope, id) in self._contents.published]
        # A store may object to ids that it does not hold. The others must then go one by one.
        answer = self._send("delete", scope, record_ids, refusable=not held or held != record_ids)
        for id in held:
            if isinstance(answer, Refusal):
                self._send("delete", scope, [id], refusable=True)
            self._contents.remove(identity(scope, id), "was deleted")

    def reopen(self) -> None:
        if self._adapter.durable:
            self._flush_all()
            self._batches.clear()
            self._adapter.reopen()

    def check_recall(
        self, scope: Scope, cue: str, limit: int | None = None, *, refusable: bool = False
    ) -> list[Record]:
        """Recall and judge. The default limit has room for all that was ever written."""
        limit = len(self._sent) + 5 if limit is None else limit
        recalled: list[Record] | Refusal = self._send("recall", scope, cue, limit, refusable=refusable)
        if isinstance(recalled, Refusal):
            return []
        self._contents.judge(scope, cue, limit, recalled)
        return recalled

    def check_all(self) -> None:
        """Ask for each text ever written, from the scope that it was written at."""
        asked = {identity(record["scope"], record["text"]): record for record in self._sent}
        with self._adapter.routinely():
            for record in asked.values():
                self.check_recall(record["scope"], record["text"])

    def play(self, history: histories.History) -> None:
        for operation in history.operations:
            self._apply(operation)
            if history.look_after_each and not isinstance(operation, histories.Recall):
                self.check_all()
        if not history.look_after_each:
            self.check_all()

    def _apply(self, operation: histories.Operation) -> None:
        match operation:
            case histories.Write(records):
                self.write(records)
            case histories.Flush(writes_ago) if self._batches:
                self.flush(self._batches[~(writes_ago % len(self._batches))])
            case histories.Discard(writes_ago) if self._batches:
                self.discard(self._batches[~(writes_ago % len(self._batches))])
            case histories.Delete(scope, record_ids):
                self.delete(scope, record_ids)
            case histories.Recall(scope, cue, limit):
                self.check_recall(scope, cue, limit)
            case histories.Reopen():
                self.reopen()

    def _flush_all(self) -> None:
        """What a delete or a reopening does to a pending batch is open, so none is left pending."""
        for batch in self._batches:
            if batch.state == "pending":
                self.flush(batch)

    def _mark_flushed(self, batch: Batch) -> None:
        batch.state = "flushed"
        self._contents.publish(batch.records)

    def _send(self, method: str, *arguments: Any, refusable: bool = False) -> Any:
        return (self._adapter.attempt if refusable else self._adapter.call)(method, *arguments)


def _identities(batch: Batch) -> set[Identity]:
    return set(map(identity_of, batch.records))
