"""The session services of Google's ADK, with no adapter.

memconform check examples/stores/adk_sessions.py:in_sqlite
"""

from google.adk.sessions import DatabaseSessionService, InMemorySessionService
from google.adk.sessions.sqlite_session_service import SqliteSessionService


def in_memory(workdir):
    return InMemorySessionService()


def in_sqlite(workdir):
    return SqliteSessionService(str(workdir / "sessions.db"))


def in_database(workdir):
    return DatabaseSessionService(f"sqlite+aiosqlite:///{workdir}/sessions.db")
