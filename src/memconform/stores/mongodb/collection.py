"""One collection of MongoDB: its documents, its indexes and its expiry."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.calls import awaited
from memconform.stores.connector import is_a, library, with_version
from memconform.stores.places import some_of
from memconform.stores.source import Companion, Folding, SearchSettings, TableSettings, Wanted, digest_of
from memconform.stores.sql.columns import table_layout
from memconform.stores.store import ListedRow, StoreSource
from memconform.stores.values import as_json, as_vector, joined
from memconform.stores.vectors import VECTOR_NAME

PATIENCE_SECONDS = 5
_ID_TYPES = ["string", "objectId", "int", "long"]
_MOST_WANTED = 20_000  # ids, since a command may have only 16 MB
_UUID, _VECTOR = 4, 9  # subtypes of BSON's binary
_PLAIN_TYPES = {str: "text", bool: "boolean", int: "number", float: "number"}
# What an index means beyond its keys. The others say how it was built, or are compared by themselves.
_INDEX_OPTIONS = ("sparse", "partialFilterExpression", "collation", "weights", "default_language", "hidden")
_COLLECTION_OPTIONS = ("collation", "validator")


class MongoSource(StoreSource):
    # The application chose every field, as in a table.
    layout = replace(table_layout(["_id"]), has_typed_filters=True)
    is_paged = True
    filters: tuple[str, ...] = ("_id",)

    def __init__(self, collection: Any, name: str) -> None:
        super().__init__(f"{name} ({with_version('pymongo')}, {collection.full_name})", collection.name)
        self._bson = library("bson", "mongodb", name)
        # The application's own codecs may give any class, and its times may lack their zone.
        conversion = self._bson.DatetimeConversion.DATETIME_AUTO  # a date may be past Python's range
        options = self._bson.CodecOptions(tz_aware=True, datetime_conversion=conversion)
        self._collection, database = collection.with_options(codec_options=options), collection.database
        with answering(name):
            server = awaited(database.command("hello"))
            [described] = _all(database.list_collections(filter={"name": collection.name}))
            is_view = described["type"] == "view"
            self.indexes = [] if is_view else _all(collection.list_indexes())
        places = [server.get("topologyVersion", {}).get("processId"), *server.get("hosts", ())]
        self.identities = frozenset(f"mongodb:{each}#{collection.full_name}" for each in places if each)
        self._options = described.get("options", {})
        self.search_settings = SearchSettings(expiry=" or ".join(sorted(self._expiries())) or None)
        self.note(*_index_companions(self.indexes), *self._option_companions())
        self._types: dict[str, set[str]] = {}  # by field
        self._wanted: dict[str, Any] = {}

    def narrow(self, wanted: Wanted) -> None:
        """An id of another type has a spelling of its own, so such rows are all kept."""
        tests = [
            {field: test}
            for field, ids in wanted.items()
            for test in ({"$in": [*self._spellings(ids)]}, {"$not": {"$type": _ID_TYPES}})
        ]
        self._wanted = {"$or": tests} if tests and sum(map(len, wanted.values())) <= _MOST_WANTED else {}

    def _spellings(self, ids: Iterable[str]) -> Iterator[Any]:
        for id in ids:
            if not re.search("[\ud800-\udfff]", id):  # BSON holds no half of a surrogate pair
                yield id
            if re.fullmatch("[0-9a-f]{24}", id):
                yield self._bson.ObjectId(id)
            if re.fullmatch("-?[0-9]{1,19}", id) and -(2**63) <= int(id) < 2**63:
                yield int(id)

    def count(self) -> int:
        return int(awaited(self._collection.count_documents(self._wanted)))

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        self._types = {}
        cursor = self._collection.find(self._wanted, batch_size=page_rows)
        try:
            while page := awaited(cursor.to_list(page_rows)):
                yield from map(self._row, page)
        finally:
            awaited(cursor.close())
        self.note(self._types_companion())
        self.table_settings = self._collation()

    def _row(self, document: dict[str, Any]) -> ListedRow:
        vectors = {
            name: vector
            for name, value in document.items()
            if VECTOR_NAME.fullmatch(name) and (vector := _vector(value)) is not None
        }
        fields = {name: self._plain(value, name) for name, value in document.items() if name not in vectors}
        return fields, joined(vectors)

    def _plain(self, value: Any, path: str) -> Any:
        """As JSON, which cannot tell a date or an ObjectId from its text. So their types are noted."""
        if value is None:
            return None
        if isinstance(value, dict):
            return {key: self._plain(each, f"{path}.{key}") for key, each in value.items()}
        if isinstance(value, list):
            return [self._plain(each, path) for each in value]
        bson = self._bson
        kind = _PLAIN_TYPES.get(int if isinstance(value, bson.Int64) else type(value), type(value).__name__)
        self._types.setdefault(path, set()).add(kind)
        if isinstance(value, bson.Binary) and value.subtype == _UUID:
            return str(value.as_uuid())
        if isinstance(value, str | int | float | bytes | datetime):
            return as_json(value)
        if isinstance(value, bson.Decimal128):
            return as_json(value.to_decimal())
        return str(value) if isinstance(value, bson.ObjectId) else repr(value)

    def _types_companion(self) -> Companion:
        plain = set(_PLAIN_TYPES.values())
        typed = {path: sorted(kinds) for path, kinds in sorted(self._types.items()) if kinds - plain}
        listed = some_of([f"{path}: {' and '.join(kinds)}" for path, kinds in typed.items()]) or "none"
        what = f"lists of the fields that have a type of BSON's own ({listed})"
        return Companion("mongodb:types", what, role="spare", digest=digest_of(typed.items()))

    def _collation(self) -> TableSettings | None:
        """Below the strength 3, every filter overlooks case."""
        collation = self._options.get("collation", {})
        if collation.get("strength", 3) >= 3 or collation.get("caseLevel"):
            return None
        foldings: dict[str, Folding] = {
            path: "case" for path, kinds in self._types.items() if "text" in kinds
        }
        return TableSettings("MongoDB", foldings=foldings)

    def _expiries(self) -> Iterator[str]:
        for field, seconds in self._lifetimes():
            yield f"{seconds / 60:,.12g} minutes after {self._start_of_life(field)}"
        if self._options.get("capped"):
            rows = f" or {self._options['max']:,} rows" if self._options.get("max") else ""
            yield f"when the collection is past {self._options['size']:,} bytes{rows}"

    def _lifetimes(self) -> Iterator[tuple[str, float]]:
        """MongoDB deletes a row this many seconds after the date in that field."""
        for index in self.indexes:
            if "expireAfterSeconds" in index and len(index["key"]) == 1:
                yield next(iter(index["key"])), index["expireAfterSeconds"]
        if isinstance(seconds := self._options.get("expireAfterSeconds"), int | float):
            yield self._options.get("timeseries", {}).get("timeField", "_id"), seconds

    def _start_of_life(self, field: str) -> str:
        return f"its {field}"

    def _option_companions(self) -> Iterator[Companion]:
        yield Companion("mongodb:options", "the collection's options", 0)
        for option in _COLLECTION_OPTIONS:
            value = _comparable(self._options.get(option))
            what = f"the collection's {option}s"
            yield Companion(f"mongodb:options.{option}", what, int(bool(value)), digest=digest_of([value]))


@contextmanager
def answering(name: str) -> Iterator[None]:
    """By default, a client waits half a minute for a server that is down."""
    try:
        with library("pymongo", "mongodb", name).timeout(PATIENCE_SECONDS):
            yield
    except Exception as error:
        if is_a(error, "pymongo", "ConnectionFailure"):
            raise InputError(f"cannot connect to {name}: no answer in {PATIENCE_SECONDS} s") from None
        raise


def _all(cursor: Any) -> list[Any]:
    return list(awaited(awaited(cursor).to_list(None)))


def _vector(value: Any) -> Any:
    """None for what is no vector. Whole numbers may be counters."""
    if getattr(value, "subtype", None) == _VECTOR:
        return as_vector(value.as_vector().data)
    kinds = set(map(type, value)) if isinstance(value, list) else set()
    return as_vector(value) if float in kinds and kinds <= {float, int} else None


def _index_companions(indexes: list[Any]) -> Iterator[Companion]:
    """By their keys, since an index's name means nothing to a query."""
    yield Companion("mongodb:indexes", "the indexes", 0)
    by_keys: dict[tuple[str, str], list[Any]] = {}
    for index in indexes:
        if list(index["key"]) == ["_id"]:
            continue
        keys = [_key(field, how) for field, how in index["key"].items() if not field.startswith("_fts")]
        keys += [_key(field, "text") for field in sorted(index.get("weights", ()))]
        options = _comparable({option: index[option] for option in _INDEX_OPTIONS if index.get(option)})
        by_keys.setdefault(("", ",".join(keys)), []).append(options)
        if index.get("unique"):
            by_keys.setdefault(("unique", ",".join(keys)), []).append(options)
    for (kind, keys_named), alike in by_keys.items():
        name = f"mongodb:indexes.{f'{kind}:' if kind else ''}{keys_named}"
        what = f"the {f'{kind} ' if kind else ''}indexes on {keys_named}"
        yield Companion(name, what, len(alike), digest=digest_of(alike))


def _key(field: str, how: object) -> str:
    return field if how == 1 else f"{field}:{'descending' if how == -1 else how}"


def _comparable(value: Any) -> Any:
    """A collation names the version of its library, which an upgrade changes."""
    if isinstance(value, dict):
        is_collation = "locale" in value
        return {
            key: _comparable(each) for key, each in value.items() if not (is_collation and key == "version")
        }
    if isinstance(value, list):
        return list(map(_comparable, value))
    return value if isinstance(value, str | int | float | None) else repr(value)
