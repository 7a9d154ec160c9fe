"""How two snapshots differ, row by row or source by source."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from memconform.base.text import printable
from memconform.snapshots.stored import SUBJECTS, Result, Snapshot

# The contract leaves these values to the implementation. Only whether there is one counts, unless `exact`.
_OPEN = frozenset({"reason", "defects", "preview_sha256", "vectors_sha256"})


class Change(NamedTuple):
    field: str
    recorded: Any
    now: Any


@dataclass(frozen=True)
class Difference:
    file: str
    subject: str  # "row ID", "source NAME", or what else differs
    summary: str
    changes: tuple[Change, ...] = ()

    def lines(self) -> list[str]:
        """For people, and safe to print."""
        changes = (
            f"  {field}: {_shown(field, old)} -> {_shown(field, new)}" for field, old, new in self.changes
        )
        return [printable(line) for line in (f"{self.file}: {self.subject}: {self.summary}", *changes)]

    def to_json(self) -> dict[str, Any]:
        changes = [change._asdict() for change in self.changes]
        return {"file": self.file, "subject": self.subject, "summary": self.summary, "changes": changes}


def differences(file: str, recorded: Snapshot, now: Snapshot, *, exact: bool = False) -> list[Difference]:
    if recorded.family != now.family:
        return [Difference(file, "the snapshot", f"is of {recorded.family} results, not {now.family}")]
    noun, key = SUBJECTS[now.family]
    pairs = _paired(recorded.results, now.results, key)
    both = [(old, new) for old, new in pairs if old and new]
    reranked = _reranked(both)
    found = []
    for old, new in pairs:
        subject = f"{noun} {(old or new)[key]}"
        if not old or not new:
            summary = "is not in the snapshot" if new else "is in the snapshot, but has no result now"
            found.append(Difference(file, subject, summary, _headline(old, new)))
        elif changes := _changes(old, new, exact, id(new) in reranked):
            found.append(Difference(file, subject, "changed", changes))
    if now.family == "admission":
        found += _reordered(file, both, now.results)
    return found


def _paired(recorded: Sequence[Result], now: Sequence[Result], key: str) -> list[tuple[Result, Result]]:
    """By name and scope, then by name alone, since tenants may share an id. `{}` is a missing side."""
    waiting: defaultdict[str, list[Result]] = defaultdict(list)
    for result in reversed(now):
        waiting[_identity(result, key)].append(result)
    partners = [alike.pop() if (alike := waiting[_identity(old, key)]) else {} for old in recorded]
    taken = set(map(id, partners))
    left: defaultdict[str, list[Result]] = defaultdict(list)
    for result in reversed(now):
        if id(result) not in taken:
            left[result[key]].append(result)
    pairs = [
        (old, new or (left[old[key]].pop() if left[old[key]] else {}))
        for old, new in zip(recorded, partners, strict=True)
    ]
    taken = {id(new) for _, new in pairs}
    return pairs + [({}, new) for new in now if id(new) not in taken]


def _identity(result: Result, key: str) -> str:
    return json.dumps([result[key], result.get("scope")])


def _headline(old: Result, new: Result) -> tuple[Change, ...]:
    fields = ("outcome", "scope", "reason", "class", "confidence")
    return tuple(Change(name, old.get(name), new.get(name)) for name in fields if name in old or name in new)


def _changes(old: Result, new: Result, exact: bool, is_reranked: bool) -> tuple[Change, ...]:
    if old.get("outcome") != new.get("outcome"):
        return _headline(old, new)

    def counts(change: Change) -> bool:
        if exact:
            return True
        if change.field == "salience":
            return is_reranked or not (_is_salience(change.recorded) and _is_salience(change.now))
        return change.field not in _OPEN or bool(change.recorded) != bool(change.now)

    return tuple(filter(counts, _unequal(old, new, "")))


def _unequal(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str) -> Iterator[Change]:
    for name in {**old, **new}:
        before, after = old.get(name), new.get(name)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _unequal(before, after, f"{prefix}{name}.")
        elif before != after:
            yield Change(prefix + name, before, after)


def _is_salience(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= 1


def _reranked(pairs: Sequence[tuple[Result, Result]]) -> set[int]:
    """The ids of the new results whose place by salience has moved. The formula itself is open."""
    ranked = [
        (old, new) for old, new in pairs if all(_is_salience(side.get("salience")) for side in (old, new))
    ]
    before = _places([old["salience"] for old, _ in ranked])
    after = _places([new["salience"] for _, new in ranked])
    return {id(new) for old, new in ranked if before[old["salience"]] != after[new["salience"]]}


def _places(values: Sequence[float]) -> dict[float, tuple[int, int]]:
    """For each value, how many are below it and how many equal it."""
    places, below = {}, 0
    for value, count in sorted(Counter(values).items()):
        places[value] = (below, count)
        below += count
    return places


def _reordered(file: str, pairs: Sequence[tuple[Result, Result]], now: Sequence[Result]) -> list[Difference]:
    """The first place at which rows that are admitted in both come in another order."""
    expected = [new for old, new in pairs if old.get("outcome") == new["outcome"] == "admitted"]
    shared = set(map(id, expected))
    actual = (result for result in now if id(result) in shared)
    for place, (due, came) in enumerate(zip_longest(expected, actual), 1):
        if due is not came:
            change = Change(f"record {place}", due["id"], came["id"])
            return [Difference(file, "the order of admitted rows", "changed", (change,))]
    return []


def _shown(field: str, value: Any) -> str:
    if value is None or value == []:
        return "none"
    if field.endswith("_sha256") and isinstance(value, str):
        return value[:16]
    if (
        isinstance(value, list)
        and field.endswith("missing_ranges")
        and all(isinstance(x, dict) for x in value)
    ):
        return ", ".join(f"{gap.get('start')}-{gap.get('end')} {gap.get('cause')}" for gap in value)
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"{text[:200]}..."
