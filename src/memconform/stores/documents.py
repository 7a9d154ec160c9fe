"""What all documents that hold their rows share, whether a format declares their place or the user does."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from memconform.base.spool import Spool
from memconform.stores.limits import MalformedRow, bad_row
from memconform.stores.source import Companion, EmptyDocument, Layout, StoredRow, digest_of, merged

Fields = dict[str, Any]

EMPTY_DOCUMENTS = "documents:empty"

_LONGEST_INHERITED = 4000  # characters of a list or an object; each row would repeat them


class LargeObject:
    """A member of a document that is too large for memory. A list of that size is a `Spool`."""

    def __init__(self, members: Iterable[tuple[str, Any]]) -> None:
        self._members = Spool(members)

    def items(self) -> Iterator[tuple[str, Any]]:
        return iter(self._members)


@dataclass
class DocumentInfo:
    """What the documents of one side show beside their rows. It is complete after the last row."""

    layout: Layout
    empty_documents: Spool[EmptyDocument] = field(default_factory=Spool)
    _companions: dict[str, Companion] = field(default_factory=dict)

    @property
    def companions(self) -> list[Companion]:
        return list(self._companions.values())

    def note(self, companion: Companion) -> None:
        self._companions = merged([*self._companions.values(), companion])

    def note_data(self, name: str, what: str, items: Sequence[Any]) -> None:
        self.note(Companion(name, what, len(items), is_data=True, digest=digest_of(items)))

    def allow_empty(self) -> None:
        """Say that this side could hold documents without rows, so that losing one is a difference."""
        self.note_data(EMPTY_DOCUMENTS, "documents without rows", ())

    def note_empty(self, document: Fields, inherited_fields: Fields) -> None:
        """Count a document without rows. The fields that its rows would inherit show its owner."""
        self.note_data(EMPTY_DOCUMENTS, "documents without rows", [document])
        self.empty_documents.append(EmptyDocument(inherited_fields, digest_of([document])))

    def note_member(self, name: str, value: Any) -> None:
        """A member of a file that its format does not know."""
        if value not in (None, "", [], {}):
            digest = digest_of([in_memory(value)])
            self.note(Companion(f"export:{name}", f"the export's own {name}", is_data=True, digest=digest))


Unpack = Callable[[Iterator[StoredRow], DocumentInfo], Iterator[StoredRow]]


def one_by_one(rows_of: Callable[[Fields, DocumentInfo], Iterable[Fields]]) -> Unpack:
    """For a format in which each document stands alone."""

    def unpack(documents: Iterator[StoredRow], unpacked: DocumentInfo) -> Iterator[StoredRow]:
        for document in documents:
            with errors_at(document):
                for fields in rows_of(document.fields, unpacked):
                    yield StoredRow(document.source, document.line, fields)

    return unpack


def with_positions(rows: Iterable[StoredRow]) -> Iterator[StoredRow]:
    """Number the rows that share a line, since the line names only their document."""
    for _, of_one_line in groupby(rows, lambda row: (row.source, row.line)):
        for position, row in enumerate(of_one_line, 1):
            row.position = position
            yield row


@contextmanager
def errors_at(document: StoredRow) -> Iterator[None]:
    try:
        yield
    except MalformedRow as cause:
        raise bad_row(document.source or "", document.line or 0, str(cause)) from None


def in_memory(value: Any, levels: int = 2) -> Any:
    """No document has a large member below these levels."""
    if isinstance(value, LargeObject):
        return dict(value.items())
    if levels and isinstance(value, dict):
        return {name: in_memory(member, levels - 1) for name, member in value.items()}
    return list(value) if isinstance(value, Spool) else value


def members_of(value: Any, what: str) -> Iterable[tuple[str, Any]]:
    if not (value is None or isinstance(value, dict | LargeObject)):
        raise _not_a(what, "an object")
    return () if value is None else value.items()


def object_of(value: Any, what: str) -> Fields:
    """A copy."""
    return dict(members_of(value, what))


def objects_in(value: Any, what: str) -> Iterator[Fields]:
    """A copy of each."""
    if not (value is None or isinstance(value, list | Spool)):
        raise _not_a(what, "a list")
    for item in value or ():
        if not isinstance(item, dict):
            raise _not_a(f"an item of {what}", "an object")
        yield item.copy()


def _not_a(what: str, kind: str) -> MalformedRow:
    return MalformedRow(
        f"{what} is not {kind}. If these rows only look like that format, give --format table"
    )


def inherited_fields_of(outer: Fields) -> Fields:
    """Return the fields that each inner row gets. A long list or object becomes a digest."""
    return {name: _short(in_memory(value)) for name, value in outer.items()}


def _short(value: Any) -> Any:
    if not isinstance(value, dict | list) or len(json.dumps(value)) <= _LONGEST_INHERITED:
        return value
    if isinstance(value, dict):
        members = {name: _short(member) for name, member in value.items()}
        if len(json.dumps(members)) <= _LONGEST_INHERITED:
            return members
    return f"digest:{digest_of([value])}"


def with_free_names(added: Fields, own: Fields) -> Fields:
    """Merge both. An own field whose name is taken gets an underscore after it."""
    fields = added.copy()
    for name, value in own.items():
        while name in fields:
            name += "_"
        fields[name] = value
    return fields


def text_and_rest(content: Any) -> tuple[str | None, Any]:
    """A message's text; and its blocks, unless the text is all that they say."""
    if not isinstance(content, list):
        return (content, None) if isinstance(content, str) else (None, content)
    blocks = [block if isinstance(block, dict) else {"text": block} for block in content]
    texts = [text for block in blocks if isinstance(text := block.get("text"), str)]
    is_plain = len(blocks) == len(texts) <= 1 and all(
        value is None or name == "text" or (name in ("type", "block_type") and value == "text")
        for block in blocks
        for name, value in block.items()
    )
    return "\n".join(texts) if texts else None, None if is_plain else content
