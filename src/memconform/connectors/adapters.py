"""Store adapters for libraries' own objects. Each makes an application's calls, and hides no fault."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.adapter import LibraryAdapter
from memconform.stores.chroma.adapter import ChromaAdapter
from memconform.stores.connector import is_a
from memconform.stores.lancedb.adapter import LanceAdapter
from memconform.stores.langgraph.adapter import LangGraphAdapter
from memconform.stores.mem0.adapter import Mem0Adapter
from memconform.stores.qdrant.adapter import QdrantAdapter

_ADAPTERS: dict[tuple[str, str], Callable[[Any, Path], LibraryAdapter]] = {
    ("chromadb", "Collection"): ChromaAdapter,
    ("lancedb", "Table"): LanceAdapter,
    ("langgraph", "BaseStore"): LangGraphAdapter,
    ("mem0", "Memory"): Mem0Adapter,
    ("qdrant_client", "QdrantClient"): QdrantAdapter,
}
# Its presence tells a reopening from a first opening, also for a store on a server.
_OPENED = ".memconform-opened"


def adapter_for(store: object, workdir: Path) -> LibraryAdapter | None:
    """The adapter for a library's object, or None for any other value. Its `traits` may be changed.

    Rules write and delete, so a store that has records of its own is refused.
    """
    if adapter := _adapter(store, workdir):
        _require_scratch(adapter, workdir)
    return adapter


def _adapter(store: object, workdir: Path) -> LibraryAdapter | None:
    if isinstance(store, tuple) and len(store) == 2 and is_a(store[0], "qdrant_client", "QdrantClient"):
        return QdrantAdapter(store[0], workdir, collection=store[1])
    for (package, class_name), adapter_class in _ADAPTERS.items():
        if is_a(store, package, class_name) and not is_a(store, "langgraph", "AsyncBatchedBaseStore"):
            return adapter_class(store, workdir)
    if _is_from_a_known_library(store):
        classes = ", ".join(f"{package}'s {class_name}" for package, class_name in _ADAPTERS)
        raise InputError(
            f"a {type(store).__name__} cannot be checked; return one of {classes}, and no async one"
        )
    return None


def _is_from_a_known_library(value: object) -> bool:
    return type(value).__module__.partition(".")[0] in {package for package, _ in _ADAPTERS}


def _require_scratch(adapter: LibraryAdapter, workdir: Path) -> None:
    if adapter.is_in_workdir or (workdir / _OPENED).exists():
        return
    if not adapter.is_empty():
        raise InputError(
            "the store already holds records, and a check would write to it. Each case needs an empty "
            "store: keep it in workdir, or on a scratch server under a name made from workdir.name"
        )
    (workdir / _OPENED).touch()
