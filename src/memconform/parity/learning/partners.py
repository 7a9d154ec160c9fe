"""Finding which rows after the sampled rows before most likely became."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memconform.parity.guesses import ENOUGH_PAIRS, FIRST_ROWS, FIRST_SHARE, MOST_MATCHES
from memconform.parity.learning.sampled import Pairs, SampledSide
from memconform.parity.levels import with_namespace_parts
from memconform.parity.values import Fields, id_of

Forms = Callable[[str], tuple[str, ...]] | None  # under which a text is sought; the first is the sample's
_Sought = dict[str, list[tuple[int, str]]]  # each form, with the sampled rows and fields that have it


class ValueMatch(NamedTuple):
    """A value of a sampled row, found again in a row after."""

    old: int
    old_field: str
    new: int
    new_field: str


def value_matches(old: SampledSide, names: list[str], new: SampledSide, forms: Forms) -> list[ValueMatch]:
    """Two samples of a large store have few rows in common, so one sample is sought in all rows after."""
    sought: _Sought = {}
    for number, fields in enumerate(old.sample):
        for name in names:
            if (value := id_of(fields.get(name))) and (form := forms(value)[0] if forms else value):
                sought.setdefault(form, []).append((number, name))
    if len(new.rows) > FIRST_ROWS:
        matches = _matches_among(sought, new, forms, max(len(new.rows) // FIRST_SHARE, FIRST_ROWS))
        found = (old.sample[number] for number in {match.old for match in matches})
        shown = Counter(name for fields in found for name in fields if fields[name] is not None)
        if all(shown[name] >= ENOUGH_PAIRS for name in old.values):
            return matches
    return _matches_among(sought, new, forms, len(new.rows))


def _matches_among(sought: _Sought, new: SampledSide, forms: Forms, rows: int) -> list[ValueMatch]:
    most = MOST_MATCHES**2
    found: dict[tuple[str, str], list[int]] = {}
    candidates = (
        new.rows.rows(f"FROM range({rows}) t(n)") if forms else new.rows.rows_holding(sought, most, rows)
    )
    for number, row in candidates:
        for name, held in row.fields.items():
            if type(held) is str or type(held) is int:
                for form in set(forms(str(held))) if forms else (str(held),):
                    if form in sought and len(numbers := found.setdefault((form, name), [])) < most:
                        numbers.append(number)
    # Of a value that many rows have, a few rows are enough. Their other values tell which is which.
    return [
        ValueMatch(*place, number, name)
        for (form, name), numbers in found.items()
        if len(numbers) < most or len(sought[form]) > MOST_MATCHES
        for place in sought[form][: 2 * MOST_MATCHES]
        for number in numbers
    ]


def likeliest_pairs(old: SampledSide, new: SampledSide, candidates: set[tuple[int, int]]) -> Pairs:
    """One partner for each row: the one with which it has the most values in common."""
    partners = {
        n: with_namespace_parts(new.rows[n].fields, new.layout) for n in {number for _, number in candidates}
    }
    old_values = {n: set(_values(old.sample[n])) for n in {number for number, _ in candidates}}
    new_values = {number: set(_values(fields)) for number, fields in partners.items()}
    chosen: dict[int, int] = {}
    taken = set()
    for one, other in sorted(candidates, key=lambda at: (-len(old_values[at[0]] & new_values[at[1]]), at)):
        if one not in chosen and other not in taken:
            chosen[one] = other
            taken.add(other)
    return [(old.sample[one], partners[other]) for one, other in chosen.items()]


def _values(fields: Fields) -> Iterator[str | None]:
    for value in fields.values():
        if isinstance(value, list):  # a scope
            yield from (id_of(level[-1]) for level in value if level and isinstance(level, list))
        elif value is not None:
            yield id_of(value)
