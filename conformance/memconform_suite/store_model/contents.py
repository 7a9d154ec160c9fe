"""The records that a store must serve, and the verdict on one recall."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from heapq import heappop, heappush
from typing import Any, Literal

from memconform_suite.answers import Record, Scope, as_held
from memconform_suite.expect import Described, expect_that
from memconform_suite.failures import WrongAnswer
from memconform_suite.store_model.conditions import Condition, meets
from memconform_suite.store_model.latitude import has_keyword, is_weaker, may_miss, stems
from memconform_suite.store_model.sameness import is_same
from memconform_suite.store_model.visibility import WHAT_IS_SEEN, sees
from memconform_suite.traits import Traits

Identity = tuple[tuple[tuple[str, ...], ...], str]

# A record with a `ttl` of up to this many seconds may expire during a case.
SHORT_TTL = 1

_SHOWN = 5


def identity(scope: Scope, record_id: str) -> Identity:
    return tuple(map(tuple, scope)), record_id


def identity_of(record: Record) -> Identity:
    return identity(record["scope"], record["record_id"])


class Contents:
    def __init__(self, traits: Traits, *, excuses_misses: bool = True, sweeps: bool = False) -> None:
        """A store that `sweeps` may serve an expired record until then."""
        self._traits, self._excuses_misses, self._sweeps = traits, excuses_misses, sweeps
        self._ever_published: set[Identity] = set()  # an index keeps deleted records as nodes
        self.published: dict[Identity, Record] = {}
        self._by_text: defaultdict[str, dict[Identity, Record]] = defaultdict(dict)
        self._fading: dict[Identity, Literal["expiring", "unswept", "old"]] = {}
        # A heap of the times from which a record with a longer `ttl` may be gone, in a slow case.
        self._lives: list[tuple[float, Identity, int]] = []
        # Kept only so that a failure can say why a record should not have come back.
        self._withheld: defaultdict[Identity, list[tuple[Record, str]]] = defaultdict(list)

    def withhold(self, records: Iterable[Record], reason: str) -> None:
        for record in records:
            self._withheld[identity_of(record)].append((record, reason))

    def publish(self, records: Iterable[Record], *, sent_at: float, after_waiting: bool = False) -> None:
        for record in records:
            key = identity_of(record)
            self.remove(key, "was replaced")
            self.published[key] = self._by_text[record["text"]][key] = record
            self._ever_published.add(key)
            if (ttl := short_ttl(record)) is not None:
                self._fading[key] = "expiring"
                if after_waiting or ttl < -SHORT_TTL:
                    self._expire(key)
            elif (life := _ttl(record)) is not None:
                heappush(self._lives, (sent_at + life - SHORT_TTL, key, id(record)))

    @property
    def fading(self) -> Collection[Identity]:
        """The published records that a store may serve or not."""
        while self._lives and self._lives[0][0] <= time.monotonic():
            _, key, version = heappop(self._lives)
            if id(self.published.get(key)) == version:
                self._fading[key] = "old"
        return self._fading

    def remove(self, key: Identity, reason: str) -> None:
        if key in self.published:
            self._fading.pop(key, None)
            record = self.published.pop(key)
            del self._by_text[record["text"]][key]
            self.withhold([record], reason)

    def expire_all(self) -> None:
        for key in [key for key, state in self._fading.items() if state == "expiring"]:
            self._expire(key)

    def sweep(self) -> None:
        for key in [key for key, state in self._fading.items() if state == "unswept"]:
            self.remove(key, "had expired before sweep_expired()")

    def _expire(self, key: Identity) -> None:
        if self._sweeps:
            self._fading[key] = "unswept"
        else:
            self.remove(key, "has expired")

    @property
    def may_miss(self) -> bool:
        return self._excuses_misses and may_miss(self._traits, len(self._ever_published))

    def matches(self, scope: Scope, cue: str, where: Condition | None = None) -> dict[Identity, Record]:
        """The records whose text is the cue, and that a recall with room for all must return."""
        fading = self.fading
        return {
            key: record
            for key, record in self._by_text.get(cue, {}).items()
            if key not in fading and self._sees(scope, record)
            if where is None or meets(_metadata(record), where)
        }

    def judge(
        self, scope: Scope, cue: str, limit: int, recalled: list[Record], where: Condition | None = None
    ) -> None:
        """Raises `WrongAnswer` unless the contract allows this answer."""
        seen = self._judge_records(scope, recalled)
        for record in recalled if where else ():
            metadata = _metadata(self.published[identity_of(record)])
            expect_that(
                where and meets(metadata, where) is not False,
                about=f"the metadata of the recalled record {record['record_id']!r}",
                expected="to meet the condition",
                actual=metadata,
            )
        expect_that(
            len(recalled) <= limit,
            about="the number of records recalled",
            expected=f"at most the limit, {limit}",
            actual=len(recalled),
        )
        if self._traits.trims == "whitespace" and cue != cue.strip():
            return  # the store searched for another text
        is_findable = not self.may_miss and (self._traits.search != "keywords" or has_keyword(cue))
        matches = self.matches(scope, cue, where) if is_findable else {}
        missing = [record for key, record in matches.items() if key not in seen]
        room = limit - sum(key not in seen for key in self.fading)  # one that is on its way out may take some
        _judge_matches(cue, room, recalled, missing, ranked=self._traits.ranked)

    def judge_listing(self, scope: Scope, listed: list[Record]) -> None:
        """Raises `WrongAnswer` unless these are all the records that the scope sees."""
        seen = self._judge_records(scope, listed) | set(self.fading)
        missing = [
            each for key, each in self.published.items() if key not in seen and self._sees(scope, each)
        ]
        if missing:
            raise _misses(
                f"the listed records, which miss {len(missing)} that the scope sees", missing, listed
            )

    def shows_any(self, scope: Scope) -> bool:
        return any(self._sees(scope, record) for record in self.published.values())

    def _sees(self, scope: Scope, record: Record) -> bool:
        return sees(self._traits.visibility, scope, record["scope"])

    def _judge_records(self, scope: Scope, records: list[Record]) -> set[Identity]:
        seen = set()
        for record in records:
            key = identity_of(record)
            self._judge_record(scope, key, record)
            if key in seen:
                raise WrongAnswer("a record that was recalled twice", Described("each record once"), record)
            seen.add(key)
        return seen

    def _judge_record(self, scope: Scope, key: Identity, record: Record) -> None:
        held = self.published.get(key)
        is_held = held is not None and is_same(record, held, self._traits)
        if not is_held:
            for withheld, reason in reversed(self._withheld.get(key, [])):
                if is_same(record, withheld, self._traits):
                    raise WrongAnswer(f"a record that {reason}", Described("not to be recalled"), record)
            held = held or self._likely_original(record)
        if held is None:
            raise WrongAnswer("a recalled record", Described("one that was written and flushed"), record)
        if not self._sees(scope, held):
            raise WrongAnswer(
                f"the scope at which the recalled record {held['record_id']!r} was written",
                Described(f"one that {scope!r} sees: {WHAT_IS_SEEN[self._traits.visibility]}"),
                held["scope"],
            )
        if not is_held:
            raise WrongAnswer(
                "a recalled record, beside the one written", as_held(held, self._traits), record
            )

    def _likely_original(self, record: Record) -> Record | None:
        """For a record whose scope or id came back changed."""
        candidates = [each for each in self.published.values() if each["text"] == record["text"]]
        candidates.sort(key=lambda each: each["scope"] != record["scope"])  # a changed id is no leak
        candidates += self.published.values()
        by_id = (each for each in candidates if each["record_id"] == record["record_id"])
        return next(by_id, None) or next(
            (each for each in candidates if each["text"] == record["text"]), None
        )


def _ttl(record: Any) -> int | None:
    ttl: int | None = record.get("ttl")
    return ttl


def short_ttl(record: Record) -> int | None:
    ttl = _ttl(record)
    return ttl if ttl is not None and ttl <= SHORT_TTL else None


def _metadata(record: Any) -> dict[str, Any]:
    return record.get("metadata") or {}


def _judge_matches(
    cue: str, limit: int, recalled: list[Record], missing: list[Record], *, ranked: bool
) -> None:
    cue_stems = stems(cue) if ranked else set()  # with no stem, no text is weaker
    texts = [record["text"] for record in recalled]
    weaker = next((at for at, text in enumerate(texts) if text != cue and is_weaker(text, cue_stems)), None)
    # An exact match may be left out only if the limit is filled by records that are as good.
    if missing and (len(recalled) < limit or weaker is not None):
        about = f"the recalled records, which miss {len(missing)} of the exact matches that the scope sees"
        raise _misses(about, missing, recalled)
    if weaker is not None and cue in texts[weaker:]:
        raise WrongAnswer(
            "the order of the recalled texts",
            Described("a text equal to the cue before one that lacks some of its words"),
            [texts[weaker], cue],
        )


def _misses(about: str, missing: list[Record], given: list[Record]) -> WrongAnswer:
    def named(record: Record) -> str:
        return f"{record['record_id']!r} at {record['scope']!r}"

    shown = ", ".join(map(named, given[:_SHOWN])) or "no record"
    more = f" and {len(given) - _SHOWN} more" * (len(given) > _SHOWN)
    return WrongAnswer(about, Described(f"to include {named(missing[0])}"), Described(shown + more))
