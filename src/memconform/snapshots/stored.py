"""A snapshot, and its file: JSON with one line for each row or source, so that a diff in git reads well."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, Literal

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_json
from memconform.base.text import counted
from memconform.base.versions import require_version

FORMAT: Final = "memconform-snapshot"
VERSION: Final = 1
LARGEST_FILE: Final = 1024 * MIB

Family = Literal["admission", "audit"]
Result = dict[str, Any]

# What one result is about, and the field that names it.
SUBJECTS: Final = {"admission": ("row", "id"), "audit": ("source", "source")}
_DEEPEST = 8


@dataclass(frozen=True, repr=False)
class Snapshot:
    """What one implementation made of one file of a corpus."""

    family: Family
    results: list[Result]

    @property
    def extent(self) -> str:
        count, (noun, _) = len(self.results), SUBJECTS[self.family]
        fates = Counter(str(result.get("outcome") or result.get("class")) for result in self.results)
        detail = ", ".join(f"{number:,} {fate}" for fate, number in fates.most_common())
        return counted(count, noun) + (f" ({detail})" if detail else "")

    def __repr__(self) -> str:
        return f"<snapshot of {self.extent}>"

    def dumps(self) -> str:
        head = json.dumps({"format": FORMAT, "version": VERSION, "family": self.family})
        lines = ",\n".join(f"  {json.dumps(result)}" for result in self.results)
        return f'{head[:-1]}, "results": [\n{lines}\n]}}\n'


def read_snapshot(path: Path) -> Snapshot:
    return snapshot_from_json(read_json(path, LARGEST_FILE), str(path))


def snapshot_from_json(document: Any, name: str) -> Snapshot:
    require_version(name, document, FORMAT, VERSION)
    family, results = document.get("family"), document.get("results")
    if family not in ("admission", "audit") or not isinstance(results, list):
        raise InputError(f"{name} is damaged: it lacks its family or its results; record it again")
    _, key = SUBJECTS[family]
    for number, result in enumerate(results, 1):
        if not (isinstance(result, dict) and isinstance(result.get(key), str) and _is_shallow(result)):
            raise InputError(f"{name} is damaged at result {number}; record it again")
    return Snapshot(family, results)


def _is_shallow(value: Any, depth: int = _DEEPEST) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_shallow(item, depth - 1) for item in items)
