"""What a snapshot only guessed of its rows is learned again, since the rows after may show more."""

from msgspec.structs import replace

from memconform.parity.guesses import TEXT_NAMES, leaf
from memconform.parity.learning.owners import guessed_owners
from memconform.parity.learning.sampled import SampledSide
from memconform.parity.levels import Owners, is_by_position
from memconform.parity.mapping import Pins, SideSettings
from memconform.parity.side import Side
from memconform.parity.snapshots.stored import StoreSnapshot, readable_fields
from memconform.parity.values import id_of, leaves, text_digest


def sure_settings(snapshot: StoreSnapshot, old: Side) -> SideSettings:
    """Keep the settings that the user gave, or that the snapshot's searches relied on."""
    taken, layout = snapshot.settings, old.layout
    if layout.namespace and is_by_position(Owners(layout, taken.levels)):
        taken = replace(taken, levels=())
    if snapshot.found or layout.scope:
        return taken
    guessed = guessed_owners(SampledSide.checked(old, SideSettings()))
    if guessed and guessed.levels == taken.levels and layout.levels is None:
        taken = replace(taken, levels=())
    is_by_name = not layout.text and leaf(taken.text_field or "") in TEXT_NAMES
    rivals = [name for name in old.names if leaf(name) in TEXT_NAMES]
    return replace(taken, text_field=None) if is_by_name and len(rivals) == 1 else taken


def hidden_owners(snapshot: StoreSnapshot, old: Side, new: Side, pins: Pins) -> dict[str, str]:
    """By their digests, the ids in the rows after of a level that the snapshot did not know for one."""
    readable = readable_fields(old.layout, snapshot.settings)
    if hashed := [name for name in Owners(old.layout, pins.before.levels).fields if name not in readable]:
        sought = {text_digest(row.fields.get(name)) for row in old for name in hashed}
        values = (id_of(value) for row in new for value in leaves(row.fields))
        return {digest: id for id in values if id and (digest := snapshot.hasher(id)) in sought}
    owners = None if pins.before.levels else guessed_owners(SampledSide.checked(new, pins.after))
    if owners is None or 0 < len(owners.kinds) <= len(Owners(old.layout, snapshot.settings.levels).kinds):
        return {}
    ids = {id for row in new for _, id in owners.scope_of(row.fields) or ()}
    return {snapshot.hasher(id): id for id in ids}
