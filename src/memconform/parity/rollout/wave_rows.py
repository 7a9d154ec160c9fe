"""`--only`: some owners are judged, and any copy of their rows at anybody else."""

from bisect import insort
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.parity.guesses import SHORTEST_RANDOM_ID, level_meant, may_link, normalize_name
from memconform.parity.levels import with_namespace_parts
from memconform.parity.mapping import AFTER, BEFORE, Mapping, Pins, SideMapping
from memconform.parity.questions import Question, to_ignore
from memconform.parity.rollout.filtering import StoreFilters
from memconform.parity.rollout.wave import Wave
from memconform.parity.scopes import format_scope, shown_scope
from memconform.parity.side import Side
from memconform.parity.values import Fields, id_of, leaves
from memconform.stores.source import Level, Scope, StoredRow

_SAME_TEXTS = "same-texts"  # as a name to ignore


class WaveQuestions(NamedTuple):
    """What a wave cannot show."""

    questions: list[Question]
    links: dict[str, str]  # the fields that name rows outside it, each with what it became


_Place = tuple[object, ...]  # a text, and then the levels of an owner after


@dataclass
class _OtherRows:
    """What the whole store before shows about the rows outside the wave."""

    scopes: set[Scope] = field(default_factory=set)
    places: Counter[_Place] = field(default_factory=Counter)  # of those that have a text of the wave
    ids: set[str] = field(default_factory=set)  # of those that a row of the wave links to


def keep_wave(only: Wave, old: Side, new: Side, pins: Pins, learn: Callable[[], Mapping]) -> WaveQuestions:
    """A first mapping, from the rows that mention these ids anywhere, shows whose each row is."""
    whole, ids = copy(old), only.ids_before()
    old.keep(lambda row: not ids.isdisjoint(map(id_of, leaves(row.fields))))
    if not len(old):
        raise _nobody(only, only.levels, old)
    mapping = learn()
    StoreFilters((old.source, new.source), pins).confirm_wave(only, mapping)
    owners = mapping.before.owners
    scopes = {scope for row in old if (scope := owners.scope_of(row.fields)) and only.has(scope)}
    if absent := only.levels.difference(*scopes, *map(only.moves.forward, scopes)):
        raise _nobody(only, absent, old, owners.kinds)
    olds_above, news_above = (
        _above(scopes, mapping.before),
        _above(map(only.moves.forward, scopes), mapping.after),
    )
    scopes |= olds_above
    old.keep(lambda row: owners.scope_of(row.fields) in scopes, among=whole if olds_above else None)
    lookalikes, links = (
        (_lookalikes(only, mapping, old, new), _links_out(mapping, old)) if len(new) else ({}, {})
    )
    others = _other_rows(only, mapping, whole, lookalikes, links)
    doubts = WaveQuestions([*_about_the_table(only, others.scopes, pins.after.ignore)], {})
    if not len(new):
        return doubts
    # Two people may well have one text, and the other one may have moved already.
    left = [row for place, rows in lookalikes.items() for row in rows[others.places[place] :]]
    copies = {number for is_copy, number in left if is_copy}
    doubtful = len(left) - len(copies)
    news_above |= set(map(only.moves.forward, olds_above))

    def is_kept(row: StoredRow) -> bool:
        scope = mapping.scope_of(AFTER, row.fields)
        return row.number in copies or scope in news_above or only.has_after(scope)

    new.keep(is_kept)
    if doubtful and not pins.after.ignores(_SAME_TEXTS):
        question = (
            f"Other owners have {counted(doubtful, 'row')} with a text of this wave, and had none before. "
            "The other fields differ. Are they those owners' own? If they are copies, the wave has leaked."
        )
        doubts.questions.append(Question(question, to_ignore("after", _SAME_TEXTS)))
    for name, now in sorted({pair for id in others.ids for pair in links[id]}):
        question = (
            f"`{name}` names rows outside this wave, and ids are new, so only a run for all owners can "
            "check it. May it go unchecked until then?"
        )
        doubts.questions.append(Question(question, (*to_ignore("before", name), *to_ignore("after", now))))
        doubts.links[name] = now
    return doubts


def _above(scopes: Iterable[Scope], side: SideMapping) -> set[Scope]:
    """Where a query also sees the levels above it, their rows are the wave's too."""
    return {
        scope[:depth] for scope in scopes for depth in range(len(scope)) if side.visibility == "ancestors"
    }


def _about_the_table(only: Wave, scopes: Iterable[Scope], aside: Sequence[str]) -> Iterator[Question]:
    """Where the table says who is in the wave, a slip in it would leave somebody out."""
    if not (only.new_levels and (table := only.moves.table)):
        return
    if lacking := only.moves.lacking(scopes):
        yield Question(
            f"{table.path} lacks {counted(len(lacking), 'owner')} with rows, "
            f"such as `{format_scope(shown_scope(lacking[0]))}`. Are they in this wave? Give each a line."
        )
    plain = {(kind, normalize_name(id)) for kind, id in only.new_levels}
    levels = {
        level for ids in table.destinations.values() for level in zip(table.kinds[AFTER], ids, strict=True)
    }
    for level in sorted(each for each in levels - only.levels if (each[0], normalize_name(each[1])) in plain):
        if (name := f"other:{':'.join(level)}") not in aside:
            question = (
                f"{table.path} also has `{format_scope(shown_scope((level,)))}`. Is that another {level[0]}? "
                "Its owners are not in this wave."
            )
            yield Question(question, to_ignore("after", name))


def _links_out(mapping: Mapping, old: Side) -> dict[str, set[tuple[str, str]]]:
    """Each value that may be the id of a row outside the wave, with its fields before and after."""
    own_id, after = mapping.before.own_id, mapping.after
    if not own_id or (after.shared_id and after.shared_id == after.own_id):
        return {}
    pairs = {pair.before: pair.after for pair in mapping.fields if pair.before and pair.after}
    links: dict[str, set[tuple[str, str]]] = {}
    inside = set()
    for row in old:
        inside.add(id_of(row.fields.get(own_id)))
        for name in pairs.keys() & row.fields.keys():
            for id in filter(None, map(id_of, leaves(row.fields[name]))):
                if len(id) >= SHORTEST_RANDOM_ID or may_link(name):
                    links.setdefault(id, set()).add((name, pairs[name]))
    return {id: fields for id, fields in links.items() if id not in inside}


def _nobody(only: Wave, levels: Iterable[Level], old: Side, kinds: Sequence[str] = ()) -> InputError:
    level, table = min(levels), only.moves.table
    known = [*kinds, *only.moves.kinds_after(kinds), *chain.from_iterable(table.kinds if table else ())]
    hint = level_meant(level[0], known)
    if known and level[0] not in known and not hint:
        naming = "--levels names them" if kinds else f"{table and table.path} names them"
        hint = f"its levels are {', '.join(dict.fromkeys(known))}, and {naming}"
    problem = f"--only {format_scope((level,))} selects no row of {old.source.name}"
    return InputError(f"{problem}; {hint}" if hint else problem)


def _lookalikes(only: Wave, mapping: Mapping, old: Side, new: Side) -> dict[_Place, list[tuple[bool, int]]]:
    """Find other owners' rows after with a text of the wave: whether each is a copy, and its number."""
    by_text: dict[str | None, list[Fields]] = {}
    for row in old:
        by_text.setdefault(mapping.text_in(BEFORE, row.fields), []).append(
            with_namespace_parts(row.fields, old.layout)
        )
    lookalikes: dict[_Place, list[tuple[bool, int]]] = {}
    for row in new:
        text = mapping.text_in(AFTER, row.fields)
        if (
            text is None
            or text not in by_text
            or only.has_after(scope := mapping.scope_of(AFTER, row.fields))
        ):
            continue
        fields = with_namespace_parts(row.fields, new.layout)
        is_copy = any(
            _has_its_id(mapping, one, fields) or mapping.agrees(one, fields) for one in by_text[text]
        )
        insort(lookalikes.setdefault((text, *sorted(scope or ())), []), (is_copy, row.number))
    return lookalikes


def _other_rows(
    only: Wave, mapping: Mapping, whole: Side, places: Collection[_Place], ids: Collection[str]
) -> _OtherRows:
    """Read the whole store before once, unless nothing is sought in it."""
    found, named = _OtherRows(), mapping.before
    sought = {named.text: {text for text, *_ in places if isinstance(text, str)}, named.own_id or "": ids}
    sought = {name: values for name, values in sought.items() if values}
    for fields in (row.fields for row in whole.rows_with(sought)) if sought or only.new_levels else ():
        scope = named.owners.scope_of(fields)
        if only.new_levels:
            found.scopes.add(scope or ())
        if (id := id_of(fields.get(named.own_id or ""))) and id in ids:
            found.ids.add(id)
        if (text := mapping.text_in(BEFORE, fields)) in sought.get(named.text, ()) and not only.has(scope):
            found.places[text, *sorted(mapping.scope_of(BEFORE, fields) or ())] += 1
    return found


def _has_its_id(mapping: Mapping, old: Fields, new: Fields) -> bool:
    id = id_of(old.get(mapping.before.shared_id or ""))
    return id is not None and id == id_of(new.get(mapping.after.shared_id or ""))
