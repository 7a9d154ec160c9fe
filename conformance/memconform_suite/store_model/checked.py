"""A store beside its model, where each read is judged."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from memconform_suite.answers import Record, Scope
from memconform_suite.calling import Refusal
from memconform_suite.expect import expect
from memconform_suite.failures import Crashed
from memconform_suite.store_model.conditions import Condition
from memconform_suite.store_model.contents import (
    identity,
    identity_of,
)
from memconform_suite.store_model.erasure import check_erased, require_readable
from memconform_suite.store_model.history import Search
from memconform_suite.store_model.latitude import (
    has_long_integer,
    may_refuse_condition,
    may_refuse_text,
)
from memconform_suite.store_model.mirrored import MirroredStore
from memconform_suite.store_model.paging import read_pages

# Among more records than this, a recall with room for all is dear, so one with room for the matches is first.
_FEW_RECORDS = 20
_MOST_TEXTS = 150  # that a brief look asks for


class CheckedStore(MirroredStore):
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

    def check_all(self, *, briefly: bool = False, by_listing: bool = False) -> None:
        """Ask for each text ever written, from the scope that it was written at. `briefly` samples many."""
        asked = {identity(each["scope"], "" if by_listing else each["text"]): each for each in self._sent}
        step = 1 + len(asked) // _MOST_TEXTS if briefly else 1
        recall = self.check_matches if briefly else self.check_recall
        with self._adapter.routinely():
            for record in list(asked.values())[::step]:
                if by_listing:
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

    def _read(
        self, method: str, scope: Scope, *arguments: Any, refusable: bool = False
    ) -> list[Record] | None:
        """The records, or None for a refusal."""
        answer = self._send(method, scope, *arguments, refusable=refusable or self._may_refuse_reading(scope))
        return None if isinstance(answer, Refusal) else self._in_known_order(answer)

    def _may_refuse_reading(self, scope: Scope) -> bool:
        return self._is_odd(scope) and not self._contents.shows_any(scope)

    def _in_known_order(self, records: list[Record]) -> list[Record]:
        if self.traits.visibility != "tags":
            return records
        return [{**record, "scope": self.scopes.in_known_order(record["scope"])} for record in records]
