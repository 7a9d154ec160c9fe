"""Learning where each side has its ids and texts, and so which sampled row became which."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memconform.base.errors import InputError
from memconform.parity.learning.sampled import Pairs, SampledSide, kind_named, leaf, listed
from memconform.parity.levels import with_parts
from memconform.parity.values import Fields, gist_of, id_of, instant_of, unsealed

_TEXT_NAMES = {
    "text",
    "content",
    "memory",
    "document",
    "data",
    "pagecontent",
    "body",
    "note",
    "fact",
    "message",
}
_ID_NAMES = ("id", "recordid", "memoryid", "uuid", "key", "docid")
_MOST_MATCHES = 20  # a value that more rows have does not tell which row is which
# The first part of the rows after is enough to learn from, if it shows what became of every field.
_FIRST_SHARE, _FIRST_ROWS, _ENOUGH_PAIRS = 16, 50_000, 10


class Anchors(NamedTuple):
    text: str
    own_id: str | None
    shared_id: str | None


class _ValueMatch(NamedTuple):
    """A value of a sampled row, found again in a row after."""

    old: int
    old_field: str
    new: int
    new_field: str


def only_anchors(side: SampledSide) -> Anchors:
    return Anchors(_chosen_text(side, Counter()), _own_id(side), _own_id(side))


def learned_anchors(
    old: SampledSide, new: SampledSide, seal: Callable[[str], str]
) -> tuple[tuple[Anchors, Anchors], Pairs]:
    old_id, old_texts, new_texts = _own_id(old), _possible_texts(old), _possible_texts(new)
    repeats = _value_matches(
        old,
        [*old_texts, *filter(None, [old_id])],
        new,
        None if seal is unsealed else lambda text: (text, seal(text)),
    )
    if not any(match.old_field in old_texts for match in repeats):  # every text may have been damaged
        repeats += _value_matches(old, old_texts, new, lambda text: (gist_of(text),))
    of_texts = [match for match in repeats if match.old_field in old_texts and match.new_field in new_texts]
    old_text = _chosen_text(old, Counter(match.old_field for match in of_texts))
    new_text = _chosen_text(
        new, Counter(match.new_field for match in of_texts if match.old_field == old_text)
    )
    by_text = {(e.old, e.new) for e in of_texts if (e.old_field, e.new_field) == (old_text, new_text)}
    of_ids = [match for match in repeats if match.old_field == old_id and match.new_field != new_text]
    shared_id = new.settings.id_field or _shared_id(
        old, new, new_text, of_ids, _paired(old, new, _likeliest(old, new, by_text))
    )
    by_id = {(match.old, match.new) for match in of_ids if match.new_field == shared_id}
    anchors = (
        Anchors(old_text, old_id, old_id if shared_id else None),
        Anchors(new_text, new.layout.id or _own_id(new), shared_id if old_id else None),
    )
    return anchors, _paired(old, new, _likeliest(old, new, by_id | by_text))


def _paired(old: SampledSide, new: SampledSide, numbers: list[tuple[int, int]]) -> Pairs:
    return [(old.sample[one], with_parts(new.rows[other].fields, new.layout)) for one, other in numbers]


def _own_id(side: SampledSide) -> str | None:
    if declared := side.settings.id_field or side.layout.id:
        return declared
    named = [name for name in side.rows.names if leaf(name) in _ID_NAMES and not kind_named(name)]
    return min(named, key=lambda name: (name.count("."), _ID_NAMES.index(leaf(name))), default=None)


def _possible_texts(side: SampledSide) -> list[str]:
    """The field that the user or the store names, else those with a usual name, else all that hold text."""
    holding = dict.fromkeys(
        name
        for fields in side.sample
        for name, value in fields.items()
        if isinstance(value, str)
        and value
        and name in side.rows.names
        and (not instant_of(value) or name == side.layout.text or leaf(name) in _TEXT_NAMES)
    )
    is_declared = side.layout.text in holding
    if is_declared and side.layout.namespace and not side.settings.text_field:  # an index may be of any field
        return [name for name in holding if name == side.layout.text or leaf(name) in _TEXT_NAMES]
    if side.settings.text_field or is_declared:
        return [side.settings.text_field or side.layout.text or ""]
    levels = [level.partition("=")[0] for level in (*side.settings.levels, *(side.layout.levels or ()))]
    taken = {_own_id(side), *levels, *side.layout.bookkeeping}
    free = [name for name in holding if name not in taken and not leaf(name).endswith("id")]
    if usual := [name for name in free if leaf(name) in _TEXT_NAMES]:
        return usual
    if side.word == "after":  # its own field may be empty because the texts were lost
        return [*free, *(name for name in side.rows.names if name == side.layout.text)]
    # Rows without their text still have labels, such as a role or a status.
    has_prose = any(_is_prose(fields.get(name)) for name in free for fields in side.sample)
    return free if has_prose and not side.layout.text else []


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and (" " in value or not value.isascii())


def _chosen_text(side: SampledSide, repeats: Counter[str]) -> str:
    possible = _possible_texts(side)
    if len(possible) > 1:  # a memory is longer than a label, which the other side repeats as well
        average = {name: _average_length(side, name) for name in possible if repeats[name]}
        longest = max(average.values(), default=0)
        repeated = [name for name, length in average.items() if 2 * length > longest]
        damaged = [name for name in possible if repeated and _is_like_the_text(side, name, repeated[0])]
        own = [name for name in possible if name == side.layout.text]
        possible = list(dict.fromkeys(repeated + damaged)) or own or possible
        if len(possible) > 1 and not side.rows.ever_differ(*possible):
            del possible[1:]
    if len(possible) == 1:
        return possible[0]
    found = f"it may be in any of {listed(possible)}" if possible else f"they have {listed(side.rows.names)}"
    raise InputError(
        f"cannot tell where the rows {side.word} have their text; {found}. "
        f"Name the field with {side.flag('text-field')}."
    )


def _is_like_the_text(side: SampledSide, name: str, text: str) -> bool:
    """The application may read this one, while the intact text is only a copy that was kept beside it."""
    gists = [[gist_of(str(fields.get(field) or "")) for field in (name, text)] for fields in side.sample]
    alike = sum(bool(one) and other.startswith(one) for one, other in gists)
    return leaf(name) in _TEXT_NAMES and 2 * alike > len(gists)


def _average_length(side: SampledSide, name: str) -> float:
    return sum(len(text) for row in side.sample if isinstance(text := row.get(name), str)) / len(side.sample)


def _value_matches(
    old: SampledSide, names: list[str], new: SampledSide, forms: Callable[[str], tuple[str, ...]] | None
) -> list[_ValueMatch]:
    """Two samples of a large store have few rows in common, so one sample is sought in all rows after."""
    sampled: dict[str, list[tuple[int, str]]] = {}
    for number, fields in enumerate(old.sample):
        for name in names:
            if (value := id_of(fields.get(name))) and (form := forms(value)[0] if forms else value):
                sampled.setdefault(form, []).append((number, name))
    # A value that many sampled rows have tells nothing, and most rows after may have it too.
    sampled = {form: places for form, places in sampled.items() if len(places) <= _MOST_MATCHES}
    if len(new.rows) > _FIRST_ROWS:
        matches = _matches_among(sampled, new, forms, max(len(new.rows) // _FIRST_SHARE, _FIRST_ROWS))
        found = {match.old for match in matches}
        shown = Counter(
            name for number in found for name, value in old.sample[number].items() if value is not None
        )
        if all(shown[name] >= _ENOUGH_PAIRS for name in old.values):
            return matches
    return _matches_among(sampled, new, forms, len(new.rows))


def _matches_among(
    sampled: dict[str, list[tuple[int, str]]],
    new: SampledSide,
    forms: Callable[[str], tuple[str, ...]] | None,
    rows: int,
) -> list[_ValueMatch]:
    found: dict[tuple[str, str], list[int]] = {}
    candidates = (
        new.rows.rows(f"FROM range({rows}) t(n)")
        if forms
        else new.rows.rows_holding(sampled, _MOST_MATCHES + 1, rows)
    )
    for number, row in candidates:
        for name, held in row.fields.items():
            if type(held) is str or type(held) is int:
                for form in forms(str(held)) if forms else (str(held),):
                    if form in sampled:
                        numbers = found.setdefault((form, name), [])
                        if len(numbers) <= _MOST_MATCHES and number not in numbers:
                            numbers.append(number)
    return [
        _ValueMatch(*place, number, name)
        for (form, name), numbers in found.items()
        if len(numbers) <= _MOST_MATCHES
        for place in sampled[form]
        for number in numbers
    ]


def _shared_id(
    old: SampledSide, new: SampledSide, text: str, repeats: list[_ValueMatch], by_text: Pairs
) -> str | None:
    """The field after in which the old ids survived, if any."""
    own, old_id = _own_id(new), _own_id(old) or ""
    ids = [(id, other) for one, other in by_text if (id := id_of(one.get(old_id)))]
    agreeing = Counter(
        name
        for id, other in ids
        for name, value in other.items()
        if name != text and name in new.rows.names and id_of(value) == id
    )
    best = max(agreeing, key=lambda name: (agreeing[name], name == own), default=None)
    # Two stores that both count from 1 share ids by chance, up to the first gap; no others do.
    may_count = best == own and not new.layout.scope and all(id.isdigit() for id, _ in ids)
    if best and (agreeing[best] == len(ids) if may_count else 2 * agreeing[best] > len(ids)):
        return best
    sure = Counter(match.new_field for match in repeats if not str(old.sample[match.old][old_id]).isdigit())
    if own in sure:
        return own
    unchallenged = Counter[str]() if by_text else Counter(match.new_field for match in repeats)
    return max(unchallenged, key=unchallenged.__getitem__, default=None)


def _likeliest(old: SampledSide, new: SampledSide, candidates: set[tuple[int, int]]) -> list[tuple[int, int]]:
    """One partner for each row: the one with which it has the most values in common."""
    partners = {number: with_parts(new.rows[number].fields, new.layout) for _, number in candidates}
    old_values = {number: set(_values(old.sample[number])) for number, _ in candidates}
    new_values = {number: set(_values(fields)) for number, fields in partners.items()}
    chosen: dict[int, int] = {}
    taken = set()
    for one, other in sorted(candidates, key=lambda at: (-len(old_values[at[0]] & new_values[at[1]]), at)):
        if one not in chosen and other not in taken:
            chosen[one] = other
            taken.add(other)
    return list(chosen.items())


def _values(fields: Fields) -> Iterator[str | None]:
    for value in fields.values():
        if isinstance(value, list):  # a scope
            yield from (id_of(level[-1]) for level in value if level and isinstance(level, list | tuple))
        else:
            yield id_of(value)
