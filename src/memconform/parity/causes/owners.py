"""What happened to owners: why rows moved, and why rows are gone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache

from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.guesses import is_round
from memconform.parity.scopes import kinds_of, quoted
from memconform.stores.source import Level, Scope


class OwnerChanges:
    def __init__(
        self,
        moved: Iterable[tuple[Scope, Scope]],
        stayed: Iterable[Scope],
        rows_with: Callable[[str], int],
        new_kinds: Collection[str],
    ) -> None:
        """`rows_with` counts the rows that had a level of this kind, and have a partner."""
        self._rows_with, self._new_kinds = cache(rows_with), new_kinds
        self._stayed: set[Level] = set().union(*stayed)
        self._went: defaultdict[Level, set[str | None]] = defaultdict(set)  # the ids that its rows have now
        for old, new in moved:
            ids = {level[0]: level[-1] for level in new}
            for level in old:
                self._went[level].add(ids.get(level[0]))
        for level in self._stayed.intersection(self._went):
            self._went[level].add(level[-1])
        self._arrivals = Counter((level[0], self._new_id(level)) for level in self._went)

    def cause(self, old: Scope, new: Scope) -> Cause:
        dropped = [kind for kind in kinds_of(old) if kind not in self._new_kinds]
        # One row that left its level has moved; it does not show that the layout lacks the level.
        if dropped and (not new or self._rows_with(dropped[0]) > 1):
            return Cause("level-dropped", f"the level `{dropped[0]}` is dropped")
        ids = {level[0]: level[-1] for level in new}
        for level in old:
            kind, id = level[0], level[-1]
            if ids.get(kind, id) != id and ids[kind] == self._new_id(level):
                return self._of_whole_owner(kind, id, ids[kind])
        if set(new) < set(old):
            return Cause("moved", "it moved up, to a wider scope")
        return Cause(
            "moved",
            "it moved down, to a narrower scope" if set(old) < set(new) else "it moved to another owner",
        )

    def _new_id(self, level: Level) -> str | None:
        """The one id that all of this owner's rows now have."""
        went = self._went.get(level, ())
        return next(iter(went)) if len(went) == 1 else None

    def _of_whole_owner(self, kind: str, old: str, new: str) -> Cause:
        how = {old.lower(): "lower-cased", old.upper(): "upper-cased", old.strip(): "trimmed"}.get(new)
        was, now = f"{kind} `{quoted(old)}`", f"`{quoted(new)}`"
        if (
            self._arrivals[kind, new] > 1
            or (kind, new) in self._stayed
            or new in self._went.get((kind, new), ())
        ):
            return Cause("owners-merged", f"{was} is {f'{how} and ' if how else ''}merged into {now}")
        if (kind, new) in self._went:
            is_mutual = self._new_id((kind, new)) == old
            return Cause(
                "owners-swapped",
                f"{was} is swapped with {now}" if is_mutual else f"{was} is swapped for {now}",
            )
        return Cause("owner-renamed", f"{was} is {how or 'renamed'} to {now}")


class Absences:
    """`had` counts each scope's rows before, and `lost` those of them that have no partner."""

    def __init__(
        self, had: Mapping[Scope, int], lost: Mapping[Scope, int], end_scopes: bool, end_store: bool
    ) -> None:
        """The flags say whether the lost rows came last in their scopes, and in the whole store."""
        self._had, self._lost = by_root(had), by_root(lost)
        self._end_scopes, self._end_store = end_scopes, end_store
        self._common = self._common_cause(had, lost)

    def cause(self, scope: Scope) -> Cause:
        if self._common:
            return self._common
        if len(self._had) > 1 and 1 < self._had[scope[:1]] == self._lost[scope[:1]]:
            return Cause("absent", "it is gone, with all rows of its owner")
        return Cause("absent", "it is gone")

    def _common_cause(self, had: Mapping[Scope, int], lost: Mapping[Scope, int]) -> Cause | None:
        if not (arrived := self._had.total() - self._lost.total()):
            return Cause("absent", "no row arrived") if self._had.total() > 1 else None
        for each, (all_rows, short) in enumerate(((self._had, self._lost), (had, lost))):
            cap, *others = {all_rows[scope] - rows for scope, rows in short.items()}
            is_cap = not others and (
                (len(short) > 2 and cap > 1) or (self._end_scopes and (len(short) > 2 or is_round(cap)))
            )
            if is_cap and all(rows <= cap or scope in short for scope, rows in all_rows.items()):
                first = next(iter(short))
                kind = first[0][0] if first and not each else "owner"
                return Cause("page-cap", f"only the first {cap:,} of each {kind} arrived")
        if is_round(arrived) and self._end_store and self._lost.total() > 1:
            return Cause("page-cap", f"only the first {counted(arrived, 'row')} arrived")
        return None


def revived(hidden: str | None) -> Cause:
    phrase = f"it was {hidden}, and is served again" if hidden else "the old store served it to nobody"
    return Cause("revived", phrase)


def by_root(rows: Mapping[Scope, int]) -> Counter[Scope]:
    counts: defaultdict[Scope, int] = defaultdict(int)
    for scope, count in rows.items():
        counts[scope[:1]] += count
    return Counter(counts)
