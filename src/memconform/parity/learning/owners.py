"""Learning where each side has its owners. One side names the kinds, and the other is matched to it."""

from collections.abc import Mapping

from memconform.parity.guesses import KINDS, kind_named, leaf
from memconform.parity.learning.matching import Matching
from memconform.parity.learning.sampled import Pairs, SampledSide, is_one_library, listed
from memconform.parity.levels import SINGLE_USER, Owners, Part, default_kind, part_name
from memconform.parity.scopes import renamed_scope
from memconform.parity.values import id_of
from memconform.stores.source import Scope


def only_owners(side: SampledSide) -> Owners:
    return _fixed(side) or _by_names(side) or _by_position(side) or _unknown(side)


def learned_owners(
    old: SampledSide, new: SampledSide, pairs: Pairs, renamed: Mapping[str, Mapping[str, str]]
) -> tuple[Owners, Owners]:
    fixed_old, fixed_new = _fixed(old), _fixed(new)
    if fixed_old and fixed_new:
        return fixed_old, fixed_new
    if (
        is_one_library(old, new)
        and not fixed_new
        and (named := fixed_old or _by_names(old) or _by_position(old))
    ):
        more = {
            name: kind for name, kind in (_by_names(new) or named).fields.items() if kind not in named.kinds
        }
        levels = [*(level for level in named.levels if level != SINGLE_USER), *map("=".join, more.items())]
        return named, Owners(new.layout, levels or [SINGLE_USER])
    for way in (_fixed, _by_names, _by_position):
        if named := way(old):
            scopes = [(renamed_scope(named.scope_of(one) or (), renamed), other) for one, other in pairs]
            return named, _matched(new, named, scopes, old)
        if named := way(new):
            undone = {kind: {new: old for old, new in ids.items()} for kind, ids in renamed.items()}
            scopes = [(renamed_scope(named.scope_of(other) or (), undone), one) for one, other in pairs]
            matched = _matched(old, named, scopes, new)
            return matched if matched.levels != (SINGLE_USER,) or old.layout.levels == () else _unknown(
                old
            ), named
    # Every field is compared, so no change of owner can pass. Only declared levels and searches need more.
    if old.layout.levels or new.layout.levels or new.rows.source.searches_by:
        return _unknown(old), _unknown(new)
    return Owners(old.layout, [SINGLE_USER]), Owners(new.layout, [SINGLE_USER])


def _matched(
    side: SampledSide, named: Owners, scopes: list[tuple[Scope, dict[str, object]]], other: SampledSide
) -> Owners:
    seen = [named.scope_of(fields) or () for fields in other.sample]
    own, kinds = _by_names(side), {leaf(name): kind for name, kind in named.fields.items()}
    deepest_first = sorted(side.names, key=lambda name: -name.count("."))
    namesakes = {
        kinds[leaf(name)]: name for name in deepest_first if leaf(name) in kinds and leaf(name) != "id"
    }
    matching = Matching(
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
    parts: list[Part] = []
    filters = _like_levels(side)
    while any((part := part_name(namespace, len(parts))) in row for row in side.sample):
        ids = [row.get(part) for row in side.sample]
        words = set(filter(None, ids))
        twin = next((name for name in filters if ids == [id_of(row.get(name)) for row in side.sample]), None)
        if len(words) == 1 and words <= set(side.layout.labels):
            parts.append(Part(words=tuple(words)))
        else:
            parts.append(Part((filters.pop(twin) if twin else default_kind(len(parts)),)))
    taken = {kind for part in parts for kind in part.kinds}
    levels = [*map(str, parts), *(f"{name}={kind}" for name, kind in filters.items() if kind not in taken)]
    return Owners(side.layout, levels) if parts else None


def _unknown(side: SampledSide) -> Owners:
    flag = side.flag("levels")
    side.ask(
        f"Which field of the rows {side.word} holds the owner? They have {listed(side.rows.names)}. "
        f"Give {flag} FIELD=user, or {flag} {SINGLE_USER} if the store has a single user.",
        about="levels",
    )
    return Owners(side.layout, [SINGLE_USER])
