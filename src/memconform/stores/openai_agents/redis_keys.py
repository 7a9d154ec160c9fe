"""The SDK's sessions in Redis: a list for each, under `PREFIX:SESSION:messages`."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from memconform.stores.calls import awaited
from memconform.stores.openai_agents.format import LAYOUT, MAIN, stored_fields, why_skipped
from memconform.stores.places import server_identity
from memconform.stores.store import ListedRow, StoreSource

USUAL_PREFIX = "agents:session"
_SUFFIX = ":messages"


class RedisSessions(StoreSource):
    layout = LAYOUT

    def __init__(self, client: Any, prefix: str, name: str) -> None:
        """The client is sync or async."""
        super().__init__(f"{name} (OpenAI Agents sessions on Redis)", prefix)
        self._client = client
        place = client.get_connection_kwargs()
        host, part = place.get("host", ""), f"{place.get('db', 0)}/{prefix}"
        self.identities = server_identity(host, place.get("path") or place.get("port", 6379), part)

    def count(self) -> None:
        return None

    def hidden(self, fields: dict[str, Any]) -> str | None:
        return why_skipped(fields)

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        for key in self._keys(page_rows):
            session = key.removeprefix(f"{self.collection}:").removesuffix(_SUFFIX)
            # PEXPIRETIME needs Redis 7, and by default a session has no expiry.
            ends = awaited(self._client.pexpiretime(key)) if awaited(self._client.pttl(key)) >= 0 else 0
            expiry = datetime.fromtimestamp(ends / 1000, UTC).isoformat() if ends > 0 else None
            for stored in awaited(self._client.lrange(key, 0, -1)):
                yield stored_fields(session, MAIN, stored) | {"expires_at": expiry}, None

    def _keys(self, page_rows: int) -> list[str]:
        pattern = re.sub(r"[][*?\\]", r"\\\g<0>", self.collection) + f":*{_SUFFIX}"
        cursor, keys = None, set[str]()
        while cursor != 0:
            cursor, page = awaited(self._client.scan(cursor or 0, pattern, page_rows, "list"))
            keys.update(key.decode() if isinstance(key, bytes) else key for key in page)
        return sorted(keys)
