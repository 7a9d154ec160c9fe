"""Milvus: a client, sync or async, a URL, or the folder of Milvus Lite."""

import re
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from memconform.base.errors import InputError
from memconform.base.redaction import check_password_is_delimited
from memconform.stores.connector import Connector, is_a, library
from memconform.stores.copies import private_copy
from memconform.stores.milvus.collection import PATIENCE_SECONDS, MilvusSource, collections_of, without_logs
from memconform.stores.places import choose, file_identity, files_under, passed_over, server_identity
from memconform.stores.source import Source

_URL = re.compile(r"milvus(\+https)?://")
_PORT = 19530


def _source(client: Any, chosen: str | None, name: str, *, is_object: bool, is_a_copy: bool) -> MilvusSource:
    names = collections_of(client, name)
    if chosen and chosen not in names and client.has_collection(chosen, timeout=PATIENCE_SECONDS):  # an alias
        chosen = client.describe_alias(chosen, timeout=PATIENCE_SECONDS)["collection_name"]
    collection = choose(names, chosen, "collection", name, is_object=is_object)
    if is_a_copy:
        client.load_collection(collection)
    elif client.get_load_state(collection, timeout=PATIENCE_SECONDS)["state"].name != "Loaded":
        raise InputError(
            f"{name}: the collection {collection} is not loaded, so nobody can read it, and memconform "
            "changes no store. Call `load_collection` first"
        )
    source = MilvusSource(client, collection, name)
    source.note(*passed_over(names, collection, chosen, "collection"))
    source.is_a_copy = is_a_copy
    address = urlsplit(f"//{client._get_connection().server_address}")
    part = f"{getattr(getattr(client, '_config', None), 'db_name', '') or 'default'}/{collection}"
    source.identities = server_identity(address.hostname or "", address.port, part)
    # Milvus Lite serves a folder from this process.
    if lite := sys.modules.get("milvus_lite.server_manager"):
        for folder, server in lite.server_manager_instance._servers.items():
            if isinstance(server, tuple) and server[-1] == address.port:
                source.identities |= file_identity(folder, part)
    return source


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if not is_a(value, "pymilvus", "MilvusClient", "AsyncMilvusClient"):
        return None
    with without_logs(), ExitStack() as opened:
        if is_a(value, "pymilvus", "AsyncMilvusClient"):  # it has no call that pages
            config = value._config
            settings = {"token": config.token, "db_name": config.db_name, **dict(config.handler_kwargs)}
            value = opened.enter_context(closing(_connected(config.uri, name, **settings)))
        source = _source(value, chosen, name, is_object=True, is_a_copy=False)
        source.closing.push(opened.pop_all())
        return source


def _at_location(location: str, chosen: str | None, name: str) -> Source | None:
    folder, is_url = Path(location), bool(_URL.match(location))
    if not (is_url or ((folder / "collections").is_dir() and (folder / "LOCK").is_file())):
        return None
    library("pymilvus", "milvus", name)  # its import sets up its logs
    with without_logs(), ExitStack() as opened:
        client = _at_url(location, name) if is_url else _in_copy(folder, name, opened)
        opened.callback(client.close)
        source = _source(client, chosen, name, is_object=False, is_a_copy=not is_url)
        if not is_url:
            source.identities = file_identity(folder, f"default/{source.collection}")
        source.closing.push(opened.pop_all())
        return source


def _at_url(location: str, name: str) -> Any:
    check_password_is_delimited(location, "Milvus", delimiters="@/?#")
    url = urlsplit(location)
    if not url.hostname or (url.username and not url.password):
        raise InputError("write the Milvus URL as milvus://USER:PASSWORD@HOST:PORT/DATABASE")
    token = ":".join(unquote(part) for part in (url.username, url.password) if part)
    scheme, port = ("https", 443) if url.scheme.endswith("https") else ("http", _PORT)
    place = url.netloc.rpartition("@")[2] + ("" if url.port else f":{port}")
    return _connected(f"{scheme}://{place}", name, token=token, db_name=url.path.strip("/"))


def _in_copy(folder: Path, name: str, opened: ExitStack) -> Any:
    """A client locks its folder, and writes to it."""
    lite = library("milvus_lite.server_manager", "milvus", name).server_manager_instance
    parent = folder.resolve().parent
    copy = private_copy(parent, lambda: files_under(folder.resolve()), name, opened) / folder.resolve().name
    if (uri := lite.start_and_get_uri(str(copy))) is None:
        raise InputError(f"Milvus Lite cannot open {name}")
    opened.callback(lite.release_server, str(copy))
    return _connected(uri, name)


def _connected(uri: str, name: str, **settings: Any) -> Any:
    return library("pymilvus", "milvus", name).MilvusClient(uri, **settings | {"timeout": PATIENCE_SECONDS})


CONNECTOR = Connector("a MilvusClient", _of_object, _at_location)
