"""Sessions of the OpenAI Agents SDK, with no adapter. Each factory returns what makes a session for an id.

memconform check examples/stores/openai_agents_sessions.py:in_sqlite
memconform check examples/stores/openai_agents_sessions.py:in_redis --option url=redis://HOST:PORT

Give only a scratch server: what a check writes there stays.
"""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

from functools import cache, partial

from agents import SQLiteSession
from agents.extensions.memory import AdvancedSQLiteSession, MongoDBSession, RedisSession, SQLAlchemySession
from pymongo import AsyncMongoClient
from redis.asyncio import Redis
from sqlalchemy.ext.asyncio import create_async_engine

_redis, _mongodb = cache(Redis.from_url), cache(AsyncMongoClient)


def in_sqlite(workdir):
    return lambda id: SQLiteSession(id, workdir / "sessions.db")


def in_advanced_sqlite(workdir):
    return lambda id: AdvancedSQLiteSession(
        session_id=id, db_path=workdir / "sessions.db", create_tables=True
    )


def in_sqlalchemy(workdir):
    engine = create_async_engine(f"sqlite+aiosqlite:///{workdir}/sessions.db")
    return partial(SQLAlchemySession, engine=engine, create_tables=True)


def in_redis(workdir, url):
    return partial(RedisSession, redis_client=_redis(url), key_prefix=workdir.name)


def in_mongodb(workdir, url):
    return partial(MongoDBSession, client=_mongodb(url), database=workdir.name)
