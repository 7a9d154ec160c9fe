"""Fixtures for real servers. Each starts at most once in a test process, and only if a test asks for it."""

import itertools

import psycopg
import pytest
import redis

from scripts.servers import mongodb_server, postgres_server, redis_server
from tests.support.programs import missing_reason

_database_numbers = itertools.count()


@pytest.fixture(scope="session")
def redis_server_url():
    with redis_server() as url:
        yield url


@pytest.fixture(scope="session")
def postgres_server_url():
    if reason := missing_reason("postgres"):  # also for a test without the marker
        pytest.skip(reason)
    with postgres_server() as url:
        with psycopg.connect(url.removesuffix("postgres") + "template1", autocommit=True) as template:
            template.execute("CREATE EXTENSION vector")
        yield url


@pytest.fixture(scope="session")
def mongodb_server_url():
    with mongodb_server() as url:
        yield url


@pytest.fixture
def mongodb_url(mongodb_server_url):
    """A database of MongoDB that has no collections. The URL holds a password."""
    return f"{mongodb_server_url}/test_{next(_database_numbers)}?authSource=admin"


@pytest.fixture
def redis_url(redis_server_url):
    """An empty Redis. The URL holds a password."""
    with redis.Redis.from_url(redis_server_url) as client:
        client.flushall()
    return redis_server_url


@pytest.fixture
def postgres_url(postgres_server_url):
    """A new database that has the `vector` extension and no tables. The URL holds a password."""
    name = f"test_{next(_database_numbers)}"
    with psycopg.connect(postgres_server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield f"{postgres_server_url.removesuffix('/postgres')}/{name}"
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
