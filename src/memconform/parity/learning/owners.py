"""Learning where each side has its owners. One side names the kinds, and the other is matched to it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from memconform.parity.guesses import HOLDERS, KINDS, TEXT_NAMES, kind_named, leaf
from memconform.parity.learning.owner_matching import OwnerMatcher
from memconform.parity.learning.sampled import Pairs, SampledSide, is_one_library, listed
from memconform.parity.levels import SINGLE_USER, NamespacePart, Owners, default_kind, part_name
from memconform.parity.questions import old_or_new
from memconform.parity.rollout.moves import OwnerMoves
from memconform.parity.values import Fields, id_of
from memconform.stores.source import Scope


def guessed_owners(side: SampledSide) -> Owners | None:
    """As far as this side shows them by itself."""
    return _fixed(side) or _by_names(side) or _by_position(side)


def owners_of_one(side: SampledSide) -> Owners:
    """Every field is compared, so only searches cannot do without owners."""
    if owners := guessed_owners(side):
        if side.rows.source.searches_by:
            ask_for_a_holder(side, owners)
        return owners
    return _unknown(side) if side.rows.source.searches_by else Owners(side.layout, [])


def learn_owners(
    old: SampledSide, new: SampledSide, pairs: Pairs, moves: OwnerMoves
) -> tuple[Owners, Owners]:
    fixed_old, fixed_new = _fixed(old), _fixed(new)
    if fixed_old and fixed_new:
        return fixed_old, fixed_new
    if is_one_library(old, new) and not (fixed_new or moves.table) and (named := guessed_owners(old)):
        return named, _in_the_same_places(named, new)
    sides = _Sides(old, new, pairs, moves)
    if not (fixed_old or fixed_new) and (named := _as_declared_by(new, old)):
        return sides.named_before(named, is_by_position=False)
    for way in (_fixed, _by_names, _by_position):
        if named := way(old):
            return sides.named_before(named, is_by_position=way is _by_position)
        if named := way(new):
            return sides.named_after(named, is_by_position=way is _by_position)
    # Every field is compared, so no change of owner can pass. Only declared levels and searches need more.
    if old.layout.levels or new.layout.levels or new.rows.source.searches_by:
        new.unsettled.add("levels")  # they are matched once those before are known
        return _unknown(old), Owners(new.layout, [SINGLE_USER])
    return Owners(old.layout, [SINGLE_USER]), Owners(new.layout, [SINGLE_USER])


def _as_declared_by(library: SampledSide, plain: SampledSide) -> Owners | None:
    """A table that has all of a library's own fields for levels, and one of them under no usual name."""
    if not library.layout.levels or plain.layout.levels is not None or plain.layout.namespace:
        return None
    declared = Owners(library.layout, library.layout.levels).fields
    if all(map(kind_named, declared)) or not declared.keys() <= set(plain.names):
        return None
    others = {name: kind for name, kind in _like_levels(plain).items() if kind not in declared.values()}
    return Owners(plain.layout, list(map("=".join, (others | declared).items())))


def _in_the_same_places(named: Owners, new: SampledSide) -> Owners:
    more = {name: kind for name, kind in (_by_names(new) or named).fields.items() if kind not in named.kinds}
    levels = [*(level for level in named.levels if level != SINGLE_USER), *map("=".join, more.items())]
    return Owners(new.layout, levels or [SINGLE_USER])


@dataclass(frozen=True)
class _Sides:
    """One side names the kinds. What the other is matched to may then show more levels of the first."""

    old: SampledSide
    new: SampledSide
    pairs: Pairs
    moves: OwnerMoves

    def named_before(self, named: Owners, *, is_by_position: bool) -> tuple[Owners, Owners]:
        matched = self._after(named)
        if unnamed := _more_levels(self.old, self.new, (named, matched), self.pairs):
            is_below = _lacks_a_holder(named)
            named = Owners(
                self.old.layout, [*unnamed, *named.levels] if is_below else [*named.levels, *unnamed]
            )
            return named, self._after(named)
        return self._before(matched) if is_by_position and _has_labels(named, matched) else named, matched

    def named_after(self, named: Owners, *, is_by_position: bool) -> tuple[Owners, Owners]:
        matched = self._before(named)
        if matched.levels == (SINGLE_USER,) and self.old.layout.levels != ():
            return _unknown(self.old), named
        if is_by_position:
            return matched, self._after(matched) if _has_labels(named, matched) else named
        is_open = not (self.new.settings.levels or self.new.layout.scope) and self.new.layout.levels is None
        if is_open and set(matched.kinds) > set(named.kinds):
            more = self._after(matched)
            if set(more.kinds) > set(named.kinds):
                return self._before(more), more
        return matched, named

    def _after(self, named: Owners) -> Owners:
        def scope_of(fields: Fields) -> Scope:
            return self.moves.forward(named.scope_of(fields) or ())

        scopes = [(scope_of(one), other) for one, other in self.pairs]
        return _matched(self.new, named, scopes, list(map(scope_of, self.old.sample)))

    def _before(self, named: Owners) -> Owners:
        def scope_of(fields: Fields) -> Scope:
            return self.moves.backward(named.scope_of(fields) or ())

        scopes = [(scope_of(other), one) for one, other in self.pairs]
        return _matched(self.old, named, scopes, list(map(scope_of, self.new.sample)))


def _has_labels(by_position: Owners, matched: Owners) -> bool:
    """By position each unknown word is a level. The other side shows which of them are."""
    return set() < set(matched.kinds) < set(by_position.kinds)


def _more_levels(
    old: SampledSide, new: SampledSide, owners: tuple[Owners, Owners], pairs: Pairs
) -> list[str]:
    """Fields before that no name shows to be levels, but whose values are now the ids of one."""
    (named, matched), found = owners, dict[str, str]()
    if old.settings.levels or old.layout.levels is not None or old.layout.namespace or old.layout.scope:
        return []
    kept = set(map(leaf, new.names))
    free = {name for name in old.names if name not in named.fields and leaf(name) not in kept}
    places = [matched.place_of(kind) for kind in matched.kinds if kind not in named.kinds]
    for at, part in enumerate(matched.parts):  # an owner who has most rows looks like a label
        place = part_name(new.layout.namespace or "", at)
        places += [place] * (not part.kinds and len(set(new.values.get(place, ()))) > 1)
    for place in places:
        ids = [(one, id) for one, other in pairs if (id := id_of(other.get(place)))]
        votes = Counter(name for one, id in ids for name in one if name in free and id_of(one[name]) == id)
        for name, count in votes.most_common(1):
            its_kind = matched.fields.get(place, leaf(name))
            if 2 * count > len(ids) and its_kind not in (*named.kinds, *found.values()):
                found[name] = its_kind
    return list(map("=".join, found.items()))


def _matched(
    side: SampledSide, named: Owners, scopes: list[tuple[Scope, dict[str, object]]], seen: list[Scope]
) -> Owners:
    own, kinds = _by_names(side), {leaf(name): kind for name, kind in named.fields.items()}
    deepest_first = sorted(side.names, key=lambda name: -name.count("."))
    namesakes = {
        kinds[leaf(name)]: name for name in deepest_first if leaf(name) in kinds and leaf(name) != "id"
    }
    matching = OwnerMatcher(
        side, own.fields if own else {}, seen, scopes, {n: kind for kind, n in namesakes.items()}
    )
    return Owners(side.layout, matching.levels() or [SINGLE_USER])


def _fixed(side: SampledSide) -> Owners | None:
    return Owners(side.layout, side.settings.levels) if side.settings.levels or side.layout.scope else None


def _by_names(side: SampledSide) -> Owners | None:
    """The levels that the store declares, or else the fields whose names look like levels."""
    layout = side.layout
    if layout.namespace:
        return None
    if layout.levels == ():
        return Owners(layout, [SINGLE_USER])
    declared = layout.levels and Owners(layout, layout.levels).fields
    fields = {name: kind for name, kind in (declared or _like_levels(side)).items() if name in side.names}
    is_filled = any(id_of(row.get(name)) for row in side.sample for name in fields)
    return Owners(layout, [f"{name}={kind}" for name, kind in fields.items()]) if is_filled else None


def _like_levels(side: SampledSide) -> dict[str, str]:
    filled = {name for fields in side.sample for name, value in fields.items() if value not in (None, "")}
    fields = {}
    kinds = {name: kind for name in side.names if name != side.layout.id and (kind := kind_named(name))}
    for kind in KINDS:
        if found := [name for name in kinds if kinds[name] == kind]:
            fields[min(found, key=lambda name: (name not in filled, name.count("."), -len(name)))] = kind
    return fields


def _by_position(side: SampledSide) -> Owners | None:
    """A field that looks like a level gives its name to the part that it repeats, or else is a filter."""
    if not (namespace := side.layout.namespace):
        return None
    parts: list[NamespacePart] = []
    filters = _like_levels(side)
    while any((part := part_name(namespace, len(parts))) in row for row in side.sample):
        ids = [row.get(part) for row in side.sample]
        words = set(filter(None, ids))
        twin = next((name for name in filters if ids == [id_of(row.get(name)) for row in side.sample]), None)
        if len(words) == 1 and words <= set(side.layout.labels):
            parts.append(NamespacePart(words=tuple(words)))
        else:
            parts.append(NamespacePart((filters.pop(twin) if twin else default_kind(len(parts)),)))
    taken = {kind for part in parts for kind in part.kinds}
    levels = [*map(str, parts), *(f"{name}={kind}" for name, kind in filters.items() if kind not in taken)]
    return Owners(side.layout, levels) if parts else None


def _likeliest_owner(side: SampledSide, but: Collection[str] = ()) -> str | None:
    """Only to propose it: the first field that has a word or a name in every row, and some in several."""
    for name in sorted(side.names, key=lambda name: str not in map(type, side.values.get(name, ()))):
        values = side.values.get(name, [])
        is_text = name == side.settings.text_field or leaf(name) in TEXT_NAMES  # a snapshot hides its words
        if (
            name not in but
            and not is_text
            and side.has_words_in(name, most=2)
            and len(set(values)) < len(values)
        ):
            return name
    return None


def ask_for_a_holder(side: SampledSide, owners: Owners) -> None:
    """Searches are made as the known levels, so an agent alone would leave the users untried."""
    is_open = not side.settings.levels and side.layout.levels is None and not owners.parts
    if is_open and _lacks_a_holder(owners) and (name := _likeliest_owner(side, owners.fields)):
        flag = side.flag("levels")
        side.ask(
            f"Does `{name}` in the {old_or_new(side.word)} store hold the user? Searches are made only as "
            f"the {owners.kinds[0]}, so a leak between users would go unseen. If there are no users, give "
            f"{flag} {','.join(owners.levels)}.",
            *(flag, ",".join([f"{name}=user", *owners.levels])),
            about="levels",
        )


def _lacks_a_holder(owners: Owners) -> bool:
    """Its levels lie below a user, as an agent does."""
    return set() < set(owners.kinds) <= set(KINDS) - set(HOLDERS)


def _unknown(side: SampledSide) -> Owners:
    flag, likeliest = side.flag("levels"), _likeliest_owner(side)
    side.ask(
        f"Which field of the {old_or_new(side.word)} store holds the owner? The rows have "
        f"{listed(side.rows.names)}. Give {flag} FIELD=user, or {flag} {SINGLE_USER} if the store has a "
        "single user.",
        *(flag, f"{likeliest}=user" if likeliest else SINGLE_USER),
        about="levels",
    )
    return Owners(side.layout, [SINGLE_USER])
