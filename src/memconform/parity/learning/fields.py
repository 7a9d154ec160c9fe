"""Learning what became of each field that is no id, text or owner."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from memconform.parity.learning.marks import mark_named
from memconform.parity.learning.sampled import Pairs, leaf, listed, require_field
from memconform.parity.levels import Part, part_name
from memconform.parity.mapping import FieldPair, SideMapping
from memconform.parity.side import Side
from memconform.parity.values import Instant, Spelling, instant_of

# What the contract takes where a row says nothing.
_DEFAULTS: dict[str, Any] = {"layer": "semantic", "origin": "", "importance": 5}
_MOST_MATCHED_BY_VALUE = 200  # fields on a side; the work is their square


def learned_fields(
    sides: tuple[Side, Side],
    mappings: tuple[SideMapping, SideMapping],
    pairs: Pairs,
    pinned: Mapping[str, str],
    seal: Callable[[str], str],
) -> tuple[tuple[FieldPair, ...], tuple[tuple[str, str], ...]]:
    """The fields to compare; and what is not compared, with the reason."""
    learning = _Learning(sides, mappings, pairs, seal)
    for old, new in pinned.items():
        require_field(old, learning.old_names, "before")
        if "[" not in new:
            require_field(new, sides[1].names, "after")
        learning.pair(old, new)
    learning.match()
    return learning.outcome()


class _Learning:
    def __init__(
        self,
        sides: tuple[Side, Side],
        mappings: tuple[SideMapping, SideMapping],
        pairs: Pairs,
        seal: Callable[[str], str],
    ) -> None:
        self._before, self._after = sides[0].layout, sides[1].layout
        self._pairs = pairs
        # A store may have thousands of fields, each in a few rows.
        self._having: tuple[defaultdict[str | None, Pairs], ...] = defaultdict(list), defaultdict(list)
        for pair in pairs:
            for having, fields in zip(self._having, pair, strict=True):
                for name in fields:
                    if fields[name] is not None:
                        having[name].append(pair)
        self._spelling = Spelling(seal, self._before.is_untyped or self._after.is_untyped)
        self.old_names, self._new_names = map(_free_names, sides, mappings)
        # A field that only repeated the id, the text or the owner may now be there just once, as that.
        new = mappings[1]
        parts = (
            part_name(self._after.namespace or "", at)
            for at, part in enumerate(new.owners.parts)
            if part.kinds
        )
        self._roles = [
            name
            for name in dict.fromkeys((new.own_id, new.shared_id, new.text, *new.owners.fields, *parts))
            if name
        ]
        self._new_names += self._roles
        self._became: dict[str, str] = {}
        self._taken: set[str] = set()

    def pair(self, old: str, new: str) -> None:
        self._became[old] = new
        self._taken.add(new)

    def match(self) -> None:
        before, after = self._before, self._after
        is_enforced = any(fields.get(after.expiry or "") is not None for _, fields in self._pairs)
        if before.expiry in self._waiting() and after.expiry in self._new_names and is_enforced:
            self.pair(before.expiry or "", after.expiry or "")
        # A field of the same name is the same field, whatever it holds now. But a time that the store set
        # itself is the last resort, since the old time may have been carried in another field.
        own = {*after.stamps, *after.bookkeeping, *self._roles}
        self._match_names(lambda old, new: new not in own or self._agreement(old, new) > 0.5)
        self._match_values()
        self._match_leftovers()
        self._match_names(lambda old, new: new in after.stamps)

    def _waiting(self) -> list[str]:
        return [
            name for name in self.old_names if name not in self._became and not self._is_bookkeeping(name)
        ]

    def _is_bookkeeping(self, name: str) -> bool:
        return any(name == own or name.startswith(f"{own}.") for own in self._before.bookkeeping)

    def _match_names(self, is_allowed: Callable[[str, str], bool]) -> None:
        by_leaf: dict[str, list[str]] = {}
        for new in self._new_names:
            by_leaf.setdefault(leaf(new), []).append(new)
        is_same_kind = self._before.name == self._after.name
        scored = []
        for old in self._waiting():
            namesakes = by_leaf.get(leaf(old), [])
            if len(namesakes) > _MOST_MATCHED_BY_VALUE:
                namesakes = [new for new in namesakes if _common_tail(old, new) > 1]
            for new in namesakes:
                if is_allowed(old, new):
                    is_unmoved = is_same_kind and old == new and new not in self._after.stamps
                    scored.append(((is_unmoved, self._agreement(old, new), _common_tail(old, new)), old, new))
        self._take_best(scored)

    def _match_values(self) -> None:
        free = [name for name in self._new_names if name not in self._taken][:_MOST_MATCHED_BY_VALUE]
        scored = []
        for old in self._waiting()[:_MOST_MATCHED_BY_VALUE]:
            for new in free:
                is_flattened = _ends_with_word(new, old)
                if (is_flattened or self._is_telling(old)) and (
                    agreement := self._agreement(old, new)
                ) > 0.75:
                    scored.append(((agreement, is_flattened, new not in self._after.stamps), old, new))
        self._take_best(scored)

    def _take_best(self, scored: list[tuple[Any, str, str]]) -> None:
        for _, old, new in sorted(scored, key=lambda item: item[0], reverse=True):
            if old not in self._became and new not in self._taken:
                self.pair(old, new)

    def _match_leftovers(self) -> None:
        """Fields that were renamed and damaged too. Either way they fail; paired, the cause can be named."""
        own = {*self._after.stamps, *self._after.bookkeeping, *self._roles, self._after.expiry}
        free = [name for name in self._new_names if name not in self._taken and name not in own]
        for old in self._waiting()[:_MOST_MATCHED_BY_VALUE]:
            alike = [new for new in free if new not in self._taken and _ends_with_word(new, old)]
            if len(alike) == 1:
                self.pair(old, alike[0])
        olds = [old for old in self._waiting() if old not in self._before.stamps and self._is_time(0, old)]
        news = [new for new in free if new not in self._taken and self._is_time(1, new)]
        if len(olds) == len(news) == 1 and leaf(olds[0]) not in map(leaf, self._after.stamps):
            self.pair(olds[0], news[0])

    def _is_time(self, side: int, name: str) -> bool:
        value = next((pair[side][name] for pair in self._having[side][name]), None)
        return isinstance(Spelling(is_time=True).meaning(value), Instant)

    def _is_telling(self, old: str) -> bool:
        """A field that is always `true` or `1` would agree by chance with a new one, such as `migrated`."""
        values = [fields[old] for fields, _ in self._having[0][old]]
        return any(
            value != values[0] or (type(value) is not bool and len(str(value)) > 3) for value in values
        )

    def _agreement(self, old: str, new: str) -> float:
        """Each value counts once, so that a field that is nearly always `false` agrees with no other."""
        meaning = self._field_pair(old, new).meaning
        both = [(meaning(one[old]), meaning(other.get(new))) for one, other in self._having[0][old]]
        by_value: dict[object, list[bool]] = {}
        for one, other in both:
            if one is not None:
                by_value.setdefault(one, []).append(one == other)
        return sum(sum(hits) / len(hits) for hits in by_value.values()) / len(by_value) if by_value else 0

    def _field_pair(self, old: str | None, new: str | None) -> FieldPair:
        values = [
            pair[side][name or ""]
            for side, name in enumerate((old, new))
            for pair in self._having[side][name]
        ]
        spelling = replace(self._spelling, is_time=any(map(instant_of, values)))
        is_expiry = bool((old and old == self._before.expiry) or (new and new == self._after.expiry))
        default = _DEFAULTS.get(old or "") if self._before.scope else None
        has_one_typed_side = self._before.is_untyped != self._after.is_untyped
        if has_one_typed_side and old and not spelling.is_time and set(map(type, values)) == {str}:
            # That side shows that the field is text, so "1.10" is not 1.1.
            spelling, default = replace(spelling, is_untyped=False), default or ""
        both = ((one[old or ""], other.get(new or "")) for one, other in self._having[0][old])
        is_respelled = spelling.is_time and any(
            a != b and spelling.meaning(a) == spelling.meaning(b) for a, b in both
        )
        return FieldPair(old, new, spelling, is_expiry, default, is_respelled=is_respelled)

    def outcome(self) -> tuple[tuple[FieldPair, ...], tuple[tuple[str, str], ...]]:
        fields, left_out = [], dict[str, list[str]]()
        for old in self.old_names:
            if reason := self._reason_to_leave_out(old):
                left_out.setdefault(reason, []).append(old)
            else:
                fields.append(self._field_pair(old, self._became.get(old)))
        own = {*self._after.stamps, *self._after.bookkeeping, *self._roles}
        for new in self._new_names:
            if new == self._after.expiry and new not in self._taken:
                fields.append(self._field_pair(None, new))  # a row that now expires will be lost
            elif new not in self._taken and new not in own and "[" not in new:
                if hides := mark_named(new, self.old_names):
                    fields.append(replace(self._field_pair(None, new), hides=hides))
                left_out.setdefault("only the rows after have it", []).append(new)
        return tuple(fields), (
            *((listed(names), why) for why, names in left_out.items()),
            *self._unenforced(),
        )

    def _reason_to_leave_out(self, old: str) -> str | None:
        before, after, new = self._before, self._after, self._became.get(old)
        if new is None and self._is_bookkeeping(old):
            return "the store's own bookkeeping"
        if (
            new is None
            and after.holds_only is not None
            and old != before.expiry
            and not self._holds_its_like(old)
        ):
            return "the contract's record cannot hold it"
        if new is None and old not in before.stamps:
            return None
        if new is not None and (new not in after.stamps or self._agreement(old, new) > 0):
            return None
        if leaf(old) == "updatedat" and before.name != after.name:
            return "each store sets it when it writes"
        has_twin = old in before.stamps and any(
            name != old and leaf(name) == leaf(old) for name in self._became
        )
        return "the store sets it, and the rows carry such a time of their own" if has_twin else None

    def _holds_its_like(self, old: str) -> bool:
        """A record that has metadata can hold any."""
        return old.startswith("metadata.") and any(new.startswith("metadata.") for new in self._new_names)

    def _unenforced(self) -> Iterator[tuple[str, str]]:
        new = self._became.get(self._before.expiry or "")
        if new and new != self._after.expiry:
            yield (
                "whether rows will expire",
                f"to the store after, {new} is plain data; the application must act on it",
            )


def _free_names(side: Side, mapping: SideMapping) -> list[str]:
    layout, owners = side.layout, mapping.owners
    taken = {mapping.text, mapping.shared_id, mapping.own_id, layout.namespace, layout.scope, *owners.fields}
    names = [name for name in side.names if name not in taken]
    if layout.namespace and Part() in owners.parts:
        namespaces = [fields.get(layout.namespace) or [] for fields in side.sample]
        for at, part in enumerate(owners.parts):
            if part == Part() and len({str(parts[at : at + 1]) for parts in namespaces}) > 1:
                names.append(part_name(layout.namespace, at))
    return names


def _ends_with_word(new: str, old: str) -> bool:
    """As `meta_topic` does for `meta.topic`."""
    return new.casefold().endswith(f"_{old.rpartition('.')[2].casefold()}")


def _common_tail(old: str, new: str) -> int:
    pairs = zip(reversed(old.split(".")), reversed(new.split(".")), strict=False)
    return next((at for at, (one, other) in enumerate([*pairs, (0, 1)]) if one != other), 0)
