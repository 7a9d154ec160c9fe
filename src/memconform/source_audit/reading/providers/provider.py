"""What the audit needs to know of a program that writes transcripts."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from memconform.source_audit.reading.digests import Column
from memconform.source_audit.reading.entries import Entry
from memconform.source_audit.reading.links import Links


class Provider(ABC):
    """An instance reads one transcript. A record is the JSON value of a line."""

    name: ClassVar[str]
    # Files with such a name are its sessions at any depth. None if only a file's place says so.
    file_name: ClassVar[re.Pattern[str] | None] = None
    writes_documents: ClassVar[bool] = False  # a session may be one JSON object, over many lines

    def __init__(self, source: str) -> None:
        self.unread = 0  # records that may hold a message, in a shape that is not known
        self.other_uuids = bytearray()  # a column of the ids of records that are no entries
        # Columns of the uuids and texts of entries, as they were before a later record replaced them.
        self.replaced = bytearray(), bytearray()

    @staticmethod
    @abstractmethod
    def recognizes(record: dict[str, Any]) -> bool:
        """Whether it wrote the transcript whose first object this is."""

    @staticmethod
    def split(records: list[Any]) -> list[Any]:
        """The same, but with a document's messages as records of their own."""
        return records

    @abstractmethod
    def add(self, records: list[Any], numbers: Sequence[int]) -> list[Entry]:
        """The entries that no later record can change. `numbers` are those of the records' lines."""

    def rest(self) -> Iterator[list[Entry]]:
        """After the last record, the other entries."""
        return iter(())

    def links(self, entry_texts: Column) -> Links:
        return Links()


def string_at(fields: dict[str, Any], name: str, default: str = "") -> str:
    value = fields.get(name)
    return value if isinstance(value, str) else default


def objects_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
