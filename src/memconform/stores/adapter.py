"""What the adapters for libraries share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

Record = dict[str, Any]
Scope = Sequence[Sequence[str]]
Condition = dict[str, Any]

# For a store that leaves the owner's fields to the application.
KINDS: Final = ("user", "agent", "run")
FIELDS: Final = ("layer", "salience", "origin")
PAGE: Final = 100
MORE_THAN_ANY_CASE: Final = 10_000
COMPARISONS: Final = ("gt", "gte", "lt", "lte")
PLAIN_STORE: Final[dict[str, Any]] = {"without": ("flush", "admission", "bridge", "audit", "capability")}


class LibraryAdapter(ABC):
    traits: dict[str, Any]
    durable = True
    is_in_workdir = False  # such a store is the check's own, so it may be closed

    @abstractmethod
    def is_empty(self) -> bool: ...

    @abstractmethod
    def write(self, records: list[Record]) -> list[str] | None: ...

    @abstractmethod
    def recall(self, scope: Scope, cue: str, limit: int) -> list[Record]: ...

    @abstractmethod
    def records(self, scope: Scope) -> list[Record]: ...

    @abstractmethod
    def delete(self, scope: Scope, record_ids: list[str]) -> None: ...


class Refused(Exception):
    def __init__(self, error: Exception) -> None:
        super().__init__(f"{type(error).__name__}: {error}")
        self.error_class, self.detail = type(error).__name__, str(error)


@contextmanager
def refusing(*others: type[Exception]) -> Iterator[None]:
    """Libraries say no with a `ValueError`, or one of `others`. Rules judge whether they were right to."""
    refusals: tuple[type[Exception], ...] = (ValueError, *others)
    try:
        yield
    except refusals as error:
        raise Refused(error) from error


def lies_in(workdir: Path, location: object) -> bool:
    return isinstance(location, str | Path) and Path(location).resolve().is_relative_to(workdir.resolve())


def tags_in(row: Mapping[str, Any], kinds: Sequence[str] = KINDS) -> list[list[str]]:
    return [[kind, row[kind]] for kind in kinds if row.get(kind) is not None]


def offset_page(records: list[Record], size: int, offset: int | None) -> dict[str, Any]:
    """For a library that pages by offset: a page that is not full is the last."""
    return {"records": records, "next": (offset or 0) + size if len(records) >= size else None}


def last_versions(records: list[Record]) -> list[Record]:
    """For a library that takes each id once in a call."""
    return list({record["record_id"]: record for record in records}.values())
