"""A mem0 `Memory`. Texts are stored as they are given (`infer=False`), so no language model is called."""

import inspect
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.adapter import (
    COMPARISONS,
    KINDS,
    MORE_THAN_ANY_CASE,
    PLAIN_STORE,
    Condition,
    LibraryAdapter,
    Record,
    Refused,
    Scope,
    lies_in,
    refusing,
)
from memconform.stores.chroma import adapter as chroma
from memconform.stores.connector import is_a
from memconform.stores.qdrant import adapter as qdrant

# Its own "contains" looks into a text, and not into a list.
_OPERATORS = ("eq", "ne", "in", "not_in", *COMPARISONS, "and", "or")
_WHITESPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))  # Unicode has none after these
_OWN_KEYS = (
    *("id", "data", "hash", "text_lemmatized", "created_at", "updated_at", "expiration_date"),
    *("user_id", "agent_id", "run_id", "actor_id", "role", "attributed_to"),
)


class Mem0Adapter(LibraryAdapter):
    def __init__(self, memory: Any, workdir: Path) -> None:
        if not hasattr(memory, "close"):
            raise InputError("this version of mem0 has other calls than mem0 2; write an adapter for it")
        self._memory, self._backend = memory, memory.vector_store
        self._is_qdrant = is_a(self._backend, "mem0", "Qdrant")
        self._is_chroma = is_a(self._backend, "mem0", "ChromaDB")
        self._refusals = chroma.refusals() if self._is_chroma else ()
        if self._is_qdrant:
            self.durable = qdrant.is_durable(self._backend.client)
            self.is_in_workdir = qdrant.is_in_workdir(self._backend.client, workdir)
        elif self._is_chroma:
            self.durable = chroma.is_durable(self._backend.collection)
            self.is_in_workdir = chroma.is_in_workdir(self._backend.collection, workdir)
        else:
            self.is_in_workdir = lies_in(workdir, getattr(self._backend, "path", None))
        is_local_qdrant = self._is_qdrant and qdrant.location_of(self._backend.client) is not None
        has_history = memory.config.history_db_path != ":memory:" and lies_in(
            workdir, memory.config.history_db_path
        )
        self.traits = PLAIN_STORE | {
            "visibility": "tags",
            "kinds": KINDS,
            "ids": "minted",
            "fields": [],
            "index": "exact" if is_local_qdrant or is_a(self._backend, "mem0", "FAISS") else "approximate",
            "refuses": _WHITESPACE,
            "trims": "whitespace",
            "reserved": _OWN_KEYS,
            "scoped_deletes": False,
            "metadata": not self._is_chroma,  # Chroma takes no nested value
            # Its docs promise erasure. That can be seen where its own file, the history, is in the folder.
            "forgets": "erased" if self.is_in_workdir and has_history else "served",
            "filters": _OPERATORS,
            "expires": "days" if "expiration_date" in inspect.signature(memory.add).parameters else "never",
            "crashes": self.durable,
        }

    def is_empty(self) -> bool:
        found = self._backend.list(top_k=1)  # mem0 itself lists one owner at a time
        return not (found[0] if found and isinstance(found[0], list | tuple) else found)

    def write(self, records: list[Record]) -> list[str]:
        added: list[str] = []
        try:
            for each in records:
                added += self._add(each)
        except Refused:
            self.delete([], added)  # mem0 has no batches: this one is ours, and so is taking it back
            raise
        return added

    def _add(self, record: Record) -> list[str]:
        options: dict[str, Any] = {**_ids(record["scope"]), "metadata": record.get("metadata")}
        if self._is_chroma and options["metadata"]:
            options["metadata"] = chroma.storable(options["metadata"])
        if record.get("ttl") is not None:
            options["expiration_date"] = datetime.now(UTC) + timedelta(seconds=record["ttl"])
        with refusing(*self._refusals):
            answer = self._memory.add(record["text"], **options, infer=False)
        return [memory["id"] for memory in answer["results"]]

    def recall(self, scope: Scope, cue: str, limit: int) -> list[Record]:
        with refusing(*self._refusals):
            return list(map(_record, self._memory.search(cue, filters=_ids(scope), top_k=limit)["results"]))

    def recall_where(self, scope: Scope, cue: str, limit: int, where: Condition) -> list[Record]:
        with refusing(*self._refusals):
            owner, conditions = _ids(scope), _filter(where)
            if owner.keys() & conditions.keys():  # one mapping cannot hold both
                conditions = {"AND": [conditions]}
            found = self._memory.search(cue, filters=owner | conditions, top_k=limit)
        return list(map(_record, found["results"]))

    def records(self, scope: Scope) -> list[Record]:
        with refusing(*self._refusals):
            found = self._memory.get_all(filters=_ids(scope), top_k=MORE_THAN_ANY_CASE)  # it has no paging
        return list(map(_record, found["results"]))

    def delete(self, scope: Scope, record_ids: list[str]) -> None:
        with refusing(*self._refusals):
            for record_id in record_ids:
                self._memory.delete(record_id)

    def forget(self, scope: Scope) -> None:
        with refusing(*self._refusals):
            self._memory.delete_all(**_ids(scope))

    def close(self) -> None:
        if not self.is_in_workdir:
            return
        self._memory.close()
        if self._is_qdrant:
            self._backend.client.close()
        elif self._is_chroma:
            chroma.stop(self._backend.collection)


def _ids(scope: Scope) -> dict[str, str]:
    return {f"{kind}_id": id for kind, id in scope}


def _filter(where: Condition) -> dict[str, Any]:
    op = where["op"]
    if op not in _OPERATORS:
        raise ValueError(f"mem0 has no filter for {op}")
    if op in ("and", "or"):
        return {op.upper(): list(map(_filter, where["of"]))}
    if op == "eq" and where["value"] != "*":  # alone, that is its wildcard
        return {where["key"]: where["value"]}
    return {where["key"]: {"nin" if op == "not_in" else op: where["value"]}}


def _record(found: dict[str, Any]) -> Record:
    scope = [[kind, found[f"{kind}_id"]] for kind in KINDS if f"{kind}_id" in found]
    return {
        "record_id": found["id"],
        "text": found["memory"],
        "scope": scope,
        "metadata": found.get("metadata"),
    }
