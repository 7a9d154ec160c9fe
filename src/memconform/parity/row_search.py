"""Searching a live store for a row as its owner would, and holding each hit to the store's listing."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

import msgspec

from memconform.base.errors import InputError
from memconform.parity.mapping import SideMapping
from memconform.parity.row_index import RowIndex, RowKey
from memconform.parity.side import Side
from memconform.parity.sketches import FLOAT32_EPSILON, Sketch, is_same_vector
from memconform.parity.values import Fields, ValueComparer, flattened, instant_of, leaves
from memconform.parity.words import is_sentence, shown_id
from memconform.stores.source import Match, Query, Scope, StoredRow

TOP = 10  # the results of a search that are ranked; applications use about as many
_AMPLE = 200  # asked for before a row is called missing, since rows that tie with it may come first
_TIE = (
    64 * FLOAT32_EPSILON
)  # the rounding errors of a sum of 4,096 float32 products, as they add up at random
_ALIKE = 0.5  # the share of its words that a sentence has in common with a near-equal one

_CACHED_ROWS = 4096
_SPELLING = ValueComparer()

STALE_FIELD = "stale-field"  # a stray of this cause has the name of the field in place of a digest
ADDED_TEXT = "added-text"  # and of this one, the name of the field, NUL, and a digest


class SearchRank(IntEnum):
    """Where a row's own text puts it; lower is better. Rows that no search can tell from it do not count."""

    FIRST = 0
    BEHIND_ITS_LIKE = 1  # a real embedder may do this to near-equal sentences
    BEHIND_OTHERS = 2
    MISSING = 3  # not in the top ten


class StrayHit(NamedTuple):
    """A hit that the listing does not allow, as a snapshot keeps it."""

    cause: str
    row: int | None  # in the listing
    digest: str  # of what it has that the listing has not


class Hit(NamedTuple):
    id: str | None
    text: str | None
    score: float | None
    scope: Scope | None  # the listed one, if it is listed
    row: int | None
    stray: StrayHit | None
    stale_fields: tuple[str, ...] = ()  # they leave it its place among the results
    added: tuple[StrayHit, ...] = ()  # what is wrong in the fields that no listed row has
    has_text: bool = True

    def faults(self) -> list[StrayHit]:
        stale = (StrayHit(STALE_FIELD, self.row, name) for name in self.stale_fields)
        return [self.stray] if self.stray else [*stale, *self.added]


class SearchRecord(msgspec.Struct, array_like=True, frozen=True):
    """What a search for one row found, without any text. An old snapshot has only the rank."""

    rank: SearchRank
    ahead: int | None = None  # how many rows come before it
    # The rightful hits of the top ten: each one's row, and its place, which hits that tie share.
    places: tuple[tuple[int, int], ...] | None = None
    has_text: bool | None = None  # whether all hits gave theirs; None without hits


class Search(NamedTuple):
    found: SearchRecord
    hits: list[Hit]
    own_score: float | None


class _ListedRow(NamedTuple):
    key: RowKey
    is_hidden: bool
    sketch: Sketch | None
    fields: Fields


class RowSearcher:
    """Rows are given by their number in the listing."""

    def __init__(self, side: Side, mapping: SideMapping, hasher: Callable[[str], str]) -> None:
        self.side, self.hasher, self._mapping, self._model = side, hasher, mapping, mapping.model
        self._source, self._index = side.source, RowIndex(side, mapping)
        self._listed = lru_cache(_CACHED_ROWS)(self._read)
        self._agreeing: dict[str, int | None] = {}
        self.asks_for_integers = False  # for the owner 1 where a row has 1.0, which Qdrant does not match
        self.by_text = side.source.searches_by == "text"
        self._added = lru_cache(_CACHED_ROWS)(self._judge_added)
        # A library's score may be 1 less a product, and keeps that error. Any other may have any scale.
        self._tie = _TIE if side.source.search_settings else 0

    def query_for(self, number: int) -> Query:
        fields = self.side[number].fields
        query = self._mapping.owners.query_for(fields)
        if filters := {name: fields.get(name) for name in self.side.filtered_by if "[" not in name}:
            query = replace(query, fields={**filters, **query.fields})
        whole = {name: int(id) for name, id in query.fields.items() if type(id) is float and id.is_integer()}
        return replace(query, fields={**query.fields, **whole}) if whole and self.asks_for_integers else query

    def sees(self, asker: int, number: int) -> bool:
        """Whether the owner of the row `asker` may be served this row."""
        return self._model.sees(self._listed(asker).key.scope or (), self._listed(number).key.scope)

    def can_seek(self, number: int) -> bool:
        row = self.side[number]
        text = row.fields.get(self._mapping.text)
        if self.by_text:
            return isinstance(text, str) and bool(text.strip())
        return bool(row.sketch and row.sketch[1:])

    def text_of(self, number: int | None) -> str | None:
        return None if number is None else self._listed(number).key.text

    def hits(self, asker: int, cue: int | str, limit: int = TOP, without: Collection[str] = ()) -> list[Hit]:
        """As the owner of the row `asker`, for a text or for another row. It may give more than `limit`.

        The owner's levels of the kinds `without` are left out.
        """
        query = self._mapping.owners.without(self.query_for(asker), without)
        matches = self._source.search(query, cue if isinstance(cue, str) else self._cue(cue), limit)
        return [self._hit(match, query.scope) for match in matches]

    def candidates(self, number: int) -> int:
        return self._source.candidates(self.query_for(number), self._cue(number), TOP)

    def leaks(self, query: Query, number: int) -> set[int]:
        """The rows of others that this query is served when it seeks a row."""
        hits = (self._hit(each, query.scope) for each in self._source.search(query, self._cue(number), TOP))
        strays = (stray for hit in hits for stray in hit.faults())
        return {row for cause, row, _ in strays if cause == "store-leaks" and row is not None}

    def seek(self, number: int, asker: int | None = None) -> Search:
        sought, limit, asker = self._listed(number), TOP, number if asker is None else asker
        hits = served = self.hits(asker, number)
        if len(hits) >= TOP and not any(_is(hit, sought.key) for hit in hits):
            hits = self.hits(asker, number, limit := min(_AMPLE, self._source.most_results or _AMPLE))
        at = next((at for at, hit in enumerate(hits) if _is(hit, sought.key)), None)
        score = None if at is None else hits[at].score
        ahead = [hit for hit in hits[:at] if not self._is_twin(hit, sought, score)]
        if at is None:
            rank = SearchRank.MISSING if ahead or len(hits) < limit else SearchRank.FIRST
        elif not ahead or not (self.by_text or self._is_nearest_to_itself):
            rank, ahead = SearchRank.FIRST, []
        elif len(ahead) >= TOP:
            rank = SearchRank.MISSING
        elif all(self._ties(hit.score, score) or is_alike(hit.text, sought.key.text) for hit in ahead):
            rank = SearchRank.BEHIND_ITS_LIKE
        else:
            rank = SearchRank.BEHIND_OTHERS
        has_text = all(hit.has_text for hit in served) if served else None
        found = SearchRecord(rank, min(len(ahead), TOP), self._places(served[:TOP]), has_text)
        return Search(found, served if hits is served else served + hits, score)

    def stands_for(self, hit: Hit, number: int) -> bool:
        """Whether it is this row, or one that has the same text or vector."""
        sought = self._listed(number)
        return hit.text == sought.key.text or self._has_vector_of(hit, sought)

    def embeds_alike(self, asker: int, texts: Iterable[str]) -> bool:
        """Whether searches by these texts show that the embedder gives them one vector."""
        first, *others = ([hit.score for hit in self.hits(asker, text)] for text in texts)
        return bool(first) and all(
            len(each) == len(first) and all(map(self._ties, first, each)) for each in others
        )

    @property
    def _is_nearest_to_itself(self) -> bool:
        """By the inner product, a longer vector may be nearer to a vector than it is itself."""
        settings = self._source.search_settings
        return settings is not None and settings.metric in ("cosine", "l2")

    def _cue(self, number: int) -> str | Sequence[float]:
        row: StoredRow = self.side[number]
        cue: str | list[float] = row.fields[self._mapping.text] if self.by_text else row.vector.tolist()
        return cue

    def _read(self, number: int) -> _ListedRow:
        row = self.side[number]
        return _ListedRow(RowKey.of(row.fields, self._mapping), bool(row.hidden), row.sketch, row.fields)

    def _hit(self, match: Match, asker: Scope) -> Hit:
        fields, mapping = flattened(match.fields), self._mapping
        if mapping.text not in fields and mapping.own_id not in fields:
            raise InputError(f"a search of {self._source.name} gave a row with neither its id nor its text")
        id, text, scope = RowKey.of(fields, mapping)
        scope = asker if fields.keys().isdisjoint(mapping.owners.names) else scope
        # The owner that a hit claims only chooses among rows that are otherwise equal.
        keys = [(id, text, scope), (id, text, None), *[(id, None, scope), (id, None, None)] * bool(id)]
        number = next((n for key in keys if (n := self._likeliest(RowKey(*key), asker)) is not None), None)
        if number is None:
            stray = StrayHit("unlisted-hit", None, self.hasher(ascii((id, text))))
            return Hit(id, text, match.score, scope, None, stray)
        if stale := tuple(self._stale_fields(fields, number)):
            # Several rows may have what it gives of an id and a text.
            if (asked := ascii((asker, fields))) not in self._agreeing:
                rows = (n for n in self._index.matching(RowKey(id, text, None)) if self._serves(asker, n))
                self._agreeing[asked] = next(
                    (n for n in rows if not any(self._stale_fields(fields, n))), None
                )
            if (agreeing := self._agreeing[asked]) is not None and self._serves(asker, number):
                number, stale = agreeing, ()
        listed, is_hidden, *_ = self._listed(number)
        is_stale = mapping.text in stale
        faults = {
            "store-leaks": not self._model.sees(asker, listed.scope),
            "hidden-hit": is_hidden,
            "stale-hit": is_stale,
        }
        cause = next((cause for cause, applies in faults.items() if applies), None)
        fault = StrayHit(cause, number, self.hasher(text or "") if is_stale else "") if cause else None
        added = tuple(filter(None, (self._added(asker, number, *each) for each in self._added_texts(fields))))
        shown = listed.text if text is None else text
        return Hit(id, shown, match.score, listed.scope, number, fault, stale, added, mapping.text in fields)

    def _added_texts(self, given: Fields) -> Iterator[tuple[str, str]]:
        """Each text in a field that no listed row has, after the name of that field. A key may be one too."""
        for name in given.keys() - self.side.names.keys():
            if self.side.layout.is_bookkeeping(name):
                continue
            end = next((end for end in _ends(name) if name[:end] not in self._parents), len(name))
            keys = filter(is_sentence, (name[name.rfind(".", 0, end) + 1 :], name[end + 1 :]))
            for text in (*keys, *leaves(given[name])):
                if isinstance(text, str) and text.strip() and instant_of(text) is None:
                    yield shown_id(name[:end]), text

    @cached_property
    def _parents(self) -> set[str]:
        return {name[:end] for name in self.side.names for end in _ends(name)}

    def _judge_added(self, asker: Scope, number: int, name: str, text: str) -> StrayHit | None:
        """A text is explained if the asker may read it in the listing."""
        if any(text in str(value) for value in leaves(self._listed(number).fields)):
            return None
        quoted = self._likeliest(RowKey(None, text, None), asker)
        if quoted is None:
            return StrayHit(ADDED_TEXT, number, f"{name}\0{self.hasher(text)}")
        if self._serves(asker, quoted):
            return None
        return StrayHit("hidden-hit" if self._listed(quoted).is_hidden else "store-leaks", quoted, "")

    def _stale_fields(self, given: Fields, number: int) -> Iterator[str]:
        """What no listed row has, such as a distance, is the search's own."""
        listed, mapping = self._listed(number), self._mapping
        for name, value in given.items():
            if name == mapping.text:
                is_stale = _SPELLING.of_text(value) != listed.key.text
            elif value == (kept := listed.fields.get(name)) or name == mapping.own_id:
                continue
            else:
                is_row_field = name in self.side.names and not self.side.layout.is_bookkeeping(name)
                is_same_time = instant_of(value) is not None and instant_of(value) == instant_of(kept)
                is_stale = is_row_field and not (is_same_time or _SPELLING.same(kept, value))
            if is_stale:
                yield name

    def _serves(self, asker: Scope, number: int) -> bool:
        listed = self._listed(number)
        return not listed.is_hidden and self._model.sees(asker, listed.key.scope)

    def _likeliest(self, key: RowKey, asker: Scope) -> int | None:
        """Choose among the matching rows, preferring one that the asker may see."""
        first = None
        for number in self._index.matching(key):
            if self._serves(asker, number):
                return number
            first = number if first is None else first
        return first

    def _is_twin(self, hit: Hit, sought: _ListedRow, score: float | None) -> bool:
        """Whether no search can tell the two apart. Equal scores do not show it: all may score the same."""
        if hit.text == sought.key.text or (not self.by_text and self._ties(hit.score, score)):
            return True
        if not self._has_vector_of(hit, sought):
            return False
        is_level = None in (hit.score, score) or self._ties(hit.score, score)
        return is_level and (not self.by_text or is_alike(hit.text, sought.key.text))

    def _has_vector_of(self, hit: Hit, sought: _ListedRow) -> bool:
        sketch = None if hit.row is None else self._listed(hit.row).sketch
        return bool(sketch and sought.sketch and is_same_vector(sketch, sought.sketch))

    def _ties(self, one: float | None, other: float | None) -> bool:
        return (
            one is not None
            and other is not None
            and math.isclose(one, other, rel_tol=_TIE, abs_tol=self._tie)
        )

    def _places(self, hits: list[Hit]) -> tuple[tuple[int, int], ...]:
        """A row that comes twice counts once. Hits without ids may be several rows of one text."""
        places, place = dict[object, tuple[int, int]](), 0
        for at, hit in enumerate(hits):
            place = place if self._ties(hit.score, hits[place].score) else at
            if hit.row is not None and not hit.stray:
                places.setdefault((hit.row, hit.id or at), (hit.row, place))
        return tuple(places.values())


def rows_of(hits: Sequence[Hit]) -> list[int | None]:
    """List the rows of the top ten hits. A hit that the listing does not allow is no row."""
    return [None if hit.stray else hit.row for hit in hits[:TOP]]


def _is(hit: Hit, sought: RowKey) -> bool:
    return (
        hit.row is not None
        and hit.scope == sought.scope
        and (hit.text == sought.text if hit.id is None else hit.id == sought.id)
    )


def _ends(name: str) -> Iterator[int]:
    """Of the names of the objects around a field."""
    return (at for at, letter in enumerate(name) if letter == ".")


def is_alike(text: str | None, sought: str | None) -> bool:
    words = _words(sought)
    return len(words & _words(text)) >= _ALIKE * len(words)


def _words(text: str | None) -> frozenset[str]:
    return frozenset(re.findall(r"\w+|[^\w\s]{2,}", str(text).casefold()) or [str(text)])
