"""Google ADK's memory service on SQLite. A record is an event.

memconform check examples/stores/adk_store.py:Adapter
"""

import json

from google.adk.events import Event
from google.adk.memory import SqliteMemoryService
from google.genai.types import Content, Part

from .hardening import Refused, refusing


class Adapter:
    traits = {
        "visibility": "exact",
        "kinds": ["app", "user"],
        "fields": [],
        "without": ["flush", "delete"],
        "search": "keywords",
        "ranked": False,  # BM25 need not put an equal text first
        "chinese": True,
        "threads": True,
        "crashes": True,
    }

    def __init__(self, workdir):
        self.service = SqliteMemoryService(workdir / "memory.db", max_results=10_000)

    async def write(self, records):
        if not all(each["record_id"] for each in records):
            raise Refused("ADK takes an empty id for none, and makes one")
        with refusing():  # SQLite raises on half a surrogate pair, and ADK could not take the others back
            json.dumps(records, ensure_ascii=False).encode()
        for each in records:
            # A found memory does not name its owner, so the author carries it.
            content = Content(role="user", parts=[Part(text=each["text"])])
            event = Event(id=each["record_id"], author=json.dumps(each["scope"]), content=content)
            await self.service.add_events_to_memory(**_owner(each["scope"]), events=[event])

    async def recall(self, scope, cue, limit):
        found = await self.service.search_memory(**_owner(scope), query=cue)
        return list(map(_record, found.memories[:limit]))

    async def close(self):
        await self.service.close()


def _owner(scope):
    (_, app), (_, user) = scope
    return {"app_name": app, "user_id": user}


def _record(memory):
    id, text = memory.custom_metadata["event_id"], memory.content.parts[0].text
    return {"record_id": id, "text": text, "scope": json.loads(memory.author)}
