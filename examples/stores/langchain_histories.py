"""LangChain's chat histories, with no adapter. Each factory returns what makes a history for an id.

memconform check examples/stores/langchain_histories.py:in_sql
memconform check examples/stores/langchain_histories.py:in_files --timeout 300

The second saves its whole file for each message, so a long append takes long.
"""

from contextlib import closing
from hashlib import sha256
from uuid import NAMESPACE_OID, uuid5

import psycopg
from langchain_community.chat_message_histories import FileChatMessageHistory, SQLChatMessageHistory
from langchain_postgres import PostgresChatMessageHistory
from sqlalchemy import create_engine

from .scratch_schema import ScratchSchema


def in_files(workdir):
    # An id may hold any character, so the file is named by a hash.
    return lambda id: FileChatMessageHistory(str(workdir / sha256(id.encode()).hexdigest()))


def in_sql(workdir):
    engine = create_engine(f"sqlite:///{workdir}/history.db")
    yield lambda id: SQLChatMessageHistory(id, connection=engine)
    engine.dispose()


def in_postgres(workdir, url):
    """Give only a scratch database: the schema of each case stays there."""
    with closing(psycopg.connect(ScratchSchema(url, workdir).url)) as connection:
        PostgresChatMessageHistory.create_tables(connection, "chats")
        # It takes only a UUID as an id.
        yield lambda id: PostgresChatMessageHistory(
            "chats", str(uuid5(NAMESPACE_OID, id)), sync_connection=connection
        )
