"""The database of ADK's SQLite service or of its database service, read without ADK."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.adk.format import LAYOUT, OWNERS, session_rows, state_rows
from memconform.stores.messages import parsed
from memconform.stores.sql.conversations import ConversationTables, Record, side_by_side
from memconform.stores.sql.database import Database, beside
from memconform.stores.store import ListedRow

_STATES = ("state", "create_time", "update_time")
_EVENTS = ("id", "invocation_id", "timestamp", "event_data")
_OWN = ("sessions", "app_states", "user_states")

EventsOf = Callable[[Sequence[str]], list[dict[str, Any]]]


class AdkTables(ConversationTables):
    framework = "ADK sessions"
    layout = LAYOUT

    def __init__(
        self,
        database: Database,
        table: str,
        name: str,
        *,
        is_sqlite_service: bool | None = None,
        pickled_events: EventsOf | None = None,
    ) -> None:
        """`pickled_events` gives a session's events under ADK's first schema, which only ADK may decode."""
        super().__init__(database, table, name)
        columns = database.columns(table)
        self._is_sqlite_service = (
            columns["timestamp"] == "real" if is_sqlite_service is None else is_sqlite_service
        )
        self._pickled_events = None if "event_data" in columns else pickled_events
        if "event_data" not in columns and not pickled_events:
            raise InputError(
                f"{self.name} holds pickled events, which only your application may decode. "
                "Give a function that returns its DatabaseSessionService, as in app.py:sessions"
            )

    @classmethod
    def own_tables(cls, database: Database, table: str) -> list[str] | None:
        if table != beside(table, "events") or not {*OWNERS, *_EVENTS[:3]} <= database.columns(table).keys():
            return None
        own = [beside(table, other) for other in _OWN]
        is_whole = all({"app_name", "state"} <= database.columns(other).keys() for other in own)
        return [*own, beside(table, "adk_internal_metadata")] if is_whole else None

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        table = self.collection
        for name, keys in ("app_states", OWNERS[:1]), ("user_states", OWNERS[:2]):
            for owner, [row] in self.groups(beside(table, name), _STATES, keys):
                yield from state_rows(owner, self._object(row["state"]))
        sessions = self.groups(beside(table, "sessions"), _STATES, (*OWNERS[:2], "id"))
        # Events with equal times are served as they arrived by one service, and by their ids by the other.
        order = "timestamp", "rowid" if self._is_sqlite_service else "id"
        events = iter(()) if self._pickled_events else self.groups(table, _EVENTS, OWNERS, order)
        for owner, (found, rows) in side_by_side(sessions, events):
            for session in found:  # without one, the events are served to nobody
                its = self._pickled_events(owner) if self._pickled_events else map(self._event, rows)
                yield from session_rows(owner, self._object(session["state"]), session["update_time"], its)

    def _event(self, row: Record) -> dict[str, Any]:
        if self._is_sqlite_service:
            return self._object(row["event_data"])
        event = {} if row["event_data"] is None else self._object(row["event_data"])
        if event.get("timestamp") is None:
            time = datetime.fromisoformat(row["timestamp"])
            event["timestamp"] = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
        return event | {"id": row["id"], "invocation_id": row["invocation_id"]}

    def _object(self, cell: Any) -> dict[str, Any]:
        try:
            value = cell if self.database.parses_json else parsed(cell)
        except ValueError:
            value = None
        if type(value) is not dict:
            raise InputError(
                f"{self.name} has a state or an event that is no JSON object, so ADK cannot load it"
            )
        return value
