"""ADK's session services. One with a database is read from its tables, as no call lists the apps."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.adk.format import LAYOUT, event_json, session_rows, state_rows
from memconform.stores.adk.tables import AdkTables
from memconform.stores.calls import awaited
from memconform.stores.connector import Connector, clone, is_a, library
from memconform.stores.places import StoreChanged, object_identity
from memconform.stores.source import Source
from memconform.stores.sql.clients import engine_database
from memconform.stores.sql.sqlite import SqliteDatabase, copied_database
from memconform.stores.store import ListedRow, StoreSource
from memconform.stores.values import as_json

_TABLE = "events"
_APP, _USER = "app:", "user:"


class ServiceSource(StoreSource):
    """Any service, through its own calls: one app, or all of a service in memory."""

    layout = LAYOUT

    def __init__(self, service: Any, app: str | None, name: str) -> None:
        super().__init__(f"{name} (ADK's {type(service).__name__})", app or "sessions")
        self._service, self._app = service, app
        self.identities = object_identity(service, app or "")
        self._jsonable = partial(
            library("pydantic_core", "adk", name).to_jsonable_python, serialize_unknown=True
        )

    def count(self) -> None:
        return None

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        service, shared = self._service, dict[tuple[str, ...], dict[str, Any]]()
        is_in_memory = is_a(service, "google", "InMemorySessionService")
        if is_in_memory:  # shared state may outlast all sessions
            shared |= {(app,): state for app, state in service.app_state.items()}
            shared |= {
                (app, user): its for app, users in service.user_state.items() for user, its in users.items()
            }
            shared = {sharer: state for sharer, state in shared.items() if self._app in (None, sharer[0])}
        for app in [self._app] if self._app else sorted(service.sessions):
            listed = awaited(service.list_sessions(app_name=app)).sessions
            for owner in sorted((app, each.user_id, each.id) for each in listed):
                session = _session(service, owner, self.name)
                own = dict(session.state)
                for prefix, sharer in (_APP, owner[:1]), (_USER, owner[:2]):
                    its = {k.removeprefix(prefix): v for k, v in own.items() if k.startswith(prefix)}
                    # A copy may leave a shared key in a session's own state, which no other one sees.
                    for key, value in self._plain(
                        shared.setdefault(sharer, {} if is_in_memory else its)
                    ).items():
                        if key in its and self._plain({key: its[key]})[key] == value:
                            del own[prefix + key]
                events = map(event_json, session.events)
                yield from session_rows(owner, self._plain(own), session.last_update_time, events)
        for holder in sorted(shared):
            yield from state_rows(holder, self._plain(shared[holder]))

    def _plain(self, state: dict[str, Any]) -> Any:
        """As the services that have a database store it."""
        return as_json(self._jsonable(state))


def _session(service: Any, owner: Sequence[str], name: str) -> Any:
    app, user, id = owner
    if session := awaited(service.get_session(app_name=app, user_id=user, session_id=id)):
        return session
    raise StoreChanged(name)


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if not is_a(value, "google", "BaseSessionService"):
        return None
    if is_a(value, "google", "SqliteSessionService", "DatabaseSessionService"):
        if chosen is not None:
            raise InputError(f"{name}: all apps in a service's database are read; return it without a name")
        return _from_tables(value, name)
    if chosen is None and not is_a(value, "google", "InMemorySessionService"):
        raise InputError(
            f'{name}: a {type(value).__name__} cannot list its apps; return a pair, as in (service, "shop")'
        )
    return ServiceSource(value, chosen, name)


def _from_tables(service: Any, name: str) -> Source:
    def pickled_events(owner: Sequence[str]) -> list[dict[str, Any]]:
        reader = clone(service, _tables_created=True, _db_schema_version="0")  # or it would add indexes
        return list(map(event_json, _session(reader, owner, name).events))

    with ExitStack() as opened:
        is_sqlite_service = is_a(service, "google", "SqliteSessionService")
        if not is_sqlite_service:
            database = engine_database(service.db_engine, name, opened)
        elif connection := getattr(service, "_memory_conn", None):
            database = SqliteDatabase(connection)
        else:
            database = copied_database(Path(service._db_path), name, opened)
        if AdkTables.own_tables(database, _TABLE) is None:
            raise InputError(f"{name}: its database lacks ADK's tables; is it the right one?")
        source = AdkTables(
            database, _TABLE, name, is_sqlite_service=is_sqlite_service, pickled_events=pickled_events
        )
        source.closing.push(opened.pop_all())
        return source


CONNECTOR = Connector("a session service of Google's ADK", _of_object)
