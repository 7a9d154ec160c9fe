"""A block of rows as columns of hashes, which are taken before the mapping is known."""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, islice, repeat
from operator import is_
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memconform.parity.flat_rows import FlatRow
from memconform.parity.hashes import Hashes, all_hashed, hashed_lists, hashed_texts, spelling_hash
from memconform.parity.sketches import PROJECTIONS
from memconform.parity.values import Fields, Spelling, column
from memconform.rows.templates import Values
from memconform.stores.owners import names_an_owner

_MOST_COLUMNS = 100  # more are mostly empty, so the rows themselves are cheaper
_GLANCE = 100  # values that tell whether a field has only a few
_NOTHING: Fields = {}


class Column(NamedTuple):
    rows: int  # that have the field, even as null
    types: frozenset[str]  # the names of its values' types, but for null's
    spellings: Hashes
    meanings: Hashes | None  # as a plain `Spelling` has them, unless they are namespaces
    pickled: tuple[bytes, ...] = ()  # lists of its values, if they may name owners

    @classmethod
    def absent(cls, size: int) -> "Column":
        nulls = np.zeros(size, np.uint64)
        return cls(0, frozenset(), nulls, nulls)


class Digest(NamedTuple):
    size: int
    columns: dict[str, Column] | None  # by dotted path; None if the rows must be read again
    hidden: NDArray[np.bool_]
    is_observed: NDArray[np.bool_]
    dimensions: Counter[int]  # of the vectors
    sketches: NDArray[np.float32] | None  # a line for the dimensions, and one for each projection

    def sketches_or_zeros(self) -> NDArray[np.float32]:
        return np.zeros((1 + PROJECTIONS, self.size), np.float32) if self.sketches is None else self.sketches


def digest_of(rows: Sequence[FlatRow]) -> Digest:
    _, _, fields, hidden, sketches, _, _, served = zip(*rows, strict=True)
    lines = np.zeros((1 + PROJECTIONS, len(rows)), np.float32) if any(sketches) else None
    for at, sketch in enumerate(sketches):
        if lines is not None and sketch:
            lines[: len(sketch), at] = sketch
    flags = np.array([list(map(bool, hidden)), [found is not None for found in served]])
    columns = _columns(fields_of(fields, shapes_of(fields)))
    dimensions = Counter(int(sketch[0]) for sketch in sketches if sketch)
    return Digest(len(rows), columns, flags[0], flags[1], dimensions, lines)


def digest_of_fields(size: int, fields: Iterable[Values]) -> Digest:
    """Of rows that are not yet flat, all served, and without vectors."""
    never = np.zeros(size, np.bool_)
    return Digest(size, _columns(fields), never, never, Counter(), None)


def joined(digests: Sequence[Digest]) -> Digest:
    """Small blocks are digested faster, and large ones are handled faster afterwards."""
    sizes, _, hidden, is_observed, dimensions, _ = zip(*digests, strict=True)
    tables = [digest.columns for digest in digests if digest.columns is not None]
    paths, columns, sketches = dict.fromkeys(chain.from_iterable(tables)), None, None
    if len(tables) == len(digests) and len(paths) <= _MOST_COLUMNS:
        columns = {path: _joined_column([table.get(path) for table in tables], sizes) for path in paths}
    if any(dimensions):
        sketches = np.hstack([digest.sketches_or_zeros() for digest in digests])
    counted = sum(dimensions, Counter[int]())
    return Digest(sum(sizes), columns, np.hstack(hidden), np.hstack(is_observed), counted, sketches)


def _joined_column(found: Sequence[Column | None], sizes: Sequence[int]) -> Column:
    parts = [
        part or Column.absent(size)._replace(pickled=(pickle.dumps([None] * size),))
        for part, size in zip(found, sizes, strict=True)
    ]
    rows, types, spellings, meanings, pickled = zip(*parts, strict=True)
    spelled = meant = np.hstack(spellings)
    if not all(map(is_, spellings, meanings)):
        meant = None if any(part is None for part in meanings) else np.hstack(meanings)  # type: ignore[assignment]
    return Column(
        sum(rows), frozenset().union(*types), spelled, meant, sum(pickled, ()) if all(pickled) else ()
    )


def shapes_of(rows: Sequence[Fields]) -> Counter[tuple[str, ...]]:
    return Counter(map(tuple, rows))


def fields_of(
    rows: Sequence[Fields], shapes: Mapping[tuple[str, ...], int], prefix: str = ""
) -> Iterator[Values]:
    counts: Counter[str] = Counter()
    for names, count in shapes.items():
        counts.update(dict.fromkeys(names, count))
    return (Values(prefix + name, count, column(rows, name)) for name, count in counts.items())


def _columns(fields: Iterable[Values]) -> dict[str, Column] | None:
    """Flattens nested objects as `flattened` does, unless two paths are spelled alike."""
    columns: dict[str, Column] = {}
    waiting = list(islice(fields, _MOST_COLUMNS + 1))
    for path, count, values in waiting:
        if len(waiting) > _MOST_COLUMNS:
            return None
        if dict in (types := set(map(type, values))):
            objects = [value if type(value) is dict else _NOTHING for value in values]
            waiting += islice(fields_of(objects, shapes_of(objects), f"{path}."), _MOST_COLUMNS)
            if not (count := count - list(map(type, values)).count(dict)):
                continue
            values, types = [None if type(v) is dict else v for v in values], types - {dict} | {NoneType}
        if path in columns:
            return None
        pickled = (pickle.dumps(values),) if names_an_owner(path.rpartition(".")[2]) else ()
        type_names = frozenset(kind.__name__ for kind in types - {NoneType})
        if pickled and types == {list}:
            columns[path] = Column(count, type_names, hashed_lists(values), None, pickled)
        else:
            columns[path] = Column(count, type_names, *_hashed(values, types), pickled)
    return columns


def _hashed(values: list[Any], types: set[type]) -> tuple[Hashes, Hashes]:
    if types <= {str, NoneType} and len(set(values[:_GLANCE])) <= _GLANCE // 2:
        texts = list(set(values) - {None})
        places = _places(values, [*texts, None])
        spelled, meant = (np.append(hashes, np.uint64(0))[places] for hashes in hashed_texts(texts))
        return spelled, spelled if np.array_equal(spelled, meant) else meant
    if types == {str}:
        return hashed_texts(values)
    spellings, meanings = np.zeros((2, len(values)), np.uint64)
    if str in types:
        is_text = list(map(is_, map(type, values), repeat(str)))
        at = np.array(is_text)
        spellings[at], meanings[at] = hashed_texts(list(compress(values, is_text)))
        if types == {str, NoneType}:
            return spellings, meanings
        values = [None if type(value) is str else value for value in values]
    # Most such fields have few values. To Python, 1, 1.0 and True are one key, and a list is none.
    keys = values if types <= {int, NoneType} else list(map(repr, values))
    distinct = dict(zip(keys, values, strict=True))
    places = _places(keys, distinct)
    spellings += np.fromiter(map(spelling_hash, distinct.values()), np.uint64)[places]
    meanings += all_hashed(list(map(Spelling().meaning, distinct.values())))[places]
    return spellings, meanings


def _places(values: Sequence[Any], distinct: Iterable[Any]) -> NDArray[np.intp]:
    return np.fromiter(map({key: at for at, key in enumerate(distinct)}.get, values), np.intp, len(values))
