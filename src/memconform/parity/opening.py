"""Opening whatever the user names as a side: dumps, a store, a function that returns one, or a snapshot."""

# ruff: noqa: PTH110, PTH113 - a name may be a URL, which is too long for a path

import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, redirect_stdout
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.overwriting import declare_input
from memconform.connectors import source_of
from memconform.connectors.registry import source_at
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.rows import RowMapping, RowReader
from memconform.rows.dumps import dump_source
from memconform.rows.nested import NestedSource
from memconform.stores.calls import advice_on, quietly
from memconform.stores.connector import switch_off_telemetry
from memconform.stores.places import StoreChanged, file_marker, files_under
from memconform.stores.source import Source
from memconform.stores.store import StoreSource
from memconform_suite.failures import Crashed, RuleFailure
from memconform_suite.transport.loading import load_named
from memconform_suite.transport.local import crash

_FUNCTION = re.compile(r"(.+\.py|[A-Za-z_][\w.]*):[A-Za-z_][\w.]*")


@contextmanager
def open_source(names: str | Sequence[str], mapping: RowMapping | None = None) -> Iterator[Source]:
    """Several names must all be dumps, and are read as one."""
    with open_side([names] if isinstance(names, str) else names, mapping) as side:
        yield side.source


@contextmanager
def open_side(
    names: Sequence[str], mapping: RowMapping | None, *, is_busy: bool = False
) -> Iterator["OpenSide"]:
    # An application may print as it starts or searches, and stdout may be a report's.
    with redirect_stdout(sys.stderr):
        side = OpenSide(names, mapping, is_busy)
        with closing(side.source):
            yield side


class OpenSide:
    """It can be opened again, to see what it holds now. An application's function is called only once."""

    def __init__(self, names: Sequence[str], mapping: RowMapping | None, is_busy: bool) -> None:
        self._names, self._mapping, self._is_busy = names, mapping, is_busy
        self._files = _files_at(names[0])
        self._store = _only_store(names)
        self.source = self._source(self._store)

    @contextmanager
    def again(self) -> Iterator[Source]:
        with self._store_again() as store:
            yield self._source(store)

    def require_unchanged(self) -> None:
        """Since its rows were read."""
        store = self._store
        if not isinstance(store, StoreSource) or store.origin is store:
            return
        with quietly(f"cannot read {store.name}"):
            is_suspect = store.may_have_changed() or _files_at(self._names[0]) != self._files
        if is_suspect:
            with self._store_again() as now:
                if isinstance(now, StoreSource) and not store.is_as_read(now):
                    raise StoreChanged(store.name)

    @contextmanager
    def _store_again(self) -> Iterator[Source | None]:
        first = self._store
        if first is None or first.origin is first:
            yield first
            return
        store = _only_store(self._names) if first.origin is None else source_of(first.origin, self._names[0])
        if store is None:
            raise InputError(f"{first.name} is gone")
        with closing(store):
            yield store

    def _source(self, store: Source | None) -> Source:
        if store is None:
            return dump_source(RowReader(*self._names, mapping=self._mapping))
        store.is_busy, mapping = self._is_busy, self._mapping
        is_nested = mapping and mapping.has_places and not isinstance(store, StoreSnapshot)
        return NestedSource(store, mapping) if mapping and is_nested else store


def _files_at(name: str) -> object:
    """A store at a path is read from a private copy, which does not show later writes."""
    place = next(filter(os.path.exists, (name, name.rpartition("#")[0])), None)
    if place is None:
        return None
    path = Path(place).resolve()
    return file_marker(files_under(path) if path.is_dir() else [path, path.with_name(f"{path.name}-wal")])


def _only_store(names: Sequence[str]) -> Source | None:
    for name in names:
        if store := _store(name):
            if len(names) == 1:
                return store
            store.close()
            raise InputError(
                f"{store.name} is a whole store, and only dumps can be given together. To compare two "
                "stores, put --after between them"
            )
    return None


def _store(name: str) -> Source | None:
    path = Path(name)
    if _FUNCTION.fullmatch(name) and not os.path.exists(name):
        return source_of(_returned_by(name), name)
    if name.endswith(".py") and os.path.isfile(name):
        raise InputError(f"add the name of the function that returns the store, as in {name}:store")
    for place in filter(os.path.exists, (name, name.rpartition("#")[0])):
        declare_input(place)
    # Connectors come first, since this process must never open a SQLite file: see `stores.copies`.
    return source_at(name) or (StoreSnapshot.at(path) if os.path.isfile(name) else None)


def _returned_by(name: str) -> object:
    """A function may also yield its store, and clean up afterwards; or the name may be the store's own."""
    declare_input(name.rpartition(":")[0])
    switch_off_telemetry()
    try:
        found = load_named(name)
        if inspect.isgeneratorfunction(found):
            return contextmanager(found)()
        if inspect.isasyncgenfunction(found):
            return asynccontextmanager(found)()
        return _called(found) if callable(found) else found
    except RuleFailure as failure:
        traceback = (
            f"\n{failure.traceback.rstrip()}" if isinstance(failure, Crashed) and failure.traceback else ""
        )
        raise InputError(f"cannot load {name}: {failure}{traceback}{advice_on(failure)}") from None


def _called(function: Callable[[], object]) -> object:
    try:
        return function()
    except (Exception, SystemExit) as error:
        raise crash("calling it without arguments", error) from None
