"""A baseline, and its file: JSON with one line for each row or source, so that a diff in git reads well."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, Literal

from memconform.base.errors import InputError
from memconform.base.spool import Spool
from memconform.base.text import counted
from memconform.base.versions import NewerVersion, require_version
from memconform.rows.json_cursor import JsonCursor
from memconform.rows.text import open_text

FORMAT: Final = "memconform-snapshot"
VERSION: Final = 1

Family = Literal["admission", "audit"]
Result = dict[str, Any]

# What one result is about, and the field that names it.
SUBJECTS: Final = {"admission": ("row", "id"), "audit": ("source", "source")}
_DEEPEST = 8


@dataclass(frozen=True, repr=False)
class Baseline:
    """What one implementation made of one file of a corpus."""

    family: Family
    results: Sequence[Result]  # a list, or on disk

    @property
    def extent(self) -> str:
        count, (noun, _) = len(self.results), SUBJECTS[self.family]
        fates = Counter(str(result.get("outcome") or result.get("class")) for result in self.results)
        detail = ", ".join(f"{number:,} {fate}" for fate, number in fates.most_common())
        return counted(count, noun) + (f" ({detail})" if detail else "")

    def __repr__(self) -> str:
        return f"<snapshot of {self.extent}>"

    def dumps(self) -> str:
        return "".join(self.pieces())

    def pieces(self) -> Iterator[str]:
        head = json.dumps({"format": FORMAT, "version": VERSION, "family": self.family})
        yield f'{head[:-1]}, "results": [\n'
        for number, result in enumerate(self.results):
            yield (",\n  " if number else "  ") + json.dumps(result)
        yield "\n]}\n"


def read_baseline(path: Path, spool: Spool[Result] | None = None) -> Baseline:
    """Given a spool, it keeps the results there."""
    keep = list if spool is None else spool.kept
    return baseline_from_json(dict(_members(path, keep)), str(path))


def require_not_newer(path: Path) -> None:
    """An absent or damaged baseline is let through, since recording mends it."""
    head = {}
    try:
        for name, value in _members(path, Spool[Result]().kept):
            head[name] = value
            if "format" in head and "version" in head:
                require_version(path, head, FORMAT, VERSION)
                return
    except NewerVersion:
        raise
    except InputError:
        pass


def _members(path: Path, keep: Callable[[Iterator[Any]], Sequence[Any]]) -> Iterator[tuple[str, Any]]:
    with open_text(str(path)) as (stream, _):
        cursor = JsonCursor(stream, str(path))
        for name in cursor.names():
            if name == "results" and cursor.peek() == "[":
                yield name, keep(element.value for element in cursor.elements())
            else:
                yield name, cursor.value()
        if cursor.peek():
            raise cursor.error("more follows the end of the snapshot")


def baseline_from_json(document: Any, name: str) -> Baseline:
    require_version(name, document, FORMAT, VERSION)
    family, results = document.get("family"), document.get("results")
    if family not in ("admission", "audit") or isinstance(results, str) or not isinstance(results, Sequence):
        raise InputError(f"{name} is damaged: it lacks its family or its results; record it again")
    _, key = SUBJECTS[family]
    for number, result in enumerate(results, 1):
        if not (isinstance(result, dict) and isinstance(result.get(key), str) and _is_shallow(result)):
            raise InputError(f"{name} is damaged at result {number}; record it again")
    return Baseline(family, results)


def _is_shallow(value: Any, depth: int = _DEEPEST) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_shallow(item, depth - 1) for item in items)
