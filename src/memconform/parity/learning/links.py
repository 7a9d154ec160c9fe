"""Learning which fields hold the ids of other rows, and which only put the rows in order."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from memconform.parity import guesses
from memconform.parity.learning.ordering import is_set_aside, ordering_of
from memconform.parity.learning.sampled import Pairs, SampledSide
from memconform.parity.links import LINKS, ids_in
from memconform.parity.mapping import AFTER, BEFORE, Link, SideMapping
from memconform.parity.questions import to_ignore
from memconform.parity.values import Fields, ValueComparer, id_of, instant_of, no_hasher

_MOST_IDS, _MOST_PAIRS = 3, 200


@dataclass
class Structure:
    links: dict[str, Link] = field(default_factory=dict)  # by the field before
    # On each side, the fields that the check of links or of order accounts for, each with the reason.
    explained: tuple[dict[str, str], dict[str, str]] = field(default_factory=lambda: ({}, {}))


@dataclass
class StructureLearner:
    sides: tuple[SampledSide, SampledSide]
    mappings: tuple[SideMapping, SideMapping]
    pairs: Pairs
    hasher: Callable[[str], str]
    became: dict[str, str]
    match: Callable[[str, str], None]  # adds to `became`

    def learned(self, olds: Collection[str], free_news: Collection[str]) -> Structure:
        structure, (old, new) = Structure(), self.mappings
        for id in self._minted_ids(olds):
            self._learn_links(structure, id, [name for name in olds if name != id], free_news)
        for name in olds:
            is_declared = (
                name in self.sides[0].layout.links or self.became.get(name) in self.sides[1].layout.links
            )
            if is_declared and old.own_id and name in self.became and not self._is_set_aside(name):
                structure.links.setdefault(name, Link(old.own_id, new.own_id or new.shared_id))
        self._explain_positions(structure)
        return structure

    def _minted_ids(self, olds: Collection[str]) -> list[str]:
        """Also those that the user has set aside: that they are new does not excuse a link."""
        before, (old, new) = self.sides[0], self.mappings
        is_kept = new.shared_id and new.own_id in (None, new.shared_id)
        others = [
            name
            for name in before.rows.names
            if (name in olds or name not in before.names)
            and name != old.own_id
            and not before.layout.is_bookkeeping(name)
            and _is_like_ids(before, name)
            and not self._is_unchanged(name)
        ]
        others.sort(key=lambda name: not guesses.leaf(name).endswith("id"))
        return ([old.own_id] if old.own_id and not is_kept else []) + others[:_MOST_IDS]

    def _is_unchanged(self, name: str) -> bool:
        now = self.became.get(name, name)
        return all(self._ids(one, name) == self._ids(other, now) for one, other in self.pairs)

    def _learn_links(self, structure: Structure, id: str, olds: list[str], free: Collection[str]) -> None:
        after, (old, new) = self.sides[AFTER], self.mappings
        namesakes = (name for name in after.rows.names if guesses.leaf(name) == guesses.leaf(id))
        likely = [new.own_id] * (id == old.own_id) + [self.became.get(id), *namesakes, new.own_id]
        new_ids = list(dict.fromkeys(filter(None, [*likely, *(n for n in free if _is_like_ids(after, n))])))
        roles = (new.own_id, new.shared_id, new.text, *new.owners.fields)
        for name, named in self._rows_named(
            id, [name for name in olds if name not in structure.links]
        ).items():
            now = self.became.get(name)
            if (now and now in roles) or self._is_set_aside(name):
                continue
            ways = [
                (each, new_id)
                for each in ([now] if now else [each for each in free if each not in self.became.values()])
                for new_id in new_ids[:_MOST_IDS]
                if each != new_id
            ]
            if way := next((way for way in ways if self._follows(name, named, *way)), None):
                self.match(name, way[0])
                link = Link(id, way[1])
            elif now and self._is_surely_link(name, id, named):
                link = Link(id, next(iter(new_ids), None))
            else:
                self._ask(name, id)
                continue
            structure.links[name] = link
            if id == (old.own_id or id):
                for explained, its_id in zip(structure.explained, link, strict=True):
                    explained[its_id or ""] = "it is the id that links point to, and has new values"

    def _rows_named(self, id: str, names: Iterable[str]) -> dict[str, dict[str, Fields]]:
        """For each field that holds the id of another row, some such ids with their rows."""
        before, sought = self.sides[0], dict[str, set[str]]()
        ids = [id_of(value) or "" for value in before.values.get(id, ())]
        are_numbers, lengths = all(map(str.isdigit, ids)), {len(self.hasher(each)) for each in ids}
        for name in names:
            if not are_numbers or guesses.may_link(name):
                held = (
                    each
                    for row in (before.sample if name in before.values else ())
                    for each in self._ids(row, name)
                    if (are_numbers or len(each) in lengths) and [each] != self._ids(row, id)
                )
                sought[name] = set(held)
        rows = self._rows_with(BEFORE, id, set().union(*sought.values()), len(before.rows))
        found = {name: {each: rows[each] for each in held & rows.keys()} for name, held in sought.items()}
        return {name: named for name, named in found.items() if named}

    def _follows(self, name: str, named: dict[str, Fields], now: str, new_id: str) -> bool:
        """Whether some link has a new value, and still names a row with the same text."""
        changes = [
            (named[was], value)
            for one, other in self.pairs
            for olds, news in [(self._ids(one, name), self._ids(other, now))]
            for was in olds
            for value in news
            if was in named and value not in olds
        ][:_MOST_PAIRS]
        text_of, (old, new), size = (
            ValueComparer(self.hasher).of_text,
            self.mappings,
            len(self.sides[AFTER].rows),
        )
        return any(
            value in rows and text_of(row.get(old.text)) == text_of(rows[value].get(new.text))
            for among in sorted({min(guesses.FIRST_ROWS, size), size})  # the first rows mostly show it
            for rows in [self._rows_with(AFTER, new_id, {value for _, value in changes}, among)]
            for row, value in changes
        )

    def _is_surely_link(self, name: str, id: str, named: dict[str, Fields]) -> bool:
        """A count or a label may be among the ids by chance. And the old ids may still be looked up."""
        if name in self.sides[0].layout.links or self.became[name] in self.sides[1].layout.links:
            return True
        if id == self.mappings[0].own_id and self.mappings[1].shared_id:
            return False
        ids = [id_of(row[id]) or "" for row in named.values()]
        if all(map(str.isdigit, ids)):
            return guesses.names_link(name)
        return guesses.may_link(name) or min(map(len, ids)) >= guesses.SHORTEST_RANDOM_ID

    def _ask(self, name: str, id: str) -> None:
        if name in self.became:
            self.sides[0].ask(
                f"Does `{name}` refer to other rows? It holds their old `{id}`, "
                "and the rows now have new ones.",
                *to_ignore("before", f"{LINKS}:{name}"),
            )

    def _is_set_aside(self, name: str) -> bool:
        return any(side.settings.ignores(each) for side in self.sides for each in (LINKS, f"{LINKS}:{name}"))

    def _ids(self, row: Fields, name: str) -> list[str]:
        return ids_in(row.get(name), self.hasher)

    def _rows_with(self, side: int, id: str, sought: set[str], among: int) -> dict[str, Fields]:
        rows = self.sides[side].rows
        if not sought:
            return {}
        found: Iterable[Any] = (
            rows.rows_holding(sought, 1, among, only=id)
            if self.hasher is no_hasher
            else rows.rows(f"FROM range({among}) t(n)")
        )
        return {each: row.fields for _, row in found for each in self._ids(row.fields, id) if each in sought}

    def _explain_positions(self, structure: Structure) -> None:
        """Where the other side has its order in another way, a position says nothing but that order."""
        if is_set_aside(*(side.settings for side in self.sides)):
            return
        orderings = [
            ordering_of(side.rows, side.settings, mapping, self.hasher)
            for side, mapping in zip(self.sides, self.mappings, strict=True)
        ]
        if orderings[BEFORE].is_sure or orderings[AFTER].evidence == "declared":
            matched = self.became.keys(), self.became.values()
            for at, ordering in enumerate(orderings):
                for name in ordering.by:
                    is_position = name == ordering.position or name in ordering.counters
                    if is_position and name not in matched[at]:
                        structure.explained[at][name] = "it only gives the order, which is compared"


def _is_like_ids(side: SampledSide, name: str) -> bool:
    values = side.values.get(name, [])
    are_words = all(type(v) is int or (type(v) is str and " " not in v and not instant_of(v)) for v in values)
    return are_words and len(set(values)) == len(side.sample) > 1
