"""Asking where a field that has a new name or place may have a new meaning too."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memconform.parity.guesses import LONGEST_YES, is_kept_copy, leaf, mark_named, words_of
from memconform.parity.learning.sampled import SampledSide
from memconform.parity.mapping import SideMapping
from memconform.parity.questions import Question, to_ignore
from memconform.parity.values import ValueComparer, id_of, instant_of, leaves


class _Doubt(NamedTuple):
    question: str
    is_likely: bool = True  # that the rename is meant


@dataclass(frozen=True)
class RenameQuestions:
    sides: tuple[SampledSide, SampledSide]
    mappings: tuple[SideMapping, SideMapping]
    renamed: Mapping[str, str]  # the fields that only their values show to be renamed, all of which agree

    def question(self, old: str, new: str) -> Question | None:
        if old in self.renamed and self._is_absorbed(new):
            question = f"`{old}` is gone. It had the same values as `{new}` has now. May it be lost?"
            return Question(question, to_ignore("before", old))
        doubts = [*self._of_place(old, new)]
        if old in self.renamed and new not in roles_of(self.mappings[1]):
            doubts += [*self._of_names(old, new), *self._of_values(old, new)]
        for question, is_likely in doubts:
            if is_likely:
                return Question(question, ("--field", f"{old}={new}"))
            # Such an answer should not be taken with all the others.
            return Question(f"{question} If that is meant, give --field {old}={new}.", ())
        return None

    def _is_absorbed(self, new: str) -> bool:
        """Two equal columns became one, as when `created_by` was always the owner."""
        before, after = self.mappings
        kind = after.owners.fields.get(new)
        return new == after.text or kind in before.owners.fields.values()

    def _of_place(self, old: str, new: str) -> Iterator[_Doubt]:
        before, after = self.sides[0].layout, self.sides[1].layout
        if old == before.expiry and new != after.expiry:
            yield _Doubt(
                f"The new store does not treat `{new}` as an expiry. Does the application act on it? If "
                "not, rows never expire."
            )
        elif new == after.expiry and old != before.expiry and mark_named(old) != "ends":
            yield _Doubt(f"Was `{old}` an expiry? It is now in `{new}`, so its rows will expire.", False)
        elif old in self.renamed and new in after.stamps and self._is_another_time(old, new):
            yield _Doubt(f"Did `{old}` become `{new}`? The store sets that time when it writes.", False)
        elif old != new and self._is_beside_a_lookalike(old, new):
            yield _Doubt(
                f"Does the application read `{new}`? It has the old values, and `{old}` has others.", False
            )
        elif self._is_put_away(old, new):
            parent = new.rpartition(".")[0]
            yield _Doubt(f"`{old}` is now inside `{parent}`. Does the application still act on it there?")

    def _is_another_time(self, old: str, new: str) -> bool:
        """A name in another language may mean the same time, unless the store's own words say otherwise."""
        before, after = self.sides
        own = {*before.layout.stamps, *before.layout.fills_in, *after.layout.stamps, *after.layout.fills_in}
        return leaf(old) in map(leaf, own) or leaf(new) in map(leaf, before.names)

    def _is_beside_a_lookalike(self, old: str, new: str) -> bool:
        """A copy stands in for a time that the store sets. But a column of its own shows a mere table."""
        after = self.sides[1]
        is_foreign = new in after.foreign_names
        return is_foreign and any(
            leaf(name) == leaf(old) for name in after.layout.stamps if name in after.rows.filled
        )

    def _is_put_away(self, old: str, new: str) -> bool:
        """Into an object of the application's own, where nothing may act on it."""
        parents = self.sides[0].parent_of(old), self.sides[1].parent_of(new)
        if not parents[1] or parents[0] or leaf(old.rpartition(".")[0]) == leaf(new.rpartition(".")[0]):
            return False
        may_hide = mark_named(old) or not _are_telling(self.sides[0], old)
        return mark_named(old) not in (None, "state") or bool(may_hide and is_kept_copy(parents[1]))

    def _of_names(self, old: str, new: str) -> Iterator[_Doubt]:
        asking, was, now = f"Did `{old}` become `{new}`?", self._words(0, old), self._words(1, new)
        if mark_named(new) not in (None, "state", mark_named(old)):
            yield _Doubt(f"{asking} It has those values, but an application may hide a row by it.", False)
        elif mark_named(old) == "ends" != mark_named(new) and new != self.sides[1].layout.expiry:
            yield _Doubt(f"{asking} If the application does not act on that, rows never expire.")
        elif _are_variants(was, now):
            yield _Doubt(f"{asking} It has the same values, but the two names mean different things.")
        elif was < now and is_kept_copy(" ".join(now - was)):
            yield _Doubt(f"{asking} If that is only a copy, the application has lost the field.")

    def _of_values(self, old: str, new: str) -> Iterator[_Doubt]:
        asking = f"Did `{old}` become `{new}`?"
        if not _are_telling(self.sides[0], old):
            yield _Doubt(
                f"{asking} It has so few different values that they may match by chance. If so, the field "
                "is lost."
            )
        elif self._owner_ids & self._labels(old):
            yield _Doubt(f"{asking} It holds the ids of owners, so it may decide who sees a row.")
        elif twin := next(
            (each for each in self.renamed if each != old and self._are_twins(old, each)), None
        ):
            yield _Doubt(f"{asking} `{twin}` is like it and has a new name too, so they may be swapped.")

    def _are_twins(self, one: str, other: str) -> bool:
        """As `sender` and `recipient` are by their values, and `valid_from` and `valid_to` by their names."""
        ones, others = self._labels(one), self._labels(other)
        if 2 * len(ones & others) > min(len(ones), len(others)):
            return self.sides[0].rows.ever_differ(one, other)
        return _are_variants(*(words_of(name.rpartition(".")[2]) for name in (one, other)))

    def _words(self, side: int, name: str) -> set[str]:
        """An object's name counts only where the field keeps its own, as in `allow.users`."""
        own, parent = name.rpartition(".")[2], self.sides[side].parent_of(name)
        keeps_its_name = leaf(name) == leaf(self.renamed.get(name, "") if side == 0 else self._olds[name])
        return words_of(own) | (words_of(parent) if keeps_its_name else set())

    @cached_property
    def _olds(self) -> dict[str, str]:
        return {new: old for old, new in self.renamed.items()}

    def _labels(self, name: str) -> set[str]:
        """Numbers and times are alike by chance."""
        values = (item for value in self.sides[0].values.get(name, ()) for item in leaves(value))
        return {v for v in values if type(v) is str and not instant_of(v) and any(map(str.isalpha, v))}

    @cached_property
    def _owner_ids(self) -> set[str | None]:
        scopes = map(self.mappings[0].owners.scope_of, self.sides[0].sample)
        return {id_of(id) for scope in scopes for _, id in scope or ()}


def roles_of(mapping: SideMapping) -> tuple[str | None, ...]:
    return mapping.own_id, mapping.shared_id, mapping.text, *mapping.owners.fields


def _are_variants(one: set[str], other: set[str]) -> bool:
    """Whether two names share a word, and each adds another: `ttl_seconds` and `ttl_days`."""
    return bool(one & other and one - other and other - one)


def _are_telling(side: SampledSide, name: str) -> bool:
    """A flag or a constant would agree by chance with a new field, such as `migrated`."""
    values = side.values.get(name, [])
    meanings = set(map(ValueComparer(untyped=(True, True)).meaning, values)) - {None, 0, 1}
    is_flag = len(meanings) == 2 and all(type(v) is str and len(v) <= LONGEST_YES for v in values)
    varies = len(meanings) + (len(values) < len(side.sample)) > 1
    return (varies and not is_flag) or any(map(instant_of, values))
