"""Noticing input that reads well but is not the whole truth about the store."""

from collections import Counter
from typing import Any

from memconform.stores.row import ENTRIES, EXPORT, NODES, VECTORS

_USE_THE_TABLES = "Read the memory_nodes and memory_vectors tables instead."
_WARNINGS = {
    "export": "this is the HTTP export, which is partial: it leaves out episodic rows and all rows below "
    f"the tenant root, so a migration from it drops them. {_USE_THE_TABLES}",
    "retrieval": "this looks like retrieval output, whose entries have lost their scope path. Admitted, "
    f"they move to the tenant root, where all of the tenant's users see them. {_USE_THE_TABLES}",
    "no column": "the dump has no scope_path column, which decides who sees a row. The JSON copy was used, "
    "and may be wrong. Dump every column.",
}


class DumpWarnings:
    """What the rows of one source suggest about how they were obtained."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def notice(self, format: str, value: dict[str, Any]) -> None:
        if format == ENTRIES:
            self._notice_entry(value)
        elif format == EXPORT:
            self._seen["export"] += 1
        elif format in (NODES, VECTORS) and "scope_path" not in value:
            self._seen["no column"] += 1

    def warnings(self) -> list[str]:
        # A stored entry may have a score and no metadata; when all do, they came from a search.
        if self._seen["scored"] and not self._seen["with metadata"]:
            self._seen["retrieval"] += 1
        return [warning for sign, warning in _WARNINGS.items() if self._seen[sign]]

    def _notice_entry(self, entry: dict[str, Any]) -> None:
        if entry.get("metadata") or entry.get("scope_path"):
            self._seen["with metadata"] += 1
        elif entry.get("node_id") is not None:
            self._seen["retrieval"] += 1
        elif entry.get("score") is not None:
            self._seen["scored"] += 1
