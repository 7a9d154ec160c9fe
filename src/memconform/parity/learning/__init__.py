"""Working out from the data which field became which.

A learned mapping explains a change of layout, never a change of value. Where the data allows two readings
with different verdicts, it raises an `InputError` that asks.
"""

from collections.abc import Callable

from memconform.parity.learning.fields import learned_fields
from memconform.parity.learning.identity import Anchors, learned_anchors, only_anchors
from memconform.parity.learning.owners import learned_owners, only_owners
from memconform.parity.learning.rivals import require_one_reading
from memconform.parity.learning.sampled import SampledSide
from memconform.parity.levels import Owners
from memconform.parity.mapping import Mapping, Pins, SideMapping, SideSettings
from memconform.parity.side import Side
from memconform.parity.values import unsealed


def learned_mapping(before: Side, after: Side, pins: Pins, seal: Callable[[str], str] = unsealed) -> Mapping:
    old = SampledSide.checked(before, pins.before, "before")
    if not len(after):
        only = _only(old)
        return Mapping(only, only, (), pins, seal)
    new = SampledSide.checked(after, pins.after, "after")
    anchors, pairs = learned_anchors(old, new, seal)
    owners = learned_owners(old, new, pairs, pins.owners)
    sides = _side(old, anchors[0], owners[0]), _side(new, anchors[1], owners[1])
    fields, not_compared = learned_fields((before, after), sides, pairs, pins.fields, seal)
    old_kinds = {level[0] for row in old.sample for level in owners[0].scope_of(row) or ()}
    require_one_reading(new, sides[1], old_kinds, {pair.after for pair in fields if pair.before})
    # Another kind of store may refuse some ids, as Qdrant does. By the contract, a record keeps its own.
    is_same_kind = before.layout.name == after.layout.name or bool(before.layout.scope and after.layout.scope)
    keeps_ids = is_same_kind and sides[1].shared_id is not None and sides[1].shared_id == sides[1].own_id
    return Mapping(*sides, fields, pins, seal, not_compared, keeps_ids)


def mapping_of_one(side: Side, settings: SideSettings) -> SideMapping:
    """With no other side to learn from, as for a snapshot."""
    return _only(SampledSide.checked(side, settings, "before"))


def _only(side: SampledSide) -> SideMapping:
    return _side(side, only_anchors(side), only_owners(side))


def _side(side: SampledSide, anchors: Anchors, owners: Owners) -> SideMapping:
    visibility = side.settings.visibility or side.layout.visibility
    return SideMapping(owners, anchors.text, anchors.own_id, anchors.shared_id, visibility)
