"""What parity reads: the rows of a dump or a store with all their fields, and what is known of them.

A field is named by its dotted path, such as `metadata.topic`.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from memconform_suite.store_model.visibility import Visibility

Level = tuple[str, str]  # a kind and an id
Scope = tuple[Level, ...]
Wanted = Mapping[str, Collection[str]]

PLAIN = ("table", "custom")  # the names of layouts that the application chose
LINKS = "graph:links"  # the companion of any store that links its rows
# Of a store that may filter after its search: FAISS counts the searches that this starves, and a table of
# pgvector counts its rows if Postgres has no statistics to plan by.
LATE_FILTER, NO_STATISTICS = "faiss:fetch_k", "pgvector:statistics"


class Located(NamedTuple):
    """Something to say about one row."""

    id: str
    reason: str
    source: str
    line: int


class RecallFaults(NamedTuple):
    """Where a scratch store did not do what a row's scope says."""

    leaks_to: tuple[Scope, ...] = ()
    hidden_from: tuple[Scope, ...] = ()


class Companion(msgspec.Struct, frozen=True):
    """What a store holds beside the rows that were read. A count of 0 says that it has a place for it."""

    name: str  # the same on both sides, and what `--ignore` takes: "mem0:history"
    what: str  # for people, in the plural: "mem0's history entries"
    count: int | None = None
    # The store declares it as its "own", or as "spare" if it never reads it. "unknown" is a question.
    role: Literal["own", "spare", "unknown"] = "own"
    is_per_row: bool = False  # a row has at most one
    is_data: bool = False  # the application wrote it, and no store can make it again from the rows
    digest: str | None = None  # of its content, by `digest_of`
    is_aside: bool = False  # another table or collection, which choosing one sets aside


def digest_of(items: Iterable[Any]) -> str:
    """Hash JSON values in any order. The digest is a sum, so the digests of pages add up."""
    texts = (json.dumps(item, sort_keys=True, default=list) for item in items)
    return str(sum(xxh3_64_intdigest(text.encode()) for text in texts))


def merged(companions: Iterable[Companion]) -> dict[str, Companion]:
    """By name. Each page of an export has its own."""
    found: dict[str, Companion] = {}
    for each in companions:
        if (earlier := found.get(each.name)) and earlier.count:
            digest = earlier.digest and each.digest and str(int(earlier.digest) + int(each.digest))
            found[each.name] = replace(each, count=earlier.count + (each.count or 0), digest=digest)
        else:
            found[each.name] = each
    return found


def described(companions: Iterable[Companion]) -> list[str]:
    return [
        each.what + (f" ({each.count:,})" if each.count else "")
        for each in companions
        if each.count != 0 and not each.is_aside
    ]


class StoredRow(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """One row, from any source. Values are JSON's, and exact; a time is a string in ISO 8601."""

    source: str | None  # the file, table or collection; safe to print
    line: int | None  # where the row starts; in a store, its position in the listing
    fields: dict[str, Any]  # all but the vector; parity flattens them to dotted paths
    vector: Any = None  # a list or a NumPy array; of several, one after another by name
    hidden: str | None = None  # why its store serves it to nobody: "retracted", "expired", "a draft"
    sketch: tuple[float, ...] | None = None  # what parity and snapshots keep of the vector
    note: str = ""  # why admission excluded it, or a scratch store refused it
    served: RecallFaults | None = None
    dotted: tuple[str, ...] = ()  # of the flattened names, those with a dot that is a part of a key
    number: int = -1  # among the rows of its side, once parity has read it
    position: int | None = None  # of a row inside a document: among the rows of its `line`, from 1
    empty_objects: tuple[str, ...] = ()  # the paths that hold `{}`, which flattening leaves out


class EmptyDocument(NamedTuple):
    """A document that holds no row, such as a session without a message."""

    fields: dict[str, Any]  # those that its rows would inherit
    digest: str


@dataclass(frozen=True)
class Layout:
    """What a kind of store means by its fields. Parity learns from the data what is None here."""

    name: str  # "mem0"
    visibility: Visibility
    id: str | None = None
    text: str | None = None
    # The owner is in one of these three. With none of them, the application chose the fields.
    levels: tuple[str, ...] | None = None  # FIELD=KIND, root first; () in a single-user store
    namespace: str | None = None  # a list of ids without kinds
    scope: str | None = None  # a list of [kind, id]; null where no query could reach the row
    can_filter: bool = False  # a query may also ask for the value of any other field
    has_vectors: bool = False  # the listing shows them, so that a row without one has none
    vector_columns: tuple[tuple[str, str], ...] = ()  # each column for them, with each `form_of` its cells
    expiry: str | None = None  # the time at which the store stops serving a row
    stamps: tuple[str, ...] = ()  # what the store sets when it writes; the time of creation comes first
    fills_in: tuple[str, ...] = ()  # what it sets where the writer gives none
    bookkeeping: tuple[str, ...] = ()  # derived, or changed by reading: never compared
    holds_only: tuple[str, ...] | None = None  # the only fields that a row can have
    is_untyped: bool = False  # as in CSV: a number, a truth value or a list may have come as text
    has_booleans: bool = True  # SQLite has 0 and 1 in their place
    page_size: int | None = None  # how many rows the store's usual listing gives by default
    older_page_size: int | None = None  # and how many it gave in earlier versions
    places: tuple[str, ...] = ()  # all fields at the top of a row, where other rows may look like the store's
    labels: tuple[str, ...] = ()  # words that the store's own manual puts in a namespace beside the ids
    has_typed_filters: bool = False  # a filter for 7 does not match "7"
    # Together these name a conversation, whose messages are listed in the order in which they are served.
    conversation: tuple[str, ...] = ()
    links: tuple[str, ...] = ()  # these hold the ids of other rows
    # In a conversation store, this says what a row is if it is no message, such as "checkpoint".
    kind: str | None = None
    implied_kind: str | None = None  # a row of this kind says only that its conversation is there
    message: str | None = None  # the object that is left of a message once its first text is taken out
    # Values that only the connector gives. Where the other store has no such field, they count as none.
    defaults: tuple[tuple[str, str | bool], ...] = ()
    has_ids: bool = True  # if not, a field that is called `id` is data
    is_by_time: bool = False  # it sorts the messages of a conversation by their time
    binary_columns: tuple[str, ...] = ()  # these hold bytes, which are read as UTF-8
    text_md5: str | None = None  # the store finds a text that it already has by the MD5 in this field

    @property
    def created(self) -> str | None:
        return next(iter((*self.fills_in, *self.stamps)), None)

    @property
    def edited(self) -> str | None:
        """The time of the last write."""
        return next((name for name in self.stamps if name != self.created), None)

    def is_bookkeeping(self, name: str) -> bool:
        return any(name == own or name.startswith(f"{own}.") for own in self.bookkeeping)


@dataclass(frozen=True)
class VectorSettings:
    name: str = ""  # empty where a row has one vector, without a name
    dimensions: int | None = None  # None where the store does not fix them
    metric: str | None = None  # "cosine", "dot", "l2" or the store's own word; None if each search chooses


@dataclass(frozen=True)
class SearchSettings:
    """What a live store is set to, apart from its rows."""

    vectors: tuple[VectorSettings, ...] = ()  # in the order of their names
    expiry: str | None = None  # in words, when a new row expires by default; None is never
    has_threshold: bool = False  # a search leaves out the rows that score too low
    # Where the application's object shows it: what embeds a search by text.
    embedder: Literal["none", "default", "own"] | None = None

    @property
    def metric(self) -> str | None:
        """The metric of all its vectors, or None if one is not known."""
        metrics = [vector.metric or "" for vector in self.vectors]
        if not metrics or "" in metrics:
            return None
        return " and ".join(metrics) if len(set(metrics)) > 1 else metrics[0]


# What a column's `=` overlooks. Only the database knows that of a "collation" that is not deterministic.
Folding = Literal["case", "ascii-case", "end-spaces", "collation"]


@dataclass(frozen=True)
class RowSecurity:
    is_forced: bool  # also on the table's owner
    policies: int
    digest: str  # of the policies without their names; their text may name people


@dataclass(frozen=True)
class TableSettings:
    """What a table's definition says about how its rows are found and read."""

    product: str  # without its version
    row_security: RowSecurity | None = None  # None where it is off
    is_view: bool = False  # so the tables under it may have row-level security
    foldings: dict[str, Folding] = field(default_factory=dict)  # by column
    typed_columns: tuple[str, ...] = ()  # in these, a filter for 7 does not match "7"
    native_columns: tuple[
        str, ...
    ] = ()  # these are no text in the database, however their values are spelled


def metric_named(word: str) -> str:
    """One name for each metric, however a store spells it."""
    word = word.lower()
    return {"ip": "dot", "inner_product": "dot", "euclid": "l2", "euclidean": "l2"}.get(word, word)


@dataclass(frozen=True)
class Query:
    """One owner's search, in each spelling that a store may need."""

    scope: Scope  # in the kinds of the source's own levels
    fields: Mapping[str, Any]  # the value that each of these fields must have
    namespace: tuple[str, ...] = ()  # and what the namespace must start with


class Match(msgspec.Struct, frozen=True):
    """A row that a search found."""

    fields: dict[str, Any]  # at least its id, text and owner, spelled as in `Source.rows`
    score: float | None = None  # only ever compared for a tie


class Source(ABC):
    """One side of a migration. It is only ever read. Whatever goes wrong is an `InputError`."""

    name: str  # for reports: no secret, and the library's version where there is one
    # The same strings for the same rows however they were named: a file's device and inode, a server's
    # identity with the table's. Two sources that share one are the same store.
    identities: frozenset[str] = frozenset()
    is_live = False  # a store that an application uses, and not a dump of one
    # By "text" through the application's embedder or index, or by a row's own "vector".
    searches_by: Literal["text", "vector"] | None = None
    search_settings: SearchSettings | None = None  # None if it does not show them
    most_results: int | None = None  # the store refuses a search for more
    # These are complete once `rows` has ended.
    layout: Layout
    doubts: Sequence[str] = ()  # signs that the rows may not be the whole store
    companions: Sequence[Companion] = ()
    empty_documents: Sequence[EmptyDocument] = ()  # a companion counts them, and a snapshot has only that
    table_settings: TableSettings | None = None  # None if it is no table of a database
    blob_bits: tuple[int, ...] = ()  # of a number, in vectors that the application decodes from blobs itself
    counted: int | None = None  # the store's own count, which the rows were held to
    disagreements: Sequence[Located] = ()  # between symfonic's scope_path column and its JSON copy
    # Although the layout is untyped, these fields and all rows of these files have their types.
    typed_fields: frozenset[str] = frozenset()
    typed_files: frozenset[str] = frozenset()
    filters: tuple[str, ...] = ()  # the fields by which the store can leave rows out
    # Set before `rows`. It may then leave out a row that has none of these ids in any of these fields.
    wanted: Wanted = MappingProxyType({})
    text_columns: tuple[str, ...] = ()  # set before `rows`: these stay text, even if they look like JSON
    is_busy = False  # set before `rows`: it is in use, and whoever reads it allows for that
    origin: object = None  # the application's object, from which it can be opened again
    is_trial = False  # parity made it from the rows before, and from nothing beside them
    is_recalled = False  # each row was recalled from a scratch store, and its `served` says what that showed

    @abstractmethod
    def rows(self) -> Iterator[StoredRow]:
        """Every row, hidden ones too, streamed. Called once.

        Raises `InputError` if they are known to be only a part, or if the store changed meanwhile.
        """

    def search(self, query: Query, cue: str | Sequence[float], limit: int) -> list[Match]:
        """What the application would be served, best first. The cue is as `searches_by` says."""
        raise NotImplementedError

    def candidates(self, query: Query, cue: str | Sequence[float], limit: int) -> int:
        """How many rows the index gives to that search, before a score threshold leaves any out."""
        return len(self.search(query, cue, limit))

    def are_two_tables(self, one: str, other: str) -> bool:
        """Whether these files may hold the same ids, as symfonic's nodes and their vectors do."""
        return False

    def close(self) -> None:  # noqa: B027 - most have nothing to release
        """Release what was opened or copied here, and nothing of the application's."""
