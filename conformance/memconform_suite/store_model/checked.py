"""A store beside its model. Each recall is judged. No call is made whose result the contract leaves open."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from memconform_suite.answers import Record, Scope, as_held
from memconform_suite.calling import Adapter, Refusal
from memconform_suite.expect import expect_that
from memconform_suite.failures import Crashed
from memconform_suite.store_model import history as histories
from memconform_suite.store_model.contents import Contents, Identity, identity, identity_of
from memconform_suite.store_model.fitting import Ids, Scopes
from memconform_suite.store_model.latitude import holds_any, is_plain, may_refuse


@dataclass(eq=False)
class Batch:
    records: list[Record]
    handle: Any
    state: Literal["pending", "flushed", "discarded", "refused"]


class CheckedStore:
    """Operations that the adapter does not have are left out, in the model too.

    Scopes, ids and fields are fitted to the adapter's traits. With `lists`, a history is read by listing.
    A store may refuse an odd scope that it has never taken, unless `any_scope`: one rule judges that.
    An approximate index may miss matches among many records, if this `excuses_misses`.
    """

    def __init__(
        self, adapter: Adapter, *, lists: bool = False, any_scope: bool = False, excuses_misses: bool = True
    ) -> None:
        self._adapter, self._traits, self._lists = adapter, adapter.traits, lists
        self.scopes, self._ids = Scopes(self._traits), Ids(self._traits)
        self._contents = Contents(self._traits, excuses_misses=excuses_misses)
        self._batches: list[Batch] = []  # since the last reopening: a handle need not outlive one
        self._sent: list[Record] = []
        self._any_scope = any_scope
        self._taken_scopes: set[Identity] = set()

    def write(self, records: Sequence[Record], *, refusable: bool = False) -> Batch:
        """A refusal fails the rule, unless the contract or `refusable` allows it."""
        fitted = [self._fit(record) for record in records]
        for record in fitted:
            record["record_id"] = self._ids.for_writing(record["scope"], record["record_id"])
        return self._write(fitted, refusable=refusable)

    def _write(self, records: list[Record], *, refusable: bool) -> Batch:
        refusable = refusable or not records or any(map(self._may_refuse, records))
        handle = self._send("write", records, refusable=refusable)
        if self._traits.ids == "minted" and not isinstance(handle, Refusal):
            records = self._with_minted_ids(records, handle)
        batch = Batch(records, handle, "pending")
        self._batches.append(batch)
        if isinstance(handle, Refusal):
            batch.state = "refused"
            self._contents.withhold(records, "was in a refused batch")
            records = [each for each in records if not self._may_refuse(each)]  # only these become cues
        elif self._adapter.has("flush"):
            self._contents.withhold(records, "has not been flushed")
        else:
            self._mark_flushed(batch)
        if batch.state != "refused":
            self._taken_scopes.update(identity(each["scope"], "") for each in records)
        self._sent += records
        return batch

    def _may_refuse(self, record: Record) -> bool:
        return may_refuse(record) or self._is_odd(record["scope"])

    def _is_odd(self, scope: Scope) -> bool:
        if identity(scope, "") in self._taken_scopes:
            return False
        return holds_any(scope, self._traits.refuses) or not (self._any_scope or is_plain(scope))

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

    def publish(self, records: Sequence[Record], *, refusable: bool = False) -> Batch:
        batch = self.write(records, refusable=refusable)
        self.flush(batch)
        return batch

    def contest(self, held: Record, rival: Record) -> None:
        """Write a taken global id from another scope. The store may keep either record, or both."""
        rival = self._fit(rival)
        batch = self._write([rival], refusable=True)
        self.flush(batch)
        if batch.state == "refused":
            return

        def is_served(record: Record) -> bool:
            found = self._read("recall", record["scope"], record["text"], len(self._sent) + 5) or []
            return identity_of(record) in map(identity_of, found)

        if is_served(rival):
            if not is_served(held):
                self._contents.remove(identity_of(held), "was replaced")
        elif not self._traits.rewrites:
            self._contents.remove(identity_of(rival), "was ignored")
        self.check_recall(held["scope"], rival["text"])  # a mix is then shown as one, and not as a loss

    def discard(self, batch: Batch) -> None:
        if batch.state == "pending" and self._adapter.has("discard"):
            self._send("discard", batch.handle)
            batch.state = "discarded"
            self._contents.withhold(batch.records, "was discarded")

    def delete(self, scope: Scope, record_ids: list[str]) -> None:
        if not self._adapter.has("delete"):
            return
        self._flush_all()
        scope = self.scopes.fit(scope)
        record_ids = self._ids.for_deleting(scope, record_ids)
        if not self._traits.scoped_deletes:
            foreign = {
                each["record_id"] for each in self._contents.published.values() if each["scope"] != scope
            }
            record_ids = [id for id in record_ids if id not in foreign]
        held = [id for id in record_ids if identity(scope, id) in self._contents.published]
        # A store may object to ids that it does not hold. The others must then go one by one.
        answer = self._send("delete", scope, record_ids, refusable=not held or held != record_ids)
        for id in held:
            if isinstance(answer, Refusal):
                self._send("delete", scope, [id], refusable=True)
            self._contents.remove(identity(scope, id), "was deleted")
            self._ids.release(scope, id)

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
        scope = self.scopes.fit(scope)
        if (recalled := self._read("recall", scope, cue, limit, refusable=refusable)) is None:
            return []
        self._contents.judge(scope, cue, limit, recalled)
        return recalled

    def check_listing(self, scope: Scope, *, refusable: bool = False) -> None:
        if self._adapter.has("records"):
            scope = self.scopes.fit(scope)
            if (listed := self._read("records", scope, refusable=refusable)) is not None:
                self._contents.judge_listing(scope, listed)

    def check_all(self) -> None:
        """Ask for each text ever written, from the scope that it was written at."""
        asked = {identity(each["scope"], "" if self._lists else each["text"]): each for each in self._sent}
        with self._adapter.routinely():
            for record in asked.values():
                if self._lists:
                    self.check_listing(record["scope"])
                elif record["text"].strip():
                    self.check_recall(record["scope"], record["text"])
                else:  # a blank cue need not be answered, so a listing may be the only way to see this text
                    with suppress(Crashed):
                        self.check_recall(record["scope"], record["text"], refusable=True)
                    self.check_listing(record["scope"])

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
            case histories.Recall(scope) if self._lists:
                self.check_listing(scope)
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

    def _fit(self, record: Record) -> Record:
        fitted: Record = as_held(record, self._traits)
        fitted["scope"] = self.scopes.fit(record["scope"])
        return fitted

    def _with_minted_ids(self, records: list[Record], ids: Any) -> list[Record]:
        is_list = (
            isinstance(ids, list) and len(ids) == len(records) and all(isinstance(id, str) for id in ids)
        )
        about = "the result of write(), in a store that mints ids"
        expect_that(
            is_list, about=about, expected="a list with the id of each record, as a string", actual=ids
        )
        minted: list[Record] = [{**record, "record_id": id} for record, id in zip(records, ids, strict=True)]
        new, pending = (
            set(map(identity_of, minted)),
            (each for each in self._batches if each.state == "pending"),
        )
        are_new = len(new) == len(ids) and not any(key in self._contents.published for key in new)
        are_new = are_new and not any(new & _identities(batch) for batch in pending)
        expect_that(are_new, about=about, expected="ids that no other record of the scope has", actual=ids)
        for record, id in zip(records, ids, strict=True):
            self._ids.note(record["scope"], record["record_id"], held_as=id)
        return minted

    def _read(
        self, method: str, scope: Scope, *arguments: Any, refusable: bool = False
    ) -> list[Record] | None:
        """The records, or None for a refusal."""
        refusable = refusable or (self._is_odd(scope) and not self._contents.shows_any(scope))
        answer = self._send(method, scope, *arguments, refusable=refusable)
        if isinstance(answer, Refusal):
            return None
        records: list[Record] = answer
        return [{**record, "scope": self.scopes.in_known_order(record["scope"])} for record in records]

    def _send(self, method: str, *arguments: Any, refusable: bool = False) -> Any:
        return (self._adapter.attempt if refusable else self._adapter.call)(method, *arguments)


def _identities(batch: Batch) -> set[Identity]:
    return set(map(identity_of, batch.records))
