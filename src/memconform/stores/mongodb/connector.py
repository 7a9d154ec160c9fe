"""MongoDB: a URL, or a client, database or collection of pymongo, sync or async."""

from contextlib import ExitStack
from typing import Any

from memconform.base.redaction import check_password_is_delimited
from memconform.stores.calls import awaited
from memconform.stores.connector import Connector, is_a, library
from memconform.stores.mongodb.collection import PATIENCE_SECONDS, MongoSource, answering
from memconform.stores.mongodb.items import MongoItems, holds_items
from memconform.stores.places import choose, passed_over
from memconform.stores.source import Source

_SERVERS_OWN = ("admin", "config", "local")
_READ_SECONDS = 300  # by default, a client waits for ever on a server that has frozen


def _in_database(database: Any) -> dict[str, Any]:
    names = awaited(database.list_collection_names(authorizedCollections=True, nameOnly=True))
    return {name: database[name] for name in names if not name.startswith("system.")}


def _in_server(client: Any) -> dict[str, Any]:
    databases = (client[name] for name in awaited(client.list_database_names()) if name not in _SERVERS_OWN)
    return {each.full_name: each for database in databases for each in _in_database(database).values()}


def _source(holder: Any, chosen: str | None, name: str, *, is_object: bool) -> MongoSource:
    with answering(name):
        is_client = is_a(holder, "pymongo", "MongoClient", "AsyncMongoClient")
        collections = _in_server(holder) if is_client else _in_database(holder)
        taken = choose(collections, chosen, "collection", name, is_object=is_object)
        kind = MongoItems if holds_items(collections[taken]) else MongoSource
    source = kind(collections[taken], name)
    source.note(*passed_over(collections, taken, chosen, "collection"))
    return source


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if is_a(value, "pymongo", "Collection", "AsyncCollection"):
        choose([value.name], chosen or value.name, "collection", name, is_object=True)
        return _source(value.database, value.name, name, is_object=True)
    if is_a(value, "pymongo", "Database", "AsyncDatabase", "MongoClient", "AsyncMongoClient"):
        return _source(value, chosen, name, is_object=True)
    return None


def _at_location(location: str, chosen: str | None, name: str) -> Source | None:
    if not location.startswith(("mongodb://", "mongodb+srv://")):
        return None
    check_password_is_delimited(location, "MongoDB", delimiters="@/?")
    name = name.partition("?")[0]  # its options may hold a token
    pymongo = library("pymongo", "mongodb", name)
    with ExitStack() as opened:
        timeouts = {
            "serverSelectionTimeoutMS": 1000 * PATIENCE_SECONDS,
            "socketTimeoutMS": 1000 * _READ_SECONDS,
        }
        client = opened.enter_context(pymongo.MongoClient(location, **timeouts))
        database = client.get_default_database(_SERVERS_OWN[0])
        source = _source(client if database.name in _SERVERS_OWN else database, chosen, name, is_object=False)
        source.closing.push(opened.pop_all())
        return source


CONNECTOR = Connector("a pymongo collection, database or client", _of_object, _at_location)
