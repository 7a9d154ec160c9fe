"""A side while its mapping is learned."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from memconform.base.errors import InputError
from memconform.parity.levels import Owners, with_namespace_parts
from memconform.parity.mapping import SideSettings
from memconform.parity.questions import Question, flag, old_or_new
from memconform.parity.side import Side
from memconform.parity.values import Fields, instant_of
from memconform.stores.source import PLAIN, Layout

Pairs = list[tuple[Fields, Fields]]  # sampled rows, each with the row that it most likely became

_FIELDS_LISTED = 12


@dataclass(frozen=True)
class SampledSide:
    rows: Side
    settings: SideSettings
    sample: list[Fields]
    questions: list[Question] = field(default_factory=list)
    unsettled: set[str] = field(default_factory=set)  # the keys of its settings that those are about

    @classmethod
    def checked(cls, rows: Side, settings: SideSettings) -> "SampledSide":
        side = cls(rows, settings, [with_namespace_parts(fields, rows.layout) for fields in rows.sample])
        owners, word = Owners(rows.layout, settings.levels), rows.word
        if rows.layout.scope and settings.levels:
            raise InputError(
                f"the {old_or_new(word)} rows have a field `scope`, so {side.flag('levels')} does not apply"
            )
        if owners.parts and not rows.layout.namespace:
            raise InputError(
                f"the {old_or_new(word)} rows have no namespace, so write each level as FIELD=KIND, as in "
                "user_id=user"
            )
        for name in (settings.id_field, settings.text_field, *(() if rows.is_part else owners.fields)):
            if name is not None:
                require_field(name, rows.names, word)
        return side

    @property
    def layout(self) -> Layout:
        return self.rows.layout

    @property
    def word(self) -> str:
        return self.rows.word

    @cached_property
    def names(self) -> dict[str, None]:
        """The names of the fields that the user has not set aside, in order."""
        return dict.fromkeys(name for name in self.rows.names if not self.settings.ignores(name))

    @cached_property
    def values(self) -> dict[str, list[Any]]:
        """The sampled values of each field that has any."""
        values: dict[str, list[Any]] = {}
        for fields in self.sample:
            for name, value in fields.items():
                if value is not None:
                    values.setdefault(name, []).append(value)
        return values

    @cached_property
    def foreign_names(self) -> set[str]:
        """The top-level fields that this kind of store would not have."""
        places = self.layout.places
        return {name for name in self.names if places and name.partition(".")[0] not in places}

    def parent_of(self, name: str) -> str:
        """The object that holds a field, apart from a store's own, such as `metadata`."""
        parents = name.split(".")[:-1]
        return ".".join(parents if self.layout.name in PLAIN else parents[1:])

    def is_empty(self, name: str) -> bool:
        return all(value == "" for value in self.values.get(name, ())) and (
            name in self.values or name not in self.rows.filled
        )

    def has_words_in(self, name: str, most: int = 1) -> bool:
        """Whether every sampled row has a whole number or one word there, as an id or an owner would be."""
        values = self.values.get(name, ())
        return len(values) == len(self.sample) and all(
            type(v) is int or (type(v) is str and v.count(" ") < most and not instant_of(v)) for v in values
        )

    def flag(self, name: str) -> str:
        return flag(self.word, name)

    def ask(self, question: str, *flags: str, about: str = "") -> None:
        self.questions.append(Question(question, flags))
        self.unsettled.add(about)


def is_one_library(old: SampledSide, new: SampledSide) -> bool:
    """A table with a column called `memory` is read as mem0's, but its other columns show that it is not."""
    foreign = [side.foreign_names for side in (old, new) if side.layout.places]
    is_library = old.layout.name == new.layout.name and old.layout.name not in PLAIN
    return is_library and (len(foreign) < 2 or foreign[0] == foreign[1])


def require_field(name: str, names: Collection[str], word: str) -> None:
    if name not in names:
        close = get_close_matches(name, names, n=1)
        hint = f"did you mean {close[0]}?" if close else f"they have {listed(names)}"
        raise InputError(f"no {old_or_new(word)} row has the field {name}; {hint}")


def listed(names: Iterable[str]) -> str:
    ordered = list(names)
    return ", ".join(ordered[:_FIELDS_LISTED]) + ", ..." * (len(ordered) > _FIELDS_LISTED)
