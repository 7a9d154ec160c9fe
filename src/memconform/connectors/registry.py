"""Finding the connector for an application's object, or for a path or URL."""

import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, ExitStack
from functools import lru_cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from memconform.base.errors import InputError
from memconform.base.redaction import redacted
from memconform.connectors.custom import CustomSource
from memconform.stores.calls import awaited, opening
from memconform.stores.connector import Connector
from memconform.stores.source import Source
from memconform.stores.store import StoreSource

GROUP = "memconform.connectors"


def source_of(value: object, name: str) -> Source:
    """The source for what an application's function returned. If it is async, pass its coroutine."""
    if inspect.isawaitable(value):
        with opening(name):
            value = awaited(value)
    source = _source_of(value, name)
    if source.origin is None:  # a context manager's is the store inside it
        source.origin = value
    return source


def _source_of(value: object, name: str) -> Source:
    with opening(name):
        if isinstance(value, Source):
            return value
        if _has_rows(value):
            return CustomSource(value, name)
        held, chosen = value if isinstance(value, tuple) and _is_pair(value) else (value, None)
        unloadable: list[str] = []
        connectors = list(_connectors(unloadable))
        for connector in connectors:
            if connector.of_object and (source := connector.of_object(held, chosen, name)):
                return source
        # LangGraph's `from_conn_string` gives such a wrapper, and not yet the store.
        if type(value).__module__ == "contextlib":
            return _entered(value, name)
    accepted = [connector.accepts for connector in connectors if connector.of_object]
    accepted += ['a pair such as (client, "collection")', "any object with a method rows()"]
    found = "None" if held is None else f"a {type(held).__name__}"
    raise InputError(
        f"{name} returned {found}, which is no store that memconform can read. "
        f"Return one of these: {'; '.join(accepted)}.{''.join(unloadable)}"
    )


def source_at(location: str) -> Source | None:
    """The store at a path or URL, or None if there is none. `#NAME` chooses a collection or table."""
    place, mark, chosen = location.rpartition("#")
    # In a URL, a `#` before an `@` is part of a password.
    if not mark or os.path.exists(location) or ("://" in place and "@" in chosen):  # noqa: PTH110 - never raises
        place, chosen = location, ""
    name = redacted(place) if "://" in place else place
    with opening(name, address=place):
        for connector in _connectors([]):
            if connector.at_location and (source := connector.at_location(place, chosen or None, name)):
                return source
    return None


def _has_rows(value: object) -> bool:
    """A pymongo object answers to every name, with a collection."""
    is_its_own = inspect.getattr_static(value, "rows", None) or not hasattr(value, "any_other_name")
    return bool(is_its_own) and callable(getattr(value, "rows", None))


def _is_pair(value: tuple[Any, ...]) -> bool:
    return len(value) == 2 and isinstance(value[1], str)


@lru_cache(maxsize=1)
def _entry_points(search_path: tuple[str, ...]) -> list[EntryPoint]:
    """Those of other packages first, as they may know more about a store that ours could read too.

    A scan reads a file of every installed package, so only another search path repeats it.
    """
    found = entry_points(group=GROUP)
    return sorted(found, key=lambda entry: (entry.module.startswith("memconform."), entry.name))


def _connectors(unloadable: list[str]) -> Iterator[Connector]:
    for entry in _entry_points(tuple(sys.path)):
        try:
            connector = entry.load()
            if not isinstance(connector, Connector):
                raise TypeError(f"{entry.value} is no Connector")
        except Exception as error:  # one broken package must not stop the others
            unloadable.append(f" The connector {entry.name} did not load ({type(error).__name__}: {error}).")
        else:
            yield connector


def _entered(manager: object, name: str) -> Source:
    with ExitStack() as leaving:
        store = None
        if isinstance(manager, AbstractContextManager):
            store = leaving.enter_context(manager)
        elif isinstance(manager, AbstractAsyncContextManager):
            store = awaited(manager.__aenter__())
            leaving.callback(lambda: awaited(manager.__aexit__(None, None, None)))
        source = source_of(store, name)
        if not isinstance(source, StoreSource | CustomSource):
            source.close()
            raise InputError(f"{name} returned a context manager; return the store itself")
        source.closing.push(leaving.pop_all())
        return source
