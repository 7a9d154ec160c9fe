"""What happened to owners: why rows moved, and why rows are gone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property

from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.scopes import kinds_of, quoted
from memconform.stores.source import Level, Scope

Moves = Collection[tuple[Scope, Scope, int]]  # how many rows went from one scope to another, or stayed


class OwnerChanges:
    def __init__(self, moves: Moves, new_kinds: Collection[str]) -> None:
        self._moves, self._new_kinds = moves, new_kinds
        self._went: defaultdict[Level, set[str | None]] = defaultdict(set)  # the ids that its rows have now
        for old, new, _ in moves:
            ids = {level[0]: level[-1] for level in new}
            for level in old:
                self._went[level].add(ids.get(level[0]))
        self._arrivals = Counter((level[0], self._new_id(level)) for level in self._went)

    @cached_property
    def _rows_with(self) -> Counter[str]:
        rows_with: Counter[str] = Counter()
        for old, _, rows in self._moves:
            rows_with.update(dict.fromkeys(kinds_of(old), rows))
        return rows_with

    def cause(self, old: Scope, new: Scope) -> Cause:
        dropped = [kind for kind in kinds_of(old) if kind not in self._new_kinds]
        # One row that left its level has moved; it does not show that the layout lacks the level.
        if dropped and (not new or self._rows_with[dropped[0]] > 1):
            return Cause("level-dropped", f"the level `{dropped[0]}` is dropped")
        ids = {level[0]: level[-1] for level in new}
        for level in old:
            kind, id = level[0], level[-1]
            if ids.get(kind, id) != id and ids[kind] == self._new_id(level):
                return self._of_whole_owner(kind, id, ids[kind])
        if set(new) < set(old):
            return Cause("moved", "it moved up")
        return Cause("moved", "it moved down" if set(old) < set(new) else "it moved sideways")

    def _new_id(self, level: Level) -> str | None:
        """The one id that all of this owner's rows now have."""
        went = self._went.get(level, ())
        return next(iter(went)) if len(went) == 1 else None

    def _of_whole_owner(self, kind: str, old: str, new: str) -> Cause:
        how = {old.lower(): "lower-cased", old.upper(): "upper-cased", old.strip(): "trimmed"}.get(new)
        was, now = f"{kind} `{quoted(old)}`", f"`{quoted(new)}`"
        if self._arrivals[kind, new] > 1 or new in self._went.get((kind, new), ()):
            return Cause("owners-merged", f"{was} is {f'{how} and ' if how else ''}merged into {now}")
        if (kind, new) in self._went:
            is_mutual = self._new_id((kind, new)) == old
            return Cause(
                "owners-swapped",
                f"{was} is swapped with {now}" if is_mutual else f"{was} is swapped for {now}",
            )
        return Cause("owner-renamed", f"{was} is {how or 'renamed'} to {now}")


class Absences:
    """`had` and `kept` count each scope's rows before, and those of them that have a partner."""

    def __init__(self, had: Mapping[Scope, int], kept: Mapping[Scope, int]) -> None:
        self._had, self._kept = by_root(had), by_root(kept)
        self._common = self._common_cause(had, kept)

    def cause(self, scope: Scope) -> Cause:
        if self._common:
            return self._common
        if len(self._had) > 1 and self._had[scope[:1]] > 1 and not self._kept[scope[:1]]:
            return Cause("absent", "it is gone, with all rows of its owner")
        return Cause("absent", "it is gone")

    def _common_cause(self, had: Mapping[Scope, int], kept: Mapping[Scope, int]) -> Cause | None:
        if not (arrived := self._kept.total()):
            return Cause("absent", "no row arrived") if self._had.total() > 1 else None
        for each, (one, other) in enumerate(((self._had, self._kept), (had, kept))):
            cap = max(other.values())
            short = [scope for scope, rows in one.items() if other.get(scope, 0) < rows]
            is_cap = all(other.get(scope) == cap for scope in short) and (len(short) > 2 or _is_round(cap))
            if short and is_cap:
                kind = short[0][0][0] if short[0] and not each else "owner"
                return Cause("page-cap", f"only the first {cap:,} of each {kind} arrived")
        if _is_round(arrived) and self._had.total() - arrived > 1:
            return Cause("page-cap", f"only the first {counted(arrived, 'row')} arrived")
        return None


def revived(hidden: str | None) -> Cause:
    phrase = f"it was {hidden}, and is served again" if hidden else "the legacy store served it to nobody"
    return Cause("revived", phrase)


def by_root(rows: Mapping[Scope, int]) -> Counter[Scope]:
    counts: defaultdict[Scope, int] = defaultdict(int)
    for scope, count in rows.items():
        counts[scope[:1]] += count
    return Counter(counts)


def _is_round(count: int) -> bool:
    """A size that a page might have."""
    return (str(count).rstrip("0") in ("1", "2", "25", "5") and count >= 10) or count in (256, 512, 1024)
