"""Making each change to a store and to its model. No call is made whose result the contract leaves open."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from memconform_suite.answers import Record, Scope
from memconform_suite.calling import Adapter, Refusal
from memconform_suite.expect import expect_that
from memconform_suite.failures import Crashed
from memconform_suite.store_model.contents import (
    SHORT_TTL,
    Contents,
    Identity,
    identity,
    identity_of,
    short_ttl,
)
from memconform_suite.store_model.fitting import Ids, Scopes, with_kept_fields
from memconform_suite.store_model.latitude import (
    holds_any,
    is_plain,
    may_refuse,
)
from memconform_suite.store_model.visibility import is_at_or_under, sees

_WAIT_SECONDS = SHORT_TTL + 1.1  # a clock may be one second off


@dataclass(eq=False)
class Batch:
    records: list[Record]
    handle: Any
    state: Literal["pending", "flushed", "discarded", "refused"]
    sent_at: float
    has_waited: bool = False


class MirroredStore:
    """Operations that the adapter does not have are left out, in the model too.

    Scopes, ids and fields are fitted to the adapter's traits. A store may refuse an odd scope that it has
    never taken, unless `any_scope`: one rule judges that. An approximate index may miss matches among many
    records, if this `excuses_misses`.
    """

    def __init__(self, adapter: Adapter, *, any_scope: bool = False, excuses_misses: bool = True) -> None:
        self._adapter, self.traits = adapter, adapter.traits
        self.scopes, self._ids = Scopes(self.traits), Ids(self.traits)
        self._sweeps = "expires" in self.traits.promises and adapter.has("sweep_expired")
        self._contents = Contents(self.traits, excuses_misses=excuses_misses, sweeps=self._sweeps)
        self.batches: list[Batch] = []  # since the last reopening: a handle need not outlive one
        self._sent: list[Record] = []
        self._forgotten: set[int] = set()  # places in `_sent`
        self._any_scope, self._has_short_ttls = any_scope, False
        self._taken_scopes: set[Identity] = set()

    def write(self, records: Sequence[Record], *, refusable: bool = False) -> Batch:
        """A refusal fails the rule, unless the contract or `refusable` allows it."""
        fitted = [self._fit(record) for record in records]
        for record in fitted:
            record["record_id"] = self._ids.for_writing(record["scope"], record["record_id"])
        return self._write(fitted, refusable=refusable)

    def _write(self, records: list[Record], *, refusable: bool) -> Batch:
        refusable = refusable or not records or any(map(self._may_refuse, records))
        sent_at = time.monotonic()
        handle = self._send("write", records, refusable=refusable)
        if self.traits.ids == "minted" and not isinstance(handle, Refusal):
            records = self._with_minted_ids(records, handle)
        batch = Batch(records, handle, "pending", sent_at)
        self.batches.append(batch)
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
            self._has_short_ttls |= any(short_ttl(each) in range(SHORT_TTL + 1) for each in records)
        self._sent += records
        return batch

    def _may_refuse(self, record: Record) -> bool:
        return may_refuse(record) or self._is_odd(record["scope"])

    def _is_odd(self, scope: Scope) -> bool:
        if identity(scope, "") in self._taken_scopes:
            return False
        return holds_any(scope, self.traits.refuses) or not (self._any_scope or is_plain(scope))

    def flush(self, batch: Batch) -> None:
        if batch.state == "refused" or not self._adapter.has("flush"):
            return
        if batch.state != "pending":
            self._send("flush", batch.handle, refusable=True)
            return
        # The contract does not say whether the later write or the later flush wins, so make them agree.
        for earlier in self.batches[: self.batches.index(batch)]:
            if earlier.state == "pending" and _identities(earlier) & _identities(batch):
                self.flush(earlier)
        self._send("flush", batch.handle)
        self._mark_flushed(batch)

    def publish(self, records: Sequence[Record], *, refusable: bool = False) -> Batch:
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
        scope = self.scopes.fit(scope)
        record_ids = self._ids.for_deleting(scope, record_ids)
        if not self.traits.scoped_deletes:
            foreign = {
                each["record_id"] for each in self._contents.published.values() if each["scope"] != scope
            }
            record_ids = [id for id in record_ids if id not in foreign]
        held = [id for id in dict.fromkeys(record_ids) if identity(scope, id) in self._contents.published]
        # A store may object to unknown or repeated ids. The others must then go one by one.
        is_sure = held == record_ids and not any(identity(scope, id) in self._contents.fading for id in held)
        is_done = False
        with suppress(*[Crashed] * (len(set(record_ids)) < len(record_ids))):
            answer = self._send("delete", scope, record_ids, refusable=not (held and is_sure))
            is_done = not isinstance(answer, Refusal)
        for id in held:
            if not is_done:
                self._send("delete", scope, [id], refusable=True)
            self._contents.remove(identity(scope, id), "was deleted")
            self._ids.release(scope, id)

    def reopen(self) -> None:
        if self._adapter.durable:
            self._flush_all()
            self.batches.clear()
            self._adapter.reopen()

    def _closed(self) -> AbstractContextManager[None]:
        self._flush_all()
        self.batches.clear()
        return self._adapter.closed()

    def forget(self, scope: Scope, *, by_last_tag: bool = False) -> None:
        if "forgets" not in self.traits.promises or not self._adapter.has("forget"):
            return
        self._flush_all()
        scope, visibility = self.scopes.fit(scope), self.traits.visibility
        if by_last_tag and visibility == "tags":
            scope = self.scopes.fit(scope[-1:])
        is_covered, published = partial(is_at_or_under, visibility, scope), self._contents.published
        doomed = {key: each for key, each in published.items() if is_covered(each["scope"])}
        spared = (each for key, each in published.items() if key not in doomed)
        if visibility == "exact" and any(sees("descendants", scope, each["scope"]) for each in spared):
            return  # what becomes of those is open
        may_be_empty = all(key in self._contents.fading for key in doomed)
        if isinstance(self._send("forget", scope, refusable=may_be_empty), Refusal):
            return
        for key, record in doomed.items():
            self._contents.remove(key, "was forgotten")
            self._ids.release(record["scope"], record["record_id"])
        self._forgotten |= {at for at, each in enumerate(self._sent) if is_covered(each["scope"])}

    def wait(self) -> None:
        """Until each short `ttl` has run out, also that of a record that was replaced or discarded since."""
        if self._has_short_ttls:
            self._adapter.wait(_WAIT_SECONDS)
            self._has_short_ttls = False
            self._contents.expire_all()
            for batch in self.batches:
                batch.has_waited = True

    def sweep(self) -> bool:
        """False if the store has no such job."""
        if self._sweeps:
            self._send("sweep_expired")
            self._contents.sweep()
        return self._sweeps

    def _flush_all(self) -> None:
        """What a delete or a reopening does to a pending batch is open, so none is left pending."""
        for batch in self.batches:
            if batch.state == "pending":
                self.flush(batch)

    def _mark_flushed(self, batch: Batch) -> None:
        batch.state = "flushed"
        self._contents.publish(batch.records, sent_at=batch.sent_at, after_waiting=batch.has_waited)

    def _fit(self, record: Record) -> Record:
        fitted = with_kept_fields(record, self.traits, long_integers=self._adapter.carries_nan)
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
            (each for each in self.batches if each.state == "pending"),
        )
        are_new = len(new) == len(ids) and not any(key in self._contents.published for key in new)
        are_new = are_new and not any(new & _identities(batch) for batch in pending)
        expect_that(are_new, about=about, expected="ids that no other record of the scope has", actual=ids)
        for record, id in zip(records, ids, strict=True):
            self._ids.note(record["scope"], record["record_id"], held_as=id)
        return minted

    def _send(self, method: str, *arguments: Any, refusable: bool = False) -> Any:
        return (self._adapter.attempt if refusable else self._adapter.call)(method, *arguments)


def _identities(batch: Batch) -> set[Identity]:
    return set(map(identity_of, batch.records))
