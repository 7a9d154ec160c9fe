"""The contract's rerun table for one source, as the set of things that a correct record may do.

Where the contract is open there are several moves, and the model follows the one that the adapter made.
"""

from dataclasses import dataclass, replace

from memconform_suite.audit_model.evidence import messages, rewritten_texts, rows_show_loss, uuids
from memconform_suite.audit_model.measurements import evidence_of_loss
from memconform_suite.audit_model.sighting import CLASSES, Sighting

CHANGES = ("added", "upgraded", "updated")
NO_CHANGES = ("replayed", "kept")

_LACKS_A_UUID = "another raw has an entry uuid that this one lacks"


@dataclass(frozen=True)
class SourceState:
    """What a correct audit record knows about one source."""

    sighting: Sighting
    # Why its raw is lossy, if it is.
    evidence: str | None = None
    # Evidence that came later may or may not have been measured into the classification.
    is_remeasurable: bool = False
    # Every sighting that the record accepted, and those of them that it must remember.
    seen: tuple[Sighting, ...] = ()
    remembered: tuple[Sighting, ...] = ()
    # A later raw is lossy if it lacks an entry of a held raw, or is shorter than an intact one.
    held_raws: tuple[Sighting, ...] = ()
    intact_raws: tuple[Sighting, ...] = ()
    # Entries that only a shorter raw had. A later raw is lossy unless it has them all.
    owed_uuids: frozenset[str] = frozenset()

    @property
    def is_intact(self) -> bool:
        return self.sighting.raw is not None and self.evidence is None


@dataclass(frozen=True)
class Move:
    outcomes: tuple[str, ...]
    state: SourceState

    @property
    def changes(self) -> bool:
        return self.outcomes[0] in CHANGES


def moves(held: SourceState | None, new: Sighting) -> list[Move]:
    """What a run may do with this sighting. The first move is the one that messages call expected."""
    if held is None:
        return _replacing(SourceState(new), new, ("added",))
    rise = CLASSES.index(new.fidelity_class) - CLASSES.index(held.sighting.fidelity_class)
    if rise > 0:
        return _replacing(held, new, ("upgraded",))
    if held.evidence:
        return _after_a_lossy_raw(held, new)
    if held.is_intact and (rise < 0 or _falls_short(new, held.sighting)):
        return _lower_than_an_intact_raw(held, new)
    if rise < 0:
        return [_staying(held, new, ("kept",))]
    if _material(new) != _material(held.sighting):
        return _replacing(held, new, ("updated",))
    if new.collected_bytes == held.sighting.collected_bytes:
        return [_staying(held, new, ("replayed",))]
    if held.is_intact and rows_show_loss(new, held.sighting):
        return _replacing(held, new, ("updated",))
    # The contract does not say whether collected_bytes alone is other material.
    return [*_replacing(held, new, ("updated",)), _staying(held, new, ("replayed",))]


def _replacing(held: SourceState, new: Sighting, outcomes: tuple[str, ...]) -> list[Move]:
    seen, remembered = (*held.seen, new), (*held.remembered, new)
    if new.raw is None:
        return [Move(outcomes, SourceState(new, seen=seen, remembered=remembered))]
    lossy = SourceState(
        new, None, False, seen, remembered, (*held.held_raws, new), held.intact_raws, held.owed_uuids
    )
    intact = replace(lossy, intact_raws=(*held.intact_raws, new))
    if evidence := evidence_of_loss(new) or _certain_loss(held, new):
        return [Move(outcomes, replace(lossy, evidence=evidence))]
    if evidence := _possible_loss(held, new):
        return [Move(outcomes, intact), Move(outcomes, replace(lossy, evidence=evidence))]
    return [Move(outcomes, intact)]


def _staying(held: SourceState, new: Sighting, outcomes: tuple[str, ...]) -> Move:
    return Move(outcomes, replace(held, seen=(*held.seen, new)))


def _lower_than_an_intact_raw(held: SourceState, new: Sighting) -> list[Move]:
    raw = held.sighting
    unknown = uuids(new) - uuids(raw)
    lossy = replace(
        held,
        owed_uuids=held.owed_uuids | unknown,
        is_remeasurable=True,
        seen=(*held.seen, new),
        remembered=(*held.remembered, new),
        # Whether a raw that proved lossy still counts as one that was intact is not stated.
        intact_raws=tuple(other for other in held.intact_raws if other.data != raw.data),
    )
    if evidence := _LACKS_A_UUID if unknown else rows_show_loss(new, raw):
        return [Move(("updated",), replace(lossy, evidence=evidence))]
    kept = _staying(held, new, ("kept",))
    if any(not uuid for uuid, _ in messages(new) - messages(raw)):
        return [kept, Move(("updated",), replace(lossy, evidence="another raw has an entry that this lacks"))]
    return [kept]


def _after_a_lossy_raw(held: SourceState, new: Sighting) -> list[Move]:
    is_repeated = new.but(spelling="absent") == held.seen[-1].but(spelling="absent")
    if is_repeated:
        return [_staying(held, new, NO_CHANGES)]
    if new.raw is None:
        return [_staying(held, new, ("kept",))]
    # The contract does not say which outcome this is, or which of two lossy raws the record keeps.
    replacing = _replacing(held, new, ("updated", "upgraded"))
    if not any(move.state.evidence for move in replacing):
        return replacing
    noted = _staying(replace(held, is_remeasurable=True), new, ("updated",))
    # A record that says `kept` of a raw has not held it, and need not remember it.
    same_raw = new.data == held.sighting.data
    changing = [noted, *replacing] if same_raw else [*replacing, noted]
    return [*changing, _staying(held, new, NO_CHANGES)]


def _certain_loss(held: SourceState, new: Sighting) -> str | None:
    for witness in held.remembered:
        if evidence := rows_show_loss(witness, new):
            return f"by an earlier run, {evidence}"
    if held.owed_uuids - uuids(new):
        return _LACKS_A_UUID
    rewritten = rewritten_texts((*held.seen, new.but(raw=None))) if held.held_raws else set()
    if any(messages(raw) - rewritten - messages(new) for raw in held.held_raws):
        return "the raw lacks an entry of an earlier one"
    if any(len(new.data) < len(raw.data) and not messages(raw) & rewritten for raw in held.intact_raws):
        return "the raw is shorter than an earlier, intact one"
    return None


def _possible_loss(held: SourceState, new: Sighting) -> str | None:
    for witness in held.seen:
        was_intact = witness.raw is not None and not evidence_of_loss(witness)
        is_shorter = was_intact and len(new.data) < len(witness.data)
        if is_shorter or messages(witness) - messages(new) or rows_show_loss(witness, new):
            return "an earlier run showed something that this raw lacks"
    return None


def _falls_short(new: Sighting, held: Sighting) -> bool:
    return len(new.data) < len(held.data) or bool(messages(held) - messages(new))


def _material(sighting: Sighting) -> object:
    return sighting.raw, sighting.preview, sighting.vectors
