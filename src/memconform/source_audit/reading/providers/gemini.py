"""Gemini CLI's sessions, `tmp/PROJECT/chats/session-TIME-ID.jsonl`, or `.json` from earlier versions.

The file is a log. A message is written again under its id whenever it changes, and `$set` may restate all
of them. An entry is a message's last version, in the place of its first. Messages that a rewind or a
compression took out of the model's context are still history, as a branch of Claude Code's is.
"""

import pickle
import re
from collections.abc import Iterator, Sequence
from os import SEEK_END
from tempfile import SpooledTemporaryFile
from typing import Any
from weakref import finalize

from memconform.base.files import MIB
from memconform.source_audit.reading.digests import column_of
from memconform.source_audit.reading.entries import UNNAMED_TOOL, Entry
from memconform.source_audit.reading.providers.provider import Provider, objects_in, string_at

_TYPES = {"user": "user", "gemini": "assistant", "info": "system", "error": "system", "warning": "system"}


class Gemini(Provider):
    name = "Gemini CLI"
    file_name = re.compile(r"session-\d{4}-\d\d-\d\dT\d\d-\d\d-[\w-]+\.json(l(\.gz|\.zst)?)?")
    writes_documents = True

    def __init__(self, source: str) -> None:
        super().__init__(source)
        # Any entry may change until the file ends, so they wait here, and not in memory.
        self._spool = SpooledTemporaryFile(8 * MIB, prefix="memconform-")  # noqa: SIM115
        finalize(self, self._spool.close)
        self._places: dict[str, int] = {}  # of each message's last version in the spool

    @staticmethod
    def recognizes(record: dict[str, Any]) -> bool:
        is_message = {"id", "content"} <= record.keys() and record.get("type") in ("user", "gemini")
        return is_message or "$set" in record or {"sessionId", "projectHash"} <= record.keys()

    @staticmethod
    def split(records: list[Any]) -> list[Any]:
        parts: list[Any] = []
        for record in records:
            if isinstance(record, dict) and isinstance(record.get("messages"), list):
                parts += [record | {"messages": []}, *record["messages"]]
            else:
                parts.append(record)
        return parts

    def add(self, records: list[Any], numbers: Sequence[int]) -> list[Entry]:
        for record in self.split(records):
            if not isinstance(record, dict):
                self.unread += 1
            elif isinstance(update := record.get("$set"), dict):
                for message in objects_in(update.get("messages")):
                    self._add_message(message)
            elif "id" in record or not ("$rewindTo" in record or "projectHash" in record):
                self._add_message(record)
        return []

    def rest(self) -> Iterator[list[Entry]]:
        batch, size = [], 0
        for place in self._places.values():
            entry = self._at(place)
            if entry.text or entry.tools:
                batch.append(entry)
            else:
                self.other_uuids += column_of([entry.uuid])
            if (size := size + self._spool.tell() - place) > MIB:
                yield batch
                batch, size = [], 0
        yield batch

    def _add_message(self, message: dict[str, Any]) -> None:
        uuid, kind = string_at(message, "id"), _TYPES.get(string_at(message, "type"))
        if not (uuid and kind and "content" in message):
            self.unread += 1
            return
        content = message["content"]
        parts = content if isinstance(content, list) else [content]
        parts = objects_in([{"text": part} if isinstance(part, str) else part for part in parts])
        text = "".join(string_at(part, "text") for part in parts if not part.get("thought"))
        calls = objects_in(message.get("toolCalls") or [part.get("functionCall") for part in parts])
        tools = [string_at(call, "name", UNNAMED_TOOL) for call in calls]
        entry = Entry(kind, uuid, string_at(message, "timestamp"), text, tools)
        earlier = self._at(self._places[uuid]) if uuid in self._places else None
        if earlier and earlier.text != text:
            for column, value in zip(self.replaced, (uuid, earlier.text), strict=True):
                column += column_of([value])
        if entry != earlier:
            self._places[uuid] = self._spool.seek(0, SEEK_END)
            pickle.dump(entry, self._spool)

    def _at(self, place: int) -> Entry:
        self._spool.seek(place)
        entry: Entry = pickle.load(self._spool)  # only what `_add_message` wrote
        return entry
