"""The OpenAI Agents SDK: one session, which stands for all in its database; a list of sessions; or Redis."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.calls import awaited
from memconform.stores.connector import Connector, is_a
from memconform.stores.openai_agents.format import LAYOUT, MAIN, item_fields
from memconform.stores.openai_agents.redis_keys import USUAL_PREFIX, RedisSessions
from memconform.stores.openai_agents.tables import SessionTables
from memconform.stores.places import object_identity
from memconform.stores.source import Source
from memconform.stores.sql.clients import engine_database
from memconform.stores.sql.database import Database
from memconform.stores.sql.sqlite import SqliteDatabase, copied_database
from memconform.stores.store import ListedRow, StoreSource
from memconform.stores.values import as_json

_TIMEOUT_SECONDS = 30


class ListedSessions(StoreSource):
    """Sessions of any class, through `get_items`."""

    layout = LAYOUT

    def __init__(self, sessions: Sequence[Any], name: str) -> None:
        super().__init__(f"{name} (OpenAI Agents sessions)", "sessions")
        self._sessions = sessions
        self.identities = frozenset().union(*map(object_identity, sessions))
        if len({session.session_id for session in sessions}) < len(sessions):
            raise InputError(f"{name} lists a session twice")
        settings = (getattr(session, "session_settings", None) for session in sessions)
        if any(getattr(each, "limit", None) is not None for each in settings):
            raise InputError(
                f"{name} lists a session with a limit, which hides its older items; leave that out"
            )

    def count(self) -> None:
        return None

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        for session in self._sessions:
            branches: dict[str, dict[str, str]] = {MAIN: {}}
            if is_a(session, "agents", "AdvancedSQLiteSession"):
                names = sorted(each["branch_id"] for each in awaited(session.list_branches()))
                branches = {name: {"branch_id": name} for name in names}
            elif hasattr(session, "list_branches") and len(awaited(session.list_branches())) > 1:
                raise InputError(
                    f"{self.name}: a {type(session).__name__} gives only the current branch of its session. "
                    "Return the AdvancedSQLiteSession inside it"
                )
            for branch, options in branches.items():
                for item in awaited(session.get_items(**options)):
                    yield item_fields(str(session.session_id), branch, as_json(item)), None


def _is_session(value: object) -> bool:
    """The SDK's `Session` is a protocol, so an application's own class need not inherit from it."""
    return all(hasattr(value, name) for name in ("session_id", "get_items", "add_items"))


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    is_list = isinstance(value, list) and bool(value) and all(map(_is_session, value))
    if not is_list and not _is_session(value):
        return None
    if chosen is not None:
        raise InputError(f"{name}: all sessions of the OpenAI Agents SDK are read; return it without a name")
    if is_list:
        return ListedSessions(value, name)
    if is_a(value, "agents", "RedisSession"):
        return RedisSessions(value._redis, value._key_prefix, name)
    with ExitStack() as opened:
        database, table = _messages_of(value, name, opened)
        if not database.columns(table):
            raise InputError(f"{name}: its database has no table {table}; is it the right one?")
        source = SessionTables(
            database, table, name, has_branches=is_a(value, "agents", "AdvancedSQLiteSession")
        )
        source.closing.push(opened.pop_all())
        return source


def _messages_of(session: Any, name: str, opened: ExitStack) -> tuple[Database, str]:
    if is_a(session, "agents", "SQLAlchemySession"):
        return engine_database(session._engine, name, opened), str(session._messages.name)
    if is_a(session, "agents", "SQLiteSession", "AsyncSQLiteSession"):
        if str(session.db_path) != ":memory:":
            return copied_database(Path(session.db_path), name, opened), session.messages_table
        return SqliteDatabase(awaited(session._get_connection())), session.messages_table
    raise InputError(
        f"{name} returned a {type(session).__name__}, which cannot list the other sessions. "
        "Return a list with an object for each session"
    )


def _at_location(location: str, chosen: str | None, name: str) -> Source | None:
    if not location.startswith(("redis://", "rediss://")):
        return None
    import redis

    client = redis.Redis.from_url(location, socket_timeout=_TIMEOUT_SECONDS)
    with ExitStack() as opened:
        opened.callback(client.close)
        client.ping()
        source = RedisSessions(client, chosen or USUAL_PREFIX, name)
        source.closing.push(opened.pop_all())
        return source


CONNECTOR = Connector("a session of the OpenAI Agents SDK, or a list of them", _of_object, _at_location)
