"""Codex CLI's rollouts, `sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl`.

A line is `{timestamp, type, payload}`. Those of the type `response_item` are the conversation that Codex
resumes, and events repeat it for the screen. Early versions wrote the items bare, after a header.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from memconform.source_audit.reading.digests import column_of
from memconform.source_audit.reading.entries import Entry
from memconform.source_audit.reading.providers.provider import Provider, objects_in, string_at

_LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_ROLES = {"user": "user", "assistant": "assistant", "developer": "system", "system": "system"}
_SHOWN = {"user_message": "user", "agent_message": "assistant"}
_NO_MESSAGES = ("reasoning", "ghost_snapshot", "compaction", "compaction_summary")


class Codex(Provider):
    name = "Codex CLI"
    file_name = re.compile(r"rollout-.*\.jsonl(\.gz|\.zst)?")

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._shown_only = Counter[str]()  # by role, how many more messages the events have than the items

    @staticmethod
    def recognizes(record: dict[str, Any]) -> bool:
        return (record.get("type") in _LINE_TYPES and "payload" in record) or _is_early_bookkeeping(record)

    def add(self, records: list[Any], numbers: Sequence[int]) -> list[Entry]:
        objects = objects_in(records)
        self.unread += len(records) - len(objects)
        return [entry for entry in map(self._entry, objects) if entry and (entry.text or entry.tools)]

    def rest(self) -> Iterator[list[Entry]]:
        self.unread += (+self._shown_only).total()
        return iter(())

    def _entry(self, record: dict[str, Any]) -> Entry | None:
        kind, time, payload = record.get("type"), string_at(record, "timestamp"), record.get("payload")
        if not isinstance(payload, dict):
            return None if _is_early_bookkeeping(record) else self._of_item(record, time)
        if kind == "response_item":
            return self._of_item(payload, time)
        if kind == "compacted":
            return Entry("summary", "", time, string_at(payload, "message"))
        if kind == "event_msg":
            if role := _SHOWN.get(string_at(payload, "type")):
                self._shown_only[role] += 1
        else:
            self.unread += bool(payload.get("content"))
        return None

    def _of_item(self, item: dict[str, Any], time: str) -> Entry | None:
        kind, uuid = string_at(item, "type", "message"), string_at(item, "id")
        role = "assistant" if kind == "agent_message" else _ROLES.get(string_at(item, "role"))
        if kind in ("message", "agent_message") and role and isinstance(item.get("content"), list):
            self._shown_only[role] -= 1
            texts = (string_at(part, "text") for part in objects_in(item["content"]))
            return Entry(role, uuid, time, "\n".join(filter(None, texts)))
        if kind.endswith("_call"):
            return Entry("assistant", uuid, time, "", [string_at(item, "name", kind.removesuffix("_call"))])
        self.other_uuids += column_of([uuid] if uuid else [])
        self.unread += not (kind in _NO_MESSAGES or kind.endswith("_output"))
        return None


def _is_early_bookkeeping(record: dict[str, Any]) -> bool:
    is_header = "type" not in record and {"id", "timestamp", "instructions"} <= record.keys()
    return is_header or record.get("record_type") == "state"
