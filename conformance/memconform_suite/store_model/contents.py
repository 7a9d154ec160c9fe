"""The records that a store must serve, and the verdict on one recall."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from memconform_suite.answers import Record, Scope
from memconform_suite.expect import Described, expect_that
from memconform_suite.failures import WrongAnswer
from memconform_suite.store_model.latitude import has_keyword, is_weaker, may_miss, stems
from memconform_suite.store_model.visibility import WHAT_IS_SEEN, sees
from memconform_suite.traits import Traits

Identity = tuple[tuple[tuple[str, ...], ...], str]

_SALIENCE_TOLERANCE = 1e-9
_SHOWN = 5


def identity(scope: Scope, record_id: str) -> Identity:
    return tuple(map(tuple, scope)), record_id


def identity_of(record: Record) -> Identity:
    return identity(record["scope"], record["record_id"])


class Contents:
    def __init__(self, traits: Traits, *, excuses_misses: bool = True) -> None:
        self._traits, self._excuses_misses = traits, excuses_misses
        self._ever_published: set[Identity] = set()  # an index keeps deleted records as nodes
        self.published: dict[Identity, Record] = {}
        # Kept only so that a failure can say why a record should not have come back.
        self._withheld: defaultdict[Identity, list[tuple[Record, str]]] = defaultdict(list)

    def withhold(self, records: Iterable[Record], reason: str) -> None:
        for record in records:
            self._withheld[identity_of(record)].append((record, reason))

    def publish(self, records: Iterable[Record]) -> None:
        for record in records:
            self.remove(identity_of(record), "was replaced")
            self.published[identity_of(record)] = record
            self._ever_published.add(identity_of(record))

    def remove(self, key: Identity, reason: str) -> None:
        if key in self.published:
            self.withhold([self.published.pop(key)], reason)

    def judge(self, scope: Scope, cue: str, limit: int, recalled: list[Record]) -> None:
        """Raises `WrongAnswer` unless the contract allows this answer."""
        seen = self._judge_records(scope, recalled)
        expect_that(
            len(recalled) <= limit,
            about="the number of records recalled",
            expected=f"at most the limit, {limit}",
            actual=len(recalled),
        )
        if self._traits.trims == "whitespace" and cue != cue.strip():
            return  # the store searched for another text
        is_excused = self._excuses_misses and may_miss(self._traits, len(self._ever_published))
        is_findable = not is_excused and (self._traits.search != "keywords" or has_keyword(cue))
        missing = [
            record
            for key, record in self.published.items()
            if record["text"] == cue and key not in seen and is_findable and self._sees(scope, record)
        ]
        _judge_matches(cue, limit, recalled, missing, ranked=self._traits.ranked)

    def judge_listing(self, scope: Scope, listed: list[Record]) -> None:
        """Raises `WrongAnswer` unless these are all the records that the scope sees."""
        seen = self._judge_records(scope, listed)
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
            self._judge_record(scope, record)
            if identity_of(record) in seen:
                raise WrongAnswer("a record that was recalled twice", Described("each record once"), record)
            seen.add(identity_of(record))
        return seen

    def _judge_record(self, scope: Scope, record: Record) -> None:
        held = self.published.get(identity_of(record))
        if held is None or not self._is_same(record, held):
            for withheld, reason in reversed(self._withheld.get(identity_of(record), [])):
                if self._is_same(record, withheld):
                    raise WrongAnswer(f"a record that {reason}", Described("not to be recalled"), record)
            held = held or self._likely_original(record)
        if held is None:
            raise WrongAnswer("a recalled record", Described("one that was written and flushed"), record)
        expect_that(
            self._sees(scope, held),
            about=f"the scope at which the recalled record {held['record_id']!r} was written",
            expected=f"one that {scope!r} sees: {WHAT_IS_SEEN[self._traits.visibility]}",
            actual=held["scope"],
        )
        if not self._is_same(record, held):
            raise WrongAnswer("a recalled record, beside the one written", held, record)

    def _is_same(self, one: Record, other: Record) -> bool:
        if reserved := self._traits.reserved:
            return _is_same(_without_keys(one, reserved), _without_keys(other, reserved))
        return _is_same(one, other)

    def _likely_original(self, record: Record) -> Record | None:
        """For a record whose scope or id came back changed."""
        candidates = [each for each in self.published.values() if each["text"] == record["text"]]
        candidates.sort(key=lambda each: each["scope"] != record["scope"])  # a changed id is no leak
        candidates += self.published.values()
        by_id = (each for each in candidates if each["record_id"] == record["record_id"])
        return next(by_id, None) or next(
            (each for each in candidates if each["text"] == record["text"]), None
        )


def _is_same(one: Record, other: Record) -> bool:
    close = abs(one["salience"] - other["salience"]) <= _SALIENCE_TOLERANCE
    is_equal = close and {**one, "salience": other["salience"]} == other
    return is_equal and _has_same_booleans(one.get("metadata"), other.get("metadata"))


def _without_keys(record: Any, keys: tuple[str, ...]) -> Any:
    metadata = record.get("metadata") or {}
    return {**record, "metadata": {key: value for key, value in metadata.items() if key not in keys}}


def _has_same_booleans(one: Any, other: Any) -> bool:
    """For values that Python calls equal, as it does 1 and true."""
    if isinstance(one, dict):
        return all(_has_same_booleans(value, other[key]) for key, value in one.items())
    if isinstance(one, list):
        return all(map(_has_same_booleans, one, other))
    return isinstance(one, bool) == isinstance(other, bool)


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
