"""Keeping a message's text out of reports where an import has it as a source or a uuid."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from memconform.imports.pairing import Keys, keys_in
from memconform.parity.privacy import repeats_text
from memconform.parity.words import hashed, is_phrase
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import Column, column_of

_UUID = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class PrivateIds:
    """An id that the record knows is shown. Any other is hashed if it may be text."""

    def __init__(self, record: Mapping[str, SourceState]) -> None:
        self._record = record
        self._quoting: set[str] = set()  # hashed

    def note(self, id: str, text: str) -> None:
        """Now, since the text of its row is not kept."""
        if (
            id
            and id not in self._record
            and (id == text or (not _UUID.fullmatch(id) and repeats_text(id, text)))
        ):
            self._quoting.add(hashed(id))

    def shown(self, id: str) -> str:
        if not id or id in self._record:
            return id
        is_text = is_phrase(id) or len(id.split()) > 1 or hashed(id) in self._quoting or _has(self._texts, id)
        return hashed(id) if is_text and not _has(self._uuids, id) else id

    @cached_property
    def _uuids(self) -> Keys:
        return _sorted(
            column
            for held in self._record.values()
            for column in (held.entries.uuids, held.evidence.row_uuids)
        )

    @cached_property
    def _texts(self) -> Keys:
        return _sorted(
            column
            for held in self._record.values()
            for entries in (held.entries, held.contents and held.contents.rows)
            if entries
            for column in (entries.texts, entries.cut_texts)
        )


def _sorted(columns: Iterable[Column]) -> Keys:
    return np.sort(keys_in(b"".join(columns)))


def _has(digests: Keys, value: str) -> bool:
    [digest] = keys_in(column_of([value]))
    return bool(digests.searchsorted(digest) < digests.searchsorted(digest, "right"))
