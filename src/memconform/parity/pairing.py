"""Deciding which migrated row is which legacy row, among those that share a record id."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter

from memconform.parity.sides import Side

Key = Callable[[Side], Hashable]


@dataclass
class Pairing:
    before: list[Side]  # those left without a partner
    after: list[Side]
    pairs: list[tuple[Side, Side]] = field(default_factory=list)
    guesses: list[tuple[Side, Side]] = field(default_factory=list)  # the pairs that had rivals


def pair(before: list[Side], after: list[Side]) -> Pairing:
    """Identical rows first, then by scope, then by id alone. Among rivals, equal text is the best guess."""
    pairing = Pairing(before, after)
    _pair_by(pairing, attrgetter("scope", "digest", "layer"))
    for shared in ("scope", "record_id"):
        key = attrgetter(shared)
        groups = (*grouped(pairing.before, key).items(), *grouped(pairing.after, key).items())
        contested = {value for value, group in groups if len(group) > 1}
        made = _pair_by(pairing, attrgetter(shared, "digest")) + _pair_by(pairing, key)
        pairing.guesses += [(old, new) for old, new in made if key(old) in contested]
    return pairing


def grouped(sides: Iterable[Side], key: Key) -> dict[Hashable, list[Side]]:
    groups: dict[Hashable, list[Side]] = {}
    for side in sides:
        groups.setdefault(key(side), []).append(side)
    return groups


def _pair_by(pairing: Pairing, key: Key) -> list[tuple[Side, Side]]:
    """Pairs the rows whose keys agree, in the order given, and returns the new pairs."""
    waiting = grouped(reversed(pairing.before), key)
    made, unpaired = [], []
    for new in pairing.after:
        if candidates := waiting.get(key(new)):
            made.append((candidates.pop(), new))
        else:
            unpaired.append(new)
    taken = {id(old) for old, _ in made}
    pairing.before = [old for old in pairing.before if id(old) not in taken]
    pairing.after = unpaired
    pairing.pairs += made
    return made
