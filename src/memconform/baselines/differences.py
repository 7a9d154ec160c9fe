"""How two baselines differ, row by row or source by source."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memconform.base.text import printable
from memconform.baselines.pairing import NONE, Places, partners, unpaired
from memconform.baselines.stored import SUBJECTS, Baseline, Result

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


def differences(file: str, recorded: Baseline, now: Baseline, *, exact: bool = False) -> Iterator[Difference]:
    if recorded.family != now.family:
        yield Difference(file, "the snapshot", f"is of {recorded.family} results, not {now.family}")
        return
    noun, key = SUBJECTS[now.family]
    partner_of = partners(recorded.results, now.results, key)
    paired = partner_of != NONE
    before, after = _traits(recorded.results)[paired], _traits(now.results)[partner_of[paired]]
    reranked = np.zeros(len(paired), bool)
    reranked[paired] = _reranked(before["salience"], after["salience"])
    for old, place, is_reranked in zip(recorded.results, map(int, partner_of), reranked, strict=True):
        subject = f"{noun} {old[key]}"
        if place == NONE:
            yield Difference(file, subject, "is in the snapshot, but has no result now", _headline(old, {}))
        elif changes := _changes(old, now.results[place], exact, is_reranked):
            yield Difference(file, subject, "changed", changes)
    for place in map(int, unpaired(partner_of, now.results)):
        new = now.results[place]
        yield Difference(file, f"{noun} {new[key]}", "is not in the snapshot", _headline({}, new))
    if now.family == "admission":
        yield from _reordered(file, partner_of[paired][before["admitted"] & after["admitted"]], now.results)


def _traits(results: Sequence[Result]) -> NDArray[np.void]:
    """What is judged across results. A salience that is none is NaN."""
    traits = (
        (
            salience if _is_salience(salience := each.get("salience")) else np.nan,
            each.get("outcome") == "admitted",
        )
        for each in results
    )
    return np.fromiter(traits, [("salience", float), ("admitted", bool)], len(results))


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


def _reranked(before: NDArray[np.float64], after: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each pair, whether its place by salience has moved. The formula itself is open."""
    moved = ~np.isnan(before + after)
    moved[moved] = (_ranks(before[moved]) != _ranks(after[moved])).any(axis=0)
    return moved


def _ranks(values: NDArray[np.float64]) -> Places:
    """For each value, how many are below it, and how many are not above it."""
    ordered = np.sort(values)
    return np.stack([ordered.searchsorted(values, "left"), ordered.searchsorted(values, "right")])


def _reordered(file: str, expected: Places, now: Sequence[Result]) -> Iterator[Difference]:
    """The first place at which rows that are admitted in both come in another order."""
    actual = np.sort(expected)
    for at in np.flatnonzero(expected != actual)[:1]:
        change = Change(f"record {at + 1}", now[int(expected[at])]["id"], now[int(actual[at])]["id"])
        yield Difference(file, "the order of admitted rows", "changed", (change,))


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
