"""Matching the fields and namespace parts of one side to the kinds of owner that the other side names."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from memconform.parity.guesses import HOLDERS, KINDS, are_other_kinds
from memconform.parity.learning.sampled import SampledSide
from memconform.parity.levels import NamespacePart, Owners, default_kind, part_name
from memconform.parity.values import Fields, id_of
from memconform.stores.source import Scope


class OwnerMatcher:
    def __init__(
        self,
        side: SampledSide,
        own: Mapping[str, str],
        named: Sequence[Scope],
        pairs: Sequence[tuple[Scope, Fields]],
        namesakes: Mapping[str, str],
    ) -> None:
        """`own` is this side's own idea of its levels; `named` and `pairs` hold the other side's scopes.

        `namesakes` are its fields that have the name of a level's field there, each with that kind.
        """
        self._side, self._own, self._namesakes = side, own, namesakes
        self._pairs = [(dict(scope), fields) for scope, fields in pairs]
        depths: dict[str, int] = {}
        self._ids: dict[str, set[str]] = {}
        for scope in named:
            for depth, (kind, id) in enumerate(scope):
                depths[kind] = max(depth, depths.get(kind, 0))
                self._ids.setdefault(kind, set()).add(id)
        self._kinds = sorted(depths, key=depths.__getitem__)
        holders = [kind for kind in self._kinds if kind in HOLDERS or kind not in KINDS]
        self._main_kind = "user" if "user" in self._kinds else next(iter(holders or self._kinds), None)
        self._has_holder = bool(holders)
        self._telling_users_apart = _telling_apart(named, self._main_kind)
        self._parts: list[str] = []
        namespace = side.layout.namespace
        while namespace and any(part_name(namespace, len(self._parts)) in row for row in side.sample):
            self._parts.append(part_name(namespace, len(self._parts)))
        self._places = [level.partition("=")[2] for level in side.layout.levels or ()]
        self._of_field: dict[str, str] = {}
        self._of_part: dict[str, list[str]] = {part: [] for part in self._parts}

    def levels(self) -> list[str]:
        self._of_field = {name: kind for name, kind in self._own.items() if kind in self._kinds}
        if not self._side.layout.namespace and not self._places:
            self._of_field |= {
                n: kind for n, kind in self._namesakes.items() if kind not in self._of_field.values()
            }
        self._match_parts()
        self._match_fields(self._own)
        if foreign := self._side.foreign_names:  # a table that only looks like a store's rows
            kinds_in_place = Owners(self._side.layout, self._side.layout.levels or ()).fields
            self._match_fields(
                foreign, [kind for name, kind in kinds_in_place.items() if name not in self._side.names]
            )
        if not self._has_holder and any(len(self._values(part)) > 1 for part in self._parts):
            self._match_fields(self._side.names)  # that part may be the user, whom no name has shown yet
        self._align()
        if self._side.layout.can_filter and self._has_its_owner():
            self._match_fields(self._side.names)
        taken = set(self._of_field.values())
        fields = {name: kind for name, kind in self._own.items() if kind not in taken} | self._of_field
        ordered = sorted(fields, key=lambda name: (*self._kinds, fields[name]).index(fields[name]))
        parts = (str(self._part(position)) for position in range(len(self._parts)))
        return [*parts, *(f"{name}={fields[name]}" for name in ordered)]

    def _has_its_owner(self) -> bool:
        """Without it, a search serves everybody's rows. A filter would help, but none was declared."""
        if self._side.layout.namespace is None and self._side.layout.levels is None:
            return True  # here the application can only filter
        return {self._main_kind, *self._telling_users_apart}.isdisjoint(self._unmatched())

    def _unmatched(self) -> list[str]:
        taken = {*self._of_field.values(), *(kind for kinds in self._of_part.values() for kind in kinds)}
        return [kind for kind in self._kinds if kind not in taken]

    def _match_parts(self) -> None:
        """Row by row, since a level that is absent moves the later ones up."""
        votes: Counter[tuple[str, str]] = Counter()
        for ids, fields in self._pairs:
            free = [part for part in self._parts if part in fields]
            for kind, id in ids.items():
                if part := next((part for part in free if fields[part] == id), None):
                    free.remove(part)
                    votes[part, kind] += 1
        # A kind that is elsewhere in rows of the same shape was swapped there, not laid out so.
        for part, kind in sorted(votes, key=lambda vote: self._kinds.index(vote[1])):
            shapes = Counter(
                (tuple(ids), fields.get(part) == ids[kind]) for ids, fields in self._pairs if kind in ids
            )
            if any(agrees and count > shapes[shape, False] for (shape, agrees), count in shapes.items()):
                self._of_part[part].append(kind)

    def _match_fields(self, names: Collection[str], placeless: Collection[str] = ()) -> None:
        for kind in self._unmatched():
            having = sum(kind in ids for ids, _ in self._pairs)
            if kind in self._places and kind not in placeless:  # no copy stands in for a store's own place
                continue
            scores = Counter(
                name
                for ids, fields in self._pairs
                for name in (fields if kind in ids else ())
                if name in names and name not in self._of_field and id_of(fields[name]) == ids[kind]
            )
            best = max(scores, key=lambda name: (scores[name], kind in name.casefold()), default=None)
            if best and 2 * scores[best] > having:
                self._of_field[best] = kind

    def _align(self) -> None:
        """Kinds whose ids all changed go to the levels that are left, so that the change can be named."""
        for kind in [kind for kind in self._unmatched() if kind not in self._places]:
            free = [name for name in self._own if name not in self._of_field]
            free += [part for part in self._parts if not self._of_part[part] and not self._is_a_field(part)]
            may_be_constant = kind == self._kinds[0] or len(self._ids[kind]) == 1
            fitting = [
                name
                for name in sorted(free, key=lambda name: len(self._values(name)) == 1)
                if not self._values(name).keys() <= set(self._side.layout.labels)
                and (may_be_constant or len(self._values(name)) > 1)
                and self._is_there_with(kind, name)
                and not are_other_kinds(kind, self._own.get(name))
            ]
            if fitting and fitting[0] in self._own:
                self._of_field[fitting[0]] = kind
            elif fitting:
                self._of_part[fitting[0]].append(kind)

    def _is_there_with(self, kind: str, name: str) -> bool:
        together = sum((kind in ids) == (id_of(fields.get(name)) is not None) for ids, fields in self._pairs)
        return 10 * together >= 9 * len(self._pairs)

    def _values(self, name: str) -> Counter[str]:
        return Counter(filter(None, (id_of(fields.get(name)) for fields in self._side.sample)))

    def _is_a_field(self, part: str) -> bool:
        """Whether it repeats a field of its own row, as a topic would, and is not the same in all."""
        rows = [fields for fields in self._side.sample if part in fields]
        repeats = Counter(name for row in rows for name in row if name != part and row[name] == row[part])
        return len(self._values(part)) > 1 and any(
            count == len(rows) and name != self._side.layout.id for name, count in repeats.items()
        )

    def _part(self, position: int) -> NamespacePart:
        name = self._parts[position]
        if kinds := self._of_part[name]:
            return NamespacePart(tuple(kinds), self._placeholder(name, kinds))
        values = self._values(name)
        if words := self._labels_of_next(position):
            return NamespacePart(words=words)
        # Rows under another word than the usual one are reported. Those after the last level are still found.
        is_leading = any(self._of_part[later] for later in self._parts[position + 1 :])
        for word, count in values.most_common(1):
            # A word that only some rows have after their last level is a place of its own.
            is_in_all = count == len(self._side.sample) or any(
                len(kinds) > 1 for kinds in self._of_part.values()
            )
            is_usual = 2 * count > values.total() if self._side.word == "after" else count == values.total()
            if is_usual if is_leading else count == values.total() and is_in_all:
                return NamespacePart(words=(word,))
        is_new_kind = default_kind(position) not in self._kinds
        return NamespacePart((default_kind(position) if is_new_kind else f"level{position + 1}b",))

    def _placeholder(self, name: str, kinds: list[str]) -> tuple[str, ...]:
        """The word that all rows without this level have in its place."""
        words = {
            fields[name] for ids, fields in self._pairs if name in fields and ids.keys().isdisjoint(kinds)
        }
        # Where other such rows simply lack the part, the word is somebody's id.
        shapes = [
            {
                tuple(ids)
                for ids, fields in self._pairs
                if (name in fields) == has_it and ids.keys().isdisjoint(kinds)
            }
            for has_it in (True, False)
        ]
        is_an_id = any(not words.isdisjoint(ids) for ids in self._ids.values()) or shapes[0] & shapes[1]
        return () if len(words) != 1 or is_an_id else (words.pop() or "",)

    def _labels_of_next(self, position: int) -> tuple[str, ...]:
        """As in ("agents", "coach") and ("runs", "r1"): one word for each kind that may follow."""
        if position + 1 == len(self._parts) or len(kinds := self._of_part[self._parts[position + 1]]) < 2:
            return ()
        name, following = self._parts[position : position + 2]
        labels = {
            (kind, fields[name])
            for ids, fields in self._pairs
            for kind in kinds
            if kind in ids and ids[kind] == fields.get(following)
        }
        return tuple(sorted({word for _, word in labels})) if len(labels) == len(kinds) else ()


def _telling_apart(scopes: Sequence[Scope], main: str | None) -> set[str]:
    """The kinds above `main` in which two of its namesakes differ, as when two tenants each have an Ann."""
    above: dict[tuple[str, str], set[str]] = {}
    for scope in scopes:
        for depth, (kind, id) in enumerate(scope):
            for upper_kind, upper_id in scope[:depth] if kind == main else ():
                above.setdefault((id, upper_kind), set()).add(upper_id)
    return {kind for (_, kind), ids in above.items() if len(ids) > 1}
