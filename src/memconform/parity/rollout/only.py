"""`--only`: some owners are judged, and any copy of their rows at anybody else."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass

from memconform.base.errors import InputError
from memconform.parity.guesses import TEXT_NAMES, kind_named, leaf
from memconform.parity.levels import Owners, with_parts
from memconform.parity.mapping import AFTER, BEFORE, Mapping, Pins, SideSettings
from memconform.parity.rollout.moves import OwnerMoves
from memconform.parity.scopes import spelled
from memconform.parity.side import Side
from memconform.parity.values import Fields, flattened, id_of, leaves
from memconform.stores.source import Level, Scope, Source


class NeedsAllRows(Exception):
    """A store was asked to filter by a field that turns out not to be the one that counts."""


@dataclass(frozen=True)
class Only:
    levels: frozenset[Level]
    moves: OwnerMoves

    @classmethod
    def of(cls, words: Sequence[str], moves: OwnerMoves) -> "Only":
        levels = [(kind, id) for kind, _, id in (word.partition("=") for word in words)]
        if not all(map(all, levels)):
            raise InputError("--only takes KIND=ID, as in --only user=ann")
        return cls(frozenset(levels), moves)

    def has(self, scope: Scope | None) -> bool:
        """Of an owner before. A wave may be named by where it goes, as by its new org."""
        if not scope:
            return False
        kinds = {level[0] for level in scope}
        return not self.levels.isdisjoint(
            (*scope, *(x for x in self.moves.forward(scope) if x[0] not in kinds))
        )

    def has_after(self, scope: Scope | None) -> bool:
        """Another customer may have a user with the same id."""
        was = scope and self.moves.backward(scope)
        return bool(scope and was and self.has(was) and set(self.moves.forward(was)) == set(scope))

    def ids_before(self) -> set[str]:
        ids, table = {id for _, id in self.levels}, self.moves.table
        listed = (old for old, new in table.destinations.items() if ids & set(new)) if table else ()
        return ids.union(*listed)


def let_stores_filter(only: Only, before: Source, after: Source, pins: Pins) -> None:
    """The rows after are those of these owners, and all that have one of their texts."""
    if only.moves or before.wanted or after.wanted or not (owners := _owners(only, before, pins.before)):
        return
    before.wanted, names = owners, _texts(before, pins.before)
    if (owners := _owners(only, after, pins.after)) and names and (places := _texts(after, pins.after)):
        texts = {text for row in before.rows() for name in names if (text := id_of(row.fields.get(name)))}
        after.wanted = {**owners, **dict.fromkeys(places, texts)}


def _owners(only: Only, source: Source, settings: SideSettings) -> dict[str, set[str]]:
    kinds = Owners(source.layout, settings.levels).fields or {
        name: kind_named(name) or "" for name in source.filters
    }
    wanted: dict[str, set[str]] = {}
    for kind, id in only.levels:
        if not (names := [name for name in source.filters if kinds.get(name) == kind]):
            return {}
        for name in names:
            wanted.setdefault(name, set()).add(id)
    return wanted


def _texts(source: Source, settings: SideSettings) -> list[str]:
    if settings.text_field:
        return [settings.text_field] * (settings.text_field in source.filters)
    return [name for name in source.filters if leaf(name) in TEXT_NAMES]


def keep_only(only: Only, old: Side, new: Side, pins: Pins, learn: Callable[[], Mapping]) -> None:
    """A first mapping, from the rows that mention these ids anywhere, shows whose each row is."""
    whole, ids = copy(old), only.ids_before()
    old.keep(lambda row: not ids.isdisjoint(map(id_of, leaves(row.fields))))
    if not len(old):
        raise _nobody(only, only.levels, old)
    mapping = learn()
    _require_filtered_rightly(only, mapping, (old, new), pins)
    owners = mapping.before.owners
    old.keep(lambda row: only.has(owners.scope_of(row.fields)))
    scopes = {owners.scope_of(row.fields) or () for row in old}
    if absent := only.levels.difference(*scopes, *map(only.moves.forward, scopes)):
        raise _nobody(only, absent, old, owners.kinds)
    if len(new):
        copies = _copies(only, mapping, (old, new), whole)
        new.keep(lambda row: row.number in copies or only.has_after(mapping.scope_of(AFTER, row.fields)))


def _nobody(only: Only, levels: Iterable[Level], old: Side, kinds: Sequence[str] = ()) -> InputError:
    level = min(levels)
    is_unknown = kinds and level[0] not in only.moves.kinds_after(kinds) and level[0] not in kinds
    hint = f"; its levels are {', '.join(kinds)}, and --levels names them" if is_unknown else ""
    return InputError(f"--only {spelled((level,))} selects no row of {old.source.name}{hint}")


def _require_filtered_rightly(only: Only, mapping: Mapping, sides: tuple[Side, Side], pins: Pins) -> None:
    before, after = (side.source for side in sides)
    for source, named, settings in (before, mapping.before, pins.before), (after, mapping.after, pins.after):
        if not source.wanted or source.wanted.keys().isdisjoint(_owners(only, source, settings)):
            continue
        is_right = all(id in source.wanted.get(named.owners.place_of(kind), ()) for kind, id in only.levels)
        has_texts = mapping.after.text in after.wanted and mapping.before.text in _texts(before, pins.before)
        if not is_right or (source is after and not has_texts):
            raise NeedsAllRows


def _copies(only: Only, mapping: Mapping, sides: tuple[Side, Side], whole: Side) -> set[int]:
    """The rows after that are at other owners, and have the text and the id or the fields of one of these."""
    old, new = sides
    by_text: dict[str | None, list[Fields]] = {}
    for row in old:
        by_text.setdefault(_text(mapping, BEFORE, row.fields), []).append(with_parts(row.fields, old.layout))
    lookalikes = dict[tuple[object, ...], list[int]]()
    for row in new:
        text = _text(mapping, AFTER, row.fields)
        if (
            text is None
            or text not in by_text
            or only.has_after(scope := mapping.scope_of(AFTER, row.fields))
        ):
            continue
        fields = with_parts(row.fields, new.layout)
        if any(_has_its_id(mapping, one, fields) or mapping.agrees(one, fields) for one in by_text[text]):
            lookalikes.setdefault((text, *sorted(scope or ())), []).append(row.number)
    # Two people may well have one text, and the other one may have moved already.
    for fields in _with_texts(whole, mapping, by_text) if lookalikes else ():
        if not only.has(mapping.before.owners.scope_of(fields)):
            theirs = lookalikes.get(
                (_text(mapping, BEFORE, fields), *sorted(mapping.scope_of(BEFORE, fields) or ()))
            )
            if theirs:
                theirs.pop(0)
    return set[int]().union(*lookalikes.values())


def _with_texts(whole: Side, mapping: Mapping, texts: Iterable[str | None]) -> Iterator[Fields]:
    source, wanted = whole.source, whole.source.wanted
    if not wanted:
        yield from (row.fields for row in whole)
        return
    name = mapping.before.text
    source.wanted = {name: set(filter(None, texts))} if name in source.filters else {}
    try:
        yield from (flattened(row.fields) for row in source.rows())
    finally:
        source.wanted = wanted


def _text(mapping: Mapping, side: int, fields: Fields) -> str | None:
    return mapping.text_of(fields.get(mapping.sides[side].text))


def _has_its_id(mapping: Mapping, old: Fields, new: Fields) -> bool:
    id = id_of(old.get(mapping.before.shared_id or ""))
    return id is not None and id == id_of(new.get(mapping.after.shared_id or ""))
