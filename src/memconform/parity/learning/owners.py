"""Learning where each side has its owners. One side names the kinds, and the other is matched to it."""

from collections.abc import Mapping

from memconform.base.errors import InputError
from memconform.parity.learning.matching import LABELS, Matching
from memconform.parity.learning.named import Named, Pairs, leaf, listed
from memconform.parity.levels import SINGLE_USER, Owners, Part, default_kind, part_name
from memconform.parity.scopes import renamed_scope
from memconform.rows.source import Scope

# What applications call an owner, root first. Each may be followed by "id".
_KINDS = (
    *("tenant", "org", "organization", "organisation", "workspace", "account", "customer", "project", "app"),
    *("user", "username", "owner", "agent", "assistant", "run", "session", "thread", "conversation"),
)
_ONLY_WITH_ID = {"project", "app", "assistant", "run", "conversation"}  # alone, these are often plain labels


def only_owners(side: Named) -> Owners:
    return _required(side, _fixed(side) or _by_names(side) or _by_position(side))


def learned_owners(
    old: Named, new: Named, pairs: Pairs, renamed: Mapping[str, Mapping[str, str]]
) -> tuple[Owners, Owners]:
    fixed_old, fixed_new = _fixed(old), _fixed(new)
    if fixed_old and fixed_new:
        return fixed_old, fixed_new
    for way in (_fixed, _by_names, _by_position):
        if named := way(old):
            scopes = [(renamed_scope(named.scope_of(one) or (), renamed), other) for one, other in pairs]
            return named, _matched(new, named, scopes, old)
        if named := way(new):
            undone = {kind: {new: old for old, new in ids.items()} for kind, ids in renamed.items()}
            scopes = [(renamed_scope(named.scope_of(other) or (), undone), one) for one, other in pairs]
            matched = _matched(old, named, scopes, new)
            is_known = matched.levels != (SINGLE_USER,) or old.layout.levels == ()
            return _required(old, matched if is_known else None), named
    return _required(old, None), _required(new, None)


def _matched(
    side: Named, named: Owners, scopes: list[tuple[Scope, dict[str, object]]], other: Named
) -> Owners:
    seen = [named.scope_of(fields) or () for fields in other.sample]
    own = _by_names(side)
    levels = Matching(side, own.fields if own else {}, seen, scopes).levels()
    return Owners(side.layout, levels or [SINGLE_USER])


def _fixed(side: Named) -> Owners | None:
    return Owners(side.layout, side.settings.levels) if side.settings.levels or side.layout.scope else None


def _by_names(side: Named) -> Owners | None:
    """The levels that the store declares, or else the fields whose names look like levels."""
    layout, names = side.layout, side.rows.names
    if layout.namespace:
        return None
    if layout.levels == ():
        return Owners(layout, [SINGLE_USER])
    filled = {name for fields in side.sample for name, value in fields.items() if value not in (None, "")}
    if layout.levels is not None:
        levels = [level for level in layout.levels if level.partition("=")[0] in names]
    else:
        levels = []
        for kind in _KINDS:
            leaves = {f"{kind}id"} if kind in _ONLY_WITH_ID else {kind, f"{kind}id"}
            found = [name for name in names if name in filled and leaf(name) in leaves and name != layout.id]
            if found:
                levels.append(f"{min(found, key=lambda name: (name.count('.'), -len(name)))}={kind}")
    return Owners(layout, levels) if any(level.partition("=")[0] in filled for level in levels) else None


def _by_position(side: Named) -> Owners | None:
    if not (namespace := side.layout.namespace):
        return None
    parts: list[Part] = []
    while values := {row[name] for row in side.sample if (name := part_name(namespace, len(parts))) in row}:
        is_label = len(values) == 1 and values <= LABELS
        parts.append(Part(words=tuple(values)) if is_label else Part((default_kind(len(parts)),)))
    return Owners(side.layout, list(map(str, parts))) if parts else None


def _required(side: Named, owners: Owners | None) -> Owners:
    if owners is None:
        flag = side.flag("levels")
        raise InputError(
            f"cannot tell whose the rows {side.word} are; they have {listed(side.rows.names)}. "
            f"Name the owner's field with {flag} FIELD=user, "
            f"or say {flag} {SINGLE_USER} if the store has a single user."
        )
    return owners
