"""Asking when the rows after hold an owner twice, and the two disagree.

A copy often keeps the old row's fields beside its own columns. Those are right whatever the copy did.
"""

from collections.abc import Collection

from memconform.base.errors import InputError
from memconform.parity.learning.sampled import SampledSide, kind_named
from memconform.parity.mapping import SideMapping
from memconform.parity.values import id_of

_PEOPLE = ("user", "username", "owner")


def require_one_reading(
    side: SampledSide, mapping: SideMapping, old_kinds: Collection[str], compared: Collection[str | None]
) -> None:
    """`compared` are the fields that are held to a field before, and so hide nothing."""
    if side.settings.levels or side.layout.levels is not None or side.layout.namespace or side.layout.scope:
        return
    levels = {name: kind for name, kind in mapping.owners.fields.items() if kind in old_kinds}
    taken = {*compared, *levels, mapping.text, mapping.own_id, mapping.shared_id}
    for name, kind in levels.items():
        for rival in side.rows.names:
            if (
                rival not in taken
                and _is_rival(side, rival, name, kind)
                and side.rows.ever_differ(name, rival)
            ):
                raise InputError(
                    f"cannot tell whose the rows after are: {rival} and {name} both seem to hold the {kind}, "
                    f"and they differ. Name the one that your application reads, as in "
                    f"{side.flag('levels')} {rival}={kind}."
                )


def _is_rival(side: SampledSide, rival: str, name: str, kind: str) -> bool:
    depth, its_kind = rival.count(".") - name.count("."), kind_named(rival)
    if kind_named(name) == kind and (depth > 0 or (depth == 0 and not its_kind)):
        return False  # nobody would take it for the owner
    if depth < 0 and kind in _PEOPLE and its_kind in _PEOPLE:
        return True
    rows = [
        [(id_of(fields.get(field)) or "").casefold() for field in (name, rival)] for fields in side.sample
    ]
    ids, filled = {id for id, _ in rows}, [(id, other) for id, other in rows if other]
    # Small numbers are among the ids by chance, so they must be the row's own.
    alike = sum(other == id and len(ids) > 1 if other.isdigit() else other in ids for id, other in filled)
    return 2 * alike > len(filled)
