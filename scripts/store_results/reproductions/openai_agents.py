import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

import sqlite3
from asyncio import gather, run

from agents.extensions.memory import RedisSession, SQLAlchemySession
from sqlalchemy import event


def shared_key():
    async def main():
        url = os.environ["REDIS_URL"]
        ann, other = (RedisSession.from_url(id, url=url) for id in ("ann", "ann:messages"))
        await other.add_items([{"role": "user", "content": "tea"}])
        [error] = await gather(ann.get_items(), return_exceptions=True)
        await other.clear_session()
        return error

    assert "WRONGTYPE" in str(run(main()))


def tables_created_twice():
    session = SQLAlchemySession.from_url("ann", url="sqlite+aiosqlite:///chats.db", create_tables=True)

    @event.listens_for(session.engine.sync_engine, "before_cursor_execute")
    def another_process_is_faster(connection, cursor, statement, *_):
        if "CREATE TABLE" in statement:
            sqlite3.connect("chats.db").execute(statement)

    async def main():
        [error] = await gather(
            session.add_items([{"role": "user", "content": "tea"}]), return_exceptions=True
        )
        await session.engine.dispose()
        return error

    assert "already exists" in str(run(main()))
