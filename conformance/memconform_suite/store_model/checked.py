"""A store beside its model. Each recall is judged. No call is made whose result the contract leaves open."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from memconform_suite.answers import Record, Scope
from memconform_suite.calling import Adapter, Refusal
from memconform_suite.expect import expect, expect_that
from memconform_suite.failures import Crashed
from memconform_suite.store_model.conditions import Condition
from memconform_suite.store_model.contents import (
    SHORT_TTL,
    Contents,
    Identity,
    identity,
    identity_of,
    short_ttl,
)
from memconform_suite.store_model.erasure import check_erased, require_readable
from memconform_suite.store_model.fitting import Ids, Scopes, with_kept_fields
from memconform_suite.store_model.history import Search
from memconform_suite.store_model.latitude import (
    has_long_integer,
    holds_any,
    is_plain,
    may_refuse,
    may_refuse_condition,
    may_refuse_text,
)
from memconform_suite.store_model.paging import read_pages
from memconform_suite.store_model.visibility import is_at_or_under, sees

_WAIT_SECONDS = SHORT_TTL + 1.1  # a clock may be one second off
# Among more records than this, a recall with room for all is dear, so one with room for the matches is first.
_FEW_RECORDS = 20
_MOST_TEXTS = 150  # that a brief look asks for


@dataclass(eq=False)
class Batch:
    records: list[Record]
    handle: Any
    state: Literal["pending", "flushed", "discarded", "refused"]
    sent_at: float
    has_waited: bool = False


class CheckedStore:
    """Operations that the adapter does not have are left out, in the model too.

    Scopes, ids and fields are fitted to the adapter's traits. With `lists`, a history is read by listing.
    A store may refuse an odd scope that it has never taken, unless `any_scope`: one rule judges that.
    An approximate index may miss matches among many records, if this `excuses_misses`.
    """

    def __init__(
        self, adapter: Adapter, *, lists: bool = False, any_scope: bool = False, excuses_misses: bool = True
    ) -> None:
        self._adapter, self.traits, self.lists = adapter, adapter.traits, lists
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

    def contest(self, held: Record, rival: Record) -> None:
        """Write a taken global id from another scope. The store may keep either record, or both."""
        rival = self._fit(rival)
        batch = self._write([rival], refusable=True)
        self.flush(batch)
        if batch.state == "refused":
            return

        def is_served(record: Record) -> bool:
            found = self._read("recall", record["scope"], record["text"], self._room) or []
            return identity_of(record) in map(identity_of, found)

        if is_served(rival):
            if not is_served(held):
                self._contents.remove(identity_of(held), "was replaced")
        elif not self.traits.rewrites:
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
        scope, visibility, published = (
            self.scopes.fit(scope),
            self.traits.visibility,
            self._contents.published,
        )
        scope = self.scopes.fit(scope[-1:]) if by_last_tag and visibility == "tags" else scope
        doomed = {
            key: each for key, each in published.items() if is_at_or_under(visibility, scope, each["scope"])
        }
        below = (each for key, each in published.items() if key not in doomed)
        if visibility == "exact" and any(sees("descendants", scope, each["scope"]) for each in below):
            return  # what becomes of those is open
        if isinstance(
            self._send("forget", scope, refusable=all(key in self._contents.fading for key in doomed)),
            Refusal,
        ):
            return
        for key, record in doomed.items():
            self._contents.remove(key, "was forgotten")
            self._ids.release(record["scope"], record["record_id"])
        self._forgotten |= {
            at for at, each in enumerate(self._sent) if is_at_or_under(visibility, scope, each["scope"])
        }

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

    def takes_cue(self, cue: str) -> bool:
        """A text that the store may refuse is a fair cue only once the store has taken it."""
        return not may_refuse_text(cue) or any(each["text"] == cue for each in self._sent)

    def check_recall(
        self,
        scope: Scope,
        cue: str,
        limit: int | None = None,
        *,
        where: Condition | None = None,
        refusable: bool = False,
    ) -> list[Record]:
        """Recall and judge. The default limit has room for all that was ever written."""
        limit = self._room if limit is None else limit
        scope = self.scopes.fit(scope)
        if where is None:
            recalled = self._read("recall", scope, cue, limit, refusable=refusable)
        elif self._takes_condition(where):
            refusable = refusable or may_refuse_condition(where, self.traits, scope)
            recalled = self._read("recall_where", scope, cue, limit, where, refusable=refusable)
        else:
            return []
        if recalled is not None:
            self._contents.judge(scope, cue, limit, recalled, where)
        return recalled or []

    def _takes_condition(self, where: Condition) -> bool:
        has_filters = bool(self.traits.filters) and self._adapter.has("recall_where")
        return has_filters and (self._adapter.carries_nan or not has_long_integer(where))

    def check_matches(self, scope: Scope, cue: str, where: Condition | None = None) -> None:
        """As a recall with room for all. Of many records, it asks for all only if a match stays away."""
        if self.traits.ranked and len(self._sent) > _FEW_RECORDS:
            matches = self._contents.matches(self.scopes.fit(scope), cue, where)
            recalled = self.check_recall(scope, cue, len(matches) + 3, where=where)
            if self._contents.may_miss or matches.keys() <= set(map(identity_of, recalled)):
                return
        self.check_recall(scope, cue, where=where)

    def check_pages(self, searches: Sequence[Search], size: int) -> None:
        if not (self.traits.pages and self._adapter.has("recall_page")):
            return
        searches = [Search(self.scopes.fit(search.scope), search.cue) for search in searches]
        searches = [search for search in searches if not self._may_refuse_reading(search.scope)]
        for search, records in zip(
            searches, read_pages(self._adapter, searches, size, self._room), strict=True
        ):
            self._contents.judge(search.scope, search.cue, self._room, self._in_known_order(records))
            if not (self._contents.may_miss or self._contents.fading):
                expect(
                    len(records),
                    equals=len(self.check_recall(search.scope, search.cue)),
                    about="the number of records on all pages, beside that of one recall with room for all",
                )

    def check_erased(self, witness: Record) -> None:
        """The `witness` is written only afterwards, since that write might set off a compaction."""
        forgotten = [self._sent[at] for at in sorted(self._forgotten)]
        others = [each for at, each in enumerate(self._sent) if at not in self._forgotten]
        with self._closed():
            check_erased(self._adapter.workdir, forgotten, others)
        self.publish([witness])
        with self._closed():
            require_readable(self._adapter.workdir, witness["text"])

    def check_listing(self, scope: Scope, *, refusable: bool = False) -> None:
        if self._adapter.has("records"):
            scope = self.scopes.fit(scope)
            if (listed := self._read("records", scope, refusable=refusable)) is not None:
                self._contents.judge_listing(scope, listed)

    def check_all(self, *, briefly: bool = False) -> None:
        """Ask for each text ever written, from the scope that it was written at. `briefly` samples many."""
        asked = {identity(each["scope"], "" if self.lists else each["text"]): each for each in self._sent}
        step = 1 + len(asked) // _MOST_TEXTS if briefly else 1
        recall = self.check_matches if briefly else self.check_recall
        with self._adapter.routinely():
            for record in list(asked.values())[::step]:
                if self.lists:
                    self.check_listing(record["scope"])
                elif record["text"].strip():
                    recall(record["scope"], record["text"])
                else:  # a blank cue need not be answered, so a listing may be the only way to see this text
                    with suppress(Crashed):
                        self.check_recall(record["scope"], record["text"], refusable=True)
                    self.check_listing(record["scope"])

    @property
    def _room(self) -> int:
        return len(self._sent) + 5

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

    def _read(
        self, method: str, scope: Scope, *arguments: Any, refusable: bool = False
    ) -> list[Record] | None:
        """The records, or None for a refusal."""
        answer = self._send(method, scope, *arguments, refusable=refusable or self._may_refuse_reading(scope))
        return None if isinstance(answer, Refusal) else self._in_known_order(answer)

    def _may_refuse_reading(self, scope: Scope) -> bool:
        return self._is_odd(scope) and not self._contents.shows_any(scope)

    def _in_known_order(self, records: list[Record]) -> list[Record]:
        return [{**record, "scope": self.scopes.in_known_order(record["scope"])} for record in records]

    def _send(self, method: str, *arguments: Any, refusable: bool = False) -> Any:
        return (self._adapter.attempt if refusable else self._adapter.call)(method, *arguments)


def _identities(batch: Batch) -> set[Identity]:
    return set(map(identity_of, batch.records))
