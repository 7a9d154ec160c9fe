"""Learning what became of each field that is no id, text or owner."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

from memconform.parity.guesses import RENAMED_SHARE, leaf, normalize_name
from memconform.parity.learning.accounting import FieldAccount
from memconform.parity.learning.links import StructureLearner
from memconform.parity.learning.sampled import Pairs, SampledSide, is_one_library, require_field
from memconform.parity.levels import NamespacePart, part_name
from memconform.parity.mapping import FieldPair, SideMapping, have_typed_filters
from memconform.parity.values import Instant, ValueComparer, id_of, instant_of, typed_cell, unit_of
from memconform.stores.source import Layout

# What the contract takes where a row says nothing.
_DEFAULTS: dict[str, Any] = {"layer": "semantic", "origin": "", "importance": 5}
_MOST_NAMESAKES = 200  # the work is their square


def learn_fields(
    sides: tuple[SampledSide, SampledSide],
    mappings: tuple[SideMapping, SideMapping],
    pairs: Pairs,
    pinned: Mapping[str, str],
    hasher: Callable[[str], str],
) -> tuple[tuple[FieldPair, ...], tuple[tuple[str, str], ...]]:
    """The fields to compare; and what is not compared, with the reason. Questions go to the sides."""
    matching = _FieldMatcher(sides, mappings, pairs, hasher)
    for old, new in pinned.items():
        if sides[0].rows.is_part and old not in sides[0].rows.names:  # only other rows have it
            continue
        if not (sides[0].settings.ignores(old) or sides[1].settings.ignores(new)):
            require_field(old, matching.olds, "before")
            if not sides[1].rows.is_part:
                require_field(new, {*sides[1].rows.names, *sides[1].values}, "after")
            matching.pair(old, new)
    matching.match()
    learner = StructureLearner(sides, mappings, pairs, hasher, matching.became, matching.pair)
    structure = learner.learned(matching.olds, matching.free_news())
    account = FieldAccount(
        sides,
        mappings,
        matching.became,
        pinned,
        matching.field_pair,
        matching.agreement,
        matching.is_retyped,
        structure,
    )
    return account.settle(matching.olds, matching.free_news(), matching.by_values)


class _FieldMatcher:
    def __init__(
        self,
        sides: tuple[SampledSide, SampledSide],
        mappings: tuple[SideMapping, SideMapping],
        pairs: Pairs,
        hasher: Callable[[str], str],
    ) -> None:
        self._sides, self._pairs, self._hasher = sides, pairs, hasher
        self._before, self._after = sides[0].layout, sides[1].layout
        self._is_typed = is_one_library(*sides) and have_typed_filters(self._before, self._after)
        # A store may have thousands of fields, each in a few rows.
        self._having: tuple[defaultdict[str | None, Pairs], ...] = defaultdict(list), defaultdict(list)
        for pair in pairs:
            for having, fields in zip(self._having, pair, strict=True):
                for name in fields:
                    if fields[name] is not None:
                        having[name].append(pair)
        self.olds, self._news = map(_free_names, sides, mappings)
        # A field that only repeated the id, the text or the owner may now be there just once, as that.
        new, namespace = mappings[1], self._after.namespace or ""
        # The only user's id looks like a label.
        parts = [
            part_name(namespace, at)
            for at, part in enumerate(new.owners.parts)
            if part.kinds or not set(part.words) <= set(self._after.labels)
        ]
        self._roles = [*filter(None, (new.own_id, new.shared_id, new.text)), *new.owners.fields, *parts]
        self._learned_roles = {new.text, *new.owners.fields} - {self._after.text}
        self.became: dict[str, str] = {}
        self.by_values: set[str] = set()  # of those, the fields that only their values show to be renamed
        self._taken: set[str] = set()
        self.field_pair, self.agreement = cache(self._field_pair), cache(self._agreement)

    def pair(self, old: str, new: str) -> None:
        self.became[old] = new
        self._taken.add(new)

    def free_news(self) -> list[str]:
        return [name for name in self._news if name not in self._taken]

    def match(self) -> None:
        before, after = self._before, self._after
        if is_one_library(*self._sides):
            self._take_best((0, old, old) for old in self._waiting() if old in self._sides[1].names)
            return
        if before.expiry in self._waiting() and after.expiry in self._news:
            self.pair(before.expiry or "", after.expiry or "")
        # A field of the same name is the same field, whatever it holds now. But the user cannot write a time
        # that the store sets itself, so there the old time may be in another field.
        own = {*after.stamps, *self._roles}
        self._match_names(lambda old, new: new not in own or self.agreement(old, new) > 0.5)
        self._match_names(lambda old, new: new in self._learned_roles and old not in _marks(before))
        by_names = self.became.keys() - self._in_other_objects()
        self._match_values()
        self.by_values = self.became.keys() - by_names
        self._match_leftovers()
        self._match_names(lambda old, new: new in after.stamps)

    def _in_other_objects(self) -> set[str]:
        """`read.public` is not `write.public` by name, unless more fields show the object renamed."""
        moves = {
            old: (self._sides[0].parent_of(old), self._sides[1].parent_of(new))
            for old, new in self.became.items()
        }
        counts = Counter(moves.values())
        return {
            old
            for old, move in moves.items()
            if all(move) and leaf(move[0]) != leaf(move[1]) and counts[move] == 1
        }

    def _waiting(self) -> list[str]:
        return [
            name for name in self.olds if name not in self.became and not self._before.is_bookkeeping(name)
        ]

    def _match_names(self, is_allowed: Callable[[str, str], bool]) -> None:
        by_name: defaultdict[str, list[str]] = defaultdict(list)
        for new in (*self._news, *self._roles):
            for name in _short_names(new):
                by_name[name].append(new)
        self._take_best(
            ((_sameness(old, new), -new.count("."), self.agreement(old, new), -old.count(".")), old, new)
            for old in self._waiting()
            for name in _short_names(old)
            if len(by_name[name]) <= _MOST_NAMESAKES or name != leaf(old)
            for new in by_name[name]
            if is_allowed(old, new) and not self._after.is_bookkeeping(new)
        )

    def _match_values(self) -> None:
        """Also where only some values arrived: paired, the cause of the others can be named."""
        waiting, free, shared = (
            set(self._waiting()) - _marks(self._before),
            {*self.free_news(), *self._roles} - _marks(self._after),
            set[tuple[str, str]](),
        )
        meaning = ValueComparer(
            self._hasher, (self._before.is_untyped, self._after.is_untyped), is_time=True
        ).meaning
        for one, other in self._pairs if waiting else ():
            holding = defaultdict(list)
            for new in free.intersection(other):
                holding[meaning(other[new])].append(new)
            filled = (old for old in waiting.intersection(one) if one[old] is not None)
            shared.update((old, new) for old in filled for new in holding[meaning(one[old])])
        # An id that became text, or a snapshot's digest of a number, has another meaning than its partner.
        unmatched = sorted(waiting - {old for old, _ in shared})
        if len(unmatched) * len(free) <= _MOST_NAMESAKES:
            shared.update(product(unmatched, free))
        stamps = self._before.stamps, self._after.stamps
        self._take_best(
            (
                (
                    share,
                    _ends_with_word(new, old),
                    old not in stamps[0],
                    new not in stamps[1],
                    -self._gap(old, new),
                ),
                old,
                new,
            )
            for old, new in sorted(shared)
            if (share := self.agreement(old, new))
            > (RENAMED_SHARE if new in (*self._roles, *stamps[1]) else 0.3)
        )

    def _gap(self, old: str, new: str) -> int:
        """A rare flag agrees with a common one too, in the few rows that have it."""
        return abs(len(self._having[0][old]) - len(self._having[1][new]))

    def _take_best(self, scored: Iterable[tuple[Any, str, str]]) -> None:
        for _, old, new in sorted(scored, key=lambda item: item[0], reverse=True):
            if old not in self.became and (new not in self._taken or new in self._roles):
                self.pair(old, new)

    def _match_leftovers(self) -> None:
        """Fields that were renamed and damaged too. Either way they fail; paired, the cause can be named."""
        free = [name for name in self.free_news() if name not in (*self._after.stamps, self._after.expiry)]
        waiting = [old for old in self._waiting() if self._having[0][old] and old not in self._before.stamps]
        for old in waiting[:_MOST_NAMESAKES]:
            alike = [new for new in free if new not in self._taken and _ends_with_word(new, old)]
            if len(alike) == 1:
                self.pair(old, alike[0])
        olds = [old for old in waiting if old not in self.became and self._is_time(0, old)]
        news = [new for new in free if new not in self._taken and self._is_time(1, new)]
        if len(olds) == len(news) == 1 and leaf(olds[0]) not in map(leaf, self._after.stamps):
            self.pair(olds[0], news[0])

    def _is_time(self, side: int, name: str) -> bool:
        value = next((pair[side][name] for pair in self._having[side][name]), None)
        return isinstance(ValueComparer(is_time=True).meaning(value), Instant)

    def _agreement(self, old: str, new: str) -> float:
        """Each value counts once, so that a field that is nearly always `false` agrees with no other."""
        pair, by_value = self.field_pair(old, new), defaultdict[str, list[bool]](list)
        for one, other in self._having[0][old]:
            by_value[repr(one[old])].append(pair.agrees(one[old], other.get(new)))
        return sum(sum(hits) / len(hits) for hits in by_value.values()) / len(by_value) if by_value else 0

    def is_retyped(self, old: str, new: str) -> bool:
        """Whether most values are the same apart from their type, as `7` and `"7"` are."""
        pairs = self._having[0][old]
        same = sum(
            self._hasher(id_of(one[old]) or "") == self._hasher(id_of(other.get(new)) or "")
            for one, other in pairs
        )
        return 2 * same > len(pairs)

    def _field_pair(self, old: str | None, new: str | None) -> FieldPair:
        names = list(zip(self._sides, (old or "", new or ""), strict=True))
        # Some stores take only text as an id.
        untyped = tuple(side.rows.is_untyped(name) or name == side.layout.id for side, name in names)
        values = [side.values.get(name, []) for side, name in names]
        is_time = any(instant_of(value) for its in values for value in its)
        # A store's own times are spelled as its dump likes.
        is_typed = self._is_typed and old not in (*self._before.stamps, self._before.expiry)
        units = (
            _unit(its, typed) if is_time and not is_typed else 0
            for its, typed in zip(values, untyped, strict=True)
        )
        has_booleans = self._before.has_booleans and self._after.has_booleans
        comparer = ValueComparer(self._hasher, untyped, is_time, tuple(units), has_booleans, is_typed)
        expiries = bool(old and old == self._before.expiry), bool(new and new == self._after.expiry)
        default = _DEFAULTS.get(old or "") if self._before.scope else None
        if not (old and new):
            default = dict((self._before if old else self._after).defaults).get(old or new or "", default)
        pair = FieldPair(old, new, comparer, any(expiries), default)
        both = ((one[old or ""], other.get(new or "")) for one, other in self._having[0][old])
        is_respelled = is_time and any(a != b and comparer.same(a, b) for a, b in both)
        return replace(pair, is_respelled=is_respelled, has_slack=self._has_slack(*expiries))

    def _has_slack(self, was_expiry: bool, is_expiry: bool) -> bool:
        """mem0 takes a date, and LangGraph takes minutes to live. Only mem0 to mem0 can be exact."""
        return is_expiry and not (
            was_expiry and self._before.name == self._after.name and not self._after.namespace
        )


def _marks(layout: Layout) -> set[str]:
    """The fields that only show where a message had its text. Their `true` agrees with any flag."""
    return {name for name, value in layout.defaults if value is True}


def _unit(values: list[Any], is_untyped: bool) -> int:
    """A column has one unit of time, or is not of numbers at all."""
    units = Counter(unit_of(typed_cell(v) if is_untyped and type(v) is str else v) for v in values)
    return units.most_common(1)[0][0] if units else 0


def _free_names(side: SampledSide, mapping: SideMapping) -> dict[str, None]:
    layout, owners = side.layout, mapping.owners
    taken = {mapping.text, mapping.shared_id, mapping.own_id, layout.namespace, layout.scope, *owners.fields}
    names = [name for name in side.names if name not in taken]
    for at, part in enumerate(owners.parts):
        name = part_name(layout.namespace or "", at)
        if part == NamespacePart() and len({fields.get(name) for fields in side.sample}) > 1:
            names += [name] * (not side.settings.ignores(name))
    return dict.fromkeys(names)


def _short_names(name: str) -> set[str]:
    """`metadata.topic` has the name of `value.topic`, and that of `metadata_topic`."""
    return {leaf(name), normalize_name("".join(name.split(".")[-2:]))}


def _ends_with_word(new: str, old: str) -> bool:
    """As `meta_topic` does for `metadata.topic`."""
    return new.casefold().endswith(f"_{old.rpartition('.')[2].casefold()}")


def _sameness(old: str, new: str) -> tuple[int, bool]:
    """How many of their last parts are alike, and whether the last is spelled the same."""
    if leaf(old) != leaf(new):
        return 2, False  # one has two parts in one word
    pairs = zip(reversed(old.split(".")), reversed(new.split(".")), strict=False)
    alike = next(
        at for at, (one, other) in enumerate([*pairs, "ab"]) if normalize_name(one) != normalize_name(other)
    )
    return alike, old.rpartition(".")[2] == new.rpartition(".")[2]
