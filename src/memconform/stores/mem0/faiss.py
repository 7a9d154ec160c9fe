"""mem0's FAISS store: an index of vectors, and a docstore beside it with the payloads."""

import json
import pickle
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.stores.calls import quietly
from memconform.stores.connector import library, with_version
from memconform.stores.places import StoreChanged, choose, file_identity, file_marker, object_identity
from memconform.stores.source import Companion, Layout, SearchSettings, VectorSettings
from memconform.stores.store import ListedRow, StoreSource
from memconform.stores.values import as_json


class FaissSource(StoreSource):
    layout = Layout("faiss", "tags")

    def __init__(self, store: Any, name: str) -> None:
        super().__init__(
            f"{name} ({with_version('faiss-cpu')}, {store.collection_name})", store.collection_name
        )
        self._store = store
        file = Path(store.path or "", f"{store.collection_name}.faiss")
        self.identities = object_identity(store) | (file_identity(file) if file.exists() else frozenset())
        # mem0 opens files that it cannot parse as an empty store, and only logs it.
        if store.index is None or (store.index.ntotal and not store.docstore and _is_cut(file)):
            raise InputError(f"{name}: mem0 could not load {file} or the docstore beside it")
        # The file holds 0 for the inner product. mem0's cosine is that too, of vectors that it normalizes.
        metric = {0: "dot", 1: "l2"}.get(store.index.metric_type)
        self.search_settings = SearchSettings((VectorSettings("", store.index.d, metric),))
        if (orphans := store.index.ntotal - len(store.docstore)) > 0:  # older versions delete no vector
            what = f"{counted(orphans, 'vector')} of the FAISS index without a memory"
            self.note(Companion("faiss:orphans", what))  # no count, since fewer are no loss

    def count(self) -> int:
        return len(self._store.docstore)

    def count_of(self, collection: str) -> int:
        file = Path(self._store.path or "", f"{collection}.faiss")
        return len(_docstore(file)[0]) if file.exists() else 0

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        index = self._store.index
        positions = {id: position for position, id in list(self._store.index_to_id.items())}
        for id, payload in list(self._store.docstore.items()):
            has_vector = positions.get(id, index.ntotal) < index.ntotal
            yield (
                {"id": id, "payload": as_json(payload)},
                index.reconstruct(positions[id]) if has_vector else None,
            )


def faiss_at(location: str, chosen: str | None, name: str) -> FaissSource | None:
    folder = Path(location)
    if folder.suffix == ".faiss" and folder.is_file():
        folder, chosen = folder.parent, chosen or folder.stem
    names = [file.stem for file in folder.glob("*.faiss")] if folder.is_dir() else []
    if not names:
        return None
    collection = choose(names, chosen, "collection", name, is_object=False)
    source = FaissSource(load_store(folder / f"{collection}.faiss", name), name)
    source.is_a_copy = True
    return source


def load_store(file: Path, name: str) -> SimpleNamespace:
    """The attributes of mem0's store. Read without mem0, which would rewrite an older docstore."""
    files = [file.with_suffix(suffix) for suffix in (".faiss", ".json", ".pkl")]
    before = file_marker(files)
    index = library("faiss", "faiss", name).read_index(str(file))
    docstore, index_to_id = _docstore(file)
    if file_marker(files) != before:
        raise StoreChanged(name)
    index_to_id = {int(position): id for position, id in index_to_id.items()}
    return SimpleNamespace(
        path=file.parent, collection_name=file.stem, index=index, docstore=docstore, index_to_id=index_to_id
    )


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise InputError(
            f"the docstore is not mem0's: it names the class {module}.{name}, and was not loaded"
        )


def _docstore(index_file: Path) -> tuple[Any, Any]:
    current, older = index_file.with_suffix(".json"), index_file.with_suffix(".pkl")
    if not current.exists() and not older.exists():
        raise InputError(f"{index_file} has no docstore of mem0's beside it: {current.name} is missing")
    with quietly(f"{current if current.exists() else older} is cut, or is no docstore of mem0's"):
        if current.exists():
            content = json.loads(current.read_bytes())
            return content["docstore"], content["index_to_id"]
        with older.open("rb") as file:
            docstore, index_to_id = _PlainData(file).load()
        return docstore, index_to_id


def _is_cut(index_file: Path) -> bool:
    try:
        _docstore(index_file)
    except InputError:
        return True
    return False
