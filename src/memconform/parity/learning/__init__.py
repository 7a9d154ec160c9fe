"""Working out from the data which field became which.

A learned mapping explains a change of layout, never a change of value. These come first, in order: what the
user says; that nothing is renamed within one library; the places that a store declares; and names that both
sides have. Only then do values decide. Where they leave a doubt that could hide a fault, the mapping asks.
"""

import shlex
from collections.abc import Callable

from memconform.base.errors import InputError
from memconform.parity.learning.fields import learn_fields
from memconform.parity.learning.key_fields import KeyFields, key_fields_of_one, learn_key_fields
from memconform.parity.learning.owner_questions import ask_about_owners
from memconform.parity.learning.owners import ask_for_a_holder, learn_owners, owners_of_one
from memconform.parity.learning.sampled import SampledSide, is_one_library
from memconform.parity.levels import Owners
from memconform.parity.mapping import Mapping, Pins, SideMapping, SideSettings
from memconform.parity.rollout.moves import OwnerMoves
from memconform.parity.side import Side
from memconform.parity.values import no_hasher


def learn_mapping(
    before: Side, after: Side, pins: Pins, moves: OwnerMoves, hasher: Callable[[str], str] = no_hasher
) -> Mapping:
    old = SampledSide.checked(before, pins.before)
    if not len(after):
        only = _side(old, key_fields_of_one(old), owners_of_one(old))
        return Mapping(only, only, (), pins, hasher, moves=moves)
    new = SampledSide.checked(after, pins.after)
    anchors, pairs = learn_key_fields(old, new, hasher)
    # The sample after may lack a rare level that one of these has.
    new = SampledSide(
        after, new.settings, new.sample + [row for _, row in pairs], new.questions, new.unsettled
    )
    owners = learn_owners(old, new, pairs, moves)
    if after.source.searches_by and not new.settings.levels:
        ask_for_a_holder(old, owners[0])
    ask_about_owners(old, new, owners, has_queries=bool(pins.queries))
    sides = _side(old, anchors[0], owners[0]), _side(new, anchors[1], owners[1])
    fields, not_compared = learn_fields((old, new), sides, pairs, pins.fields, hasher)
    # Another kind of store may refuse some ids, as Qdrant does. By the contract, a record keeps its own.
    is_same_kind = before.layout.name == after.layout.name or bool(before.layout.scope and after.layout.scope)
    return Mapping(
        *sides,
        fields,
        pins,
        hasher,
        not_compared,
        keeps_ids=is_same_kind and sides[1].shared_id is not None and sides[1].shared_id == sides[1].own_id,
        questions=tuple(dict.fromkeys((*old.questions, *new.questions))),
        unsettled=frozenset(old.unsettled | new.unsettled),
        is_one_library=is_one_library(old, new),
        moves=moves,
    )


def mapping_of_one(rows: Side, settings: SideSettings) -> SideMapping:
    """Learn from one side alone, as for a snapshot. A question is then an error."""
    side = SampledSide.checked(rows, settings)
    mapping = _side(side, key_fields_of_one(side), owners_of_one(side))
    for question, flags in side.questions:
        raise InputError(f"{question} The likeliest answer is: {shlex.join(flags)}" if flags else question)
    return mapping


def _side(side: SampledSide, anchors: KeyFields, owners: Owners) -> SideMapping:
    visibility = side.settings.visibility or side.layout.visibility
    return SideMapping(owners, anchors.text, anchors.own_id, anchors.shared_id, visibility)
