"""The documents without rows, such as sessions without a message, that `--only` and `--where` select."""

from msgspec.structs import replace

from memconform.parity.levels import with_namespace_parts
from memconform.parity.mapping import BEFORE, Mapping
from memconform.parity.rollout.wave import Wave
from memconform.parity.rollout.where import may_be_selected
from memconform.parity.side import Side
from memconform.parity.values import flattened
from memconform.stores.source import Companion


def selected_empty_documents(whole: Companion, mapping: Mapping, side: Side, at: int) -> Companion:
    """Narrow a side's companion. It has no count if some document does not show its owner."""
    if not side.source.empty_documents:
        return whole
    is_selected = may_be_selected(side, (mapping.pins.before, mapping.pins.after)[at])
    wave, owners = Wave.of(mapping.pins.only, mapping.moves), mapping.sides[at].owners
    kinds = {kind for kind, _ in wave.levels}.intersection(owners.kinds) or set(owners.kinds[:1])
    count, digest, are_all_owned = 0, 0, True
    for document in side.source.empty_documents:
        fields = flattened(document.fields)
        if not is_selected(with_namespace_parts(fields, side.layout)):
            continue
        if wave.levels:
            scope = owners.scope_of(fields) or ()
            if not (wave.has(scope) if at == BEFORE else wave.has_after(scope)):
                if {kind for kind, _ in scope} >= kinds:
                    continue
                are_all_owned = False
        count, digest = count + 1, digest + int(document.digest)
    return replace(whole, count=count if are_all_owned else None, digest=str(digest))
