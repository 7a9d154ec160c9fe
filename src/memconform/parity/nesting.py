"""Asking where the rows are, if a side seems to hold them inside documents.

Until that is answered nothing is compared: every row would seem to be lost, and every document new.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from memconform.base.machine import in_background
from memconform.parity.checks.listing import require_rows
from memconform.parity.guesses import TEXT_NAMES, leaf, normalize_name
from memconform.parity.mapping import Mapping, Pins, SideSettings
from memconform.parity.questions import Question, flag, old_or_new
from memconform.parity.side import Side
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.parity.tables.opening import UNSCANNABLE, dump_tables
from memconform.parity.tables.table import DumpTable
from memconform.parity.values import Fields, id_of, nested
from memconform.parity.workspace import listed_numbers
from memconform.rows.places import BELOW_HEADER, NOWHERE, NestedRowsError, holds_prose, is_prose, places_in
from memconform.stores.source import StoredRow, digest_of

_DOCUMENTS_SEEN = 100


def load_sides(old: Side, new: Side, known: Pins | Mapping) -> tuple[Question, ...]:
    """Loads both. If it gives questions, their rows cannot be compared yet."""
    dumps_after: Future[list[DumpTable]] = in_background(dump_tables, new.workspace, new.source)
    refused = [_load(old, dump_tables(old.workspace, old.source))]
    if not refused[0]:
        require_rows(old.source.name, len(old), None)
    refused.append(_load(new, dumps_after.result()))
    if isinstance(known, Mapping):
        return tuple(filter(None, refused))
    questions = []
    for at, (side, other, settings) in enumerate([(old, new, known.before), (new, old, known.after)]):
        question = refused[at]
        if not question and _is_open(side, settings):
            loaded = None if refused[1 - at] else other
            question = _about_header(side, loaded) or _about_lists(side, loaded, settings)
        questions.append(question)
    return tuple(filter(None, questions))


def _load(side: Side, dumps: Sequence[DumpTable]) -> Question | None:
    try:
        side.load(dumps)
    except NestedRowsError as refusal:
        why = "It is neither one row nor a known export."
        if len(refusal.places) == 1 and refusal.places[0].isidentifier():
            why += f" If `{refusal.places[0]}` is the id of an owner, give {{user_id}} instead."
        return _question(side, refusal.places, why)
    return None


def _is_open(side: Side, settings: SideSettings) -> bool:
    """Nobody has said what its rows are. Some formats declare that, and a snapshot cannot be read again."""
    is_declared = side.layout.conversation or side.layout.links or isinstance(side.source, StoreSnapshot)
    return bool(len(side)) and not settings.rows_at and not is_declared


def _question(side: Side, places: Sequence[str], why: str) -> Question:
    places = sorted(places)
    listed = " and ".join(f"`{place}`" for place in places)
    text = f"Does {side.source.name} hold its rows at {listed}? {why}"
    if any("{" in place for place in places):
        text += " The word in braces names the field that gets each key; you may choose another."
    return Question(text, (flag(side.word, "rows-at"), ",".join(places)))


def _about_header(side: Side, other: Side | None) -> Question | None:
    """The first line is unlike the next, and the other side has its values in every row."""
    in_first_file = min([first for first in side.files.values() if first] or [len(side)])
    lines = [] if side.source.is_live else [row.fields for row, _ in _first_rows(side)][:in_first_file]
    if len(lines) < 2:
        return None
    header, *rows = lines
    names = {name for row in rows for name in row}
    own = {id_of(value) for name, value in header.items() if name not in names and type(value) is str}
    common = set.intersection(*(set(row) for row in rows))
    if not own or 2 * len(common & header.keys()) > len(common):
        return None
    if other is not None:
        counts = Counter(value for row in other.sample for value in own & set(map(id_of, row.values())))
        wanted = {leaf(name) for name in header if name not in names}
        has_names = any(
            2 * count > len(other.sample) > 1 for name, count in other.names.items() if leaf(name) in wanted
        )
        if max(counts.values(), default=0) < 2 and not has_names:
            return None
    option = flag(side.word, "rows-at")
    return Question(
        f"Is the first line of {side.source.name} a header, whose fields belong to every row below it? "
        f"If it is a row, give {option} {NOWHERE}.",
        (option, BELOW_HEADER),
    )


def _about_lists(side: Side, other: Side | None, settings: SideSettings) -> Question | None:
    found = {
        place: items
        for place, items in _items_by_place(side).items()
        if not settings.ignores(place.partition(".{")[0])
    }
    theirs = _items_by_place(other) if found and other is not None else {}
    or_not = f"If each document is one row, give {flag(side.word, 'rows-at')} {NOWHERE}."
    if found and other is not None and (places := _like_rows_of(other, theirs, side, found)):
        return _question(
            side, places, f"The {old_or_new(other.word)} rows look like the items there. {or_not}"
        )
    places = [place for place, items in found.items() if any(map(_has_text, items))]
    if not places or settings.text_field:
        return None
    outside = [name for name in side.names if not any(_is_inside(name, place) for place in places)]
    texts = [name for name in outside if any(is_prose(row.get(name), leaf(name)) for row in side.sample)]
    if not texts:
        return _question(side, places, f"Its text seems to be only there. {or_not}")
    # Under a title, whole lists can be compared as they are, unless each item was rewritten.
    has_own_text = side.layout.text or any(leaf(name) in TEXT_NAMES for name in texts)
    if has_own_text or not theirs or other is None or isinstance(other.source, StoreSnapshot):
        return None
    ours, others = (
        {digest_of([item]) for items in each.values() for item in items} for each in (found, theirs)
    )
    if ours.isdisjoint(others):
        return _question(
            side, places, f"The lists in the {old_or_new(other.word)} store have other items. {or_not}"
        )
    return None


def _items_by_place(side: Side) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for document in _documents(side):
        for place, items in places_in(document).items():
            found.setdefault(place, []).extend(items)
    return found


def _like_rows_of(other: Side, theirs: Collection[str], side: Side, found: dict[str, list[Any]]) -> list[str]:
    """The places whose items have the texts of the other side's rows, or the names of their fields."""
    their_lists = {leaf(name) for row in other.sample for name, value in row.items() if type(value) is list}
    their_names = {normalize_name(part) for name in other.names for part in name.split(".")}
    their_texts = [set(_texts(other.sample, lists)) for lists in (1, 2)]
    places = []
    for place, items in found.items():
        if place in (*theirs, side.layout.namespace, side.layout.scope) or leaf(place) in their_lists:
            continue
        outside = [name for name in side.names if not _is_inside(name, place)]
        names = {normalize_name(name) for item in items if type(item) is dict for name in item}
        names -= set(map(leaf, outside))
        has_names = not place.endswith("}") and len(names & their_names) >= max(2, len(names) / 2)
        copies = set(_texts([row.get(name) for row in side.sample for name in outside], 1))
        shared = [(set(_texts(items, lists)) & texts) - copies for lists, texts in enumerate(their_texts, 1)]
        if has_names or (any(shared) and not _are_tags(items, len(shared[0]), len(copies & their_texts[0]))):
            places.append(place)
    return places


def _are_tags(items: list[Any], shared: int, shared_outside: int) -> bool:
    """Bare words that recur, or of which the other side has fewer than of the texts beside them."""
    return all(type(item) is str for item in items) and (
        2 * len(set(items)) <= len(items) or shared < shared_outside
    )


def _is_inside(name: str, place: str) -> bool:
    return f"{name}.".startswith(f"{place}.".partition("{")[0])


def _has_text(item: Any) -> bool:
    return isinstance(item, dict) and holds_prose(item)


def _documents(side: Side) -> Iterator[Fields]:
    """The first rows, with their objects whole where a table gives them so; and sampled rows with lists."""
    yield from (value or nested(row.fields) for row, value in _first_rows(side))
    if len(side) > _DOCUMENTS_SEEN:
        yield from (nested(row) for row in side.sample if list in map(type, row.values()))


def _first_rows(side: Side) -> Iterator[tuple[StoredRow, Fields | None]]:
    """Up to one that cannot be read where it lies. The survey of all rows will come to that."""
    numbers = range(min(side.tables[0].size, _DOCUMENTS_SEEN))
    with suppress(*UNSCANNABLE):
        side.prefetch(listed_numbers(numbers))
        yield from map(side.tables[0].read, numbers)


def _texts(value: Any, lists: int, name: str = "") -> Iterator[str]:
    """The prose inside at most so many lists."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _texts(member, lists, key)
    elif isinstance(value, list):
        for item in value if lists else ():
            yield from _texts(item, lists - 1)
    elif is_prose(value, name):
        yield value
