"""One connection to Redis, which is never opened twice.

redis-py's client reconnects unasked. A server that restarted halfway would then answer the rest of a
scan from an empty database, so we hold a bare connection and let any break end the scan.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import redis

from memconform.base.errors import InputError
from memconform.base.redaction import check_password_is_delimited, redacted

Command = tuple[str | bytes | int, ...]

_SCAN_PAGE = 1000
_INVALID_URL = (
    "the Redis URL is not valid; write it as redis://USER:PASSWORD@HOST:PORT/NUMBER (or rediss:// or "
    "unix://), with special characters percent-encoded"
)


class WrongType:
    """The answer for a key that holds another kind of value than the command reads."""


class RedisLink:
    def __init__(self, connection: Any, name: str) -> None:
        self.name = name
        self._connection = connection

    def ask(self, commands: Sequence[Command]) -> list[Any]:
        """The answers to commands that are sent together and run in the order given."""
        self._connection.send_packed_command(self._connection.pack_commands(commands), check_health=False)
        return [self._answer() for _ in commands]

    def keys(self, pattern: bytes) -> Iterator[list[bytes]]:
        """Pages of matching keys. A key may come more than once."""
        return self._pages(("SCAN",), ("MATCH", pattern))

    def members(self, sorted_set: bytes) -> Iterator[list[bytes]]:
        return (page[::2] for page in self._pages(("ZSCAN", sorted_set), ()))

    def _pages(self, before: Command, after: Command) -> Iterator[list[bytes]]:
        cursor = 0
        while True:
            [answer] = self.ask([(*before, cursor, *after, "COUNT", _SCAN_PAGE)])
            if isinstance(answer, WrongType):
                raise InputError(f"cannot read {self.name}: the index of sessions is not a sorted set")
            cursor = int(answer[0])
            yield answer[1]
            if cursor == 0:
                return

    def _answer(self) -> Any:
        try:
            return self._connection.read_response(disable_decoding=True)
        except redis.ResponseError as error:
            if str(error).startswith("WRONGTYPE"):
                return WrongType()
            raise


def literal_pattern(text: bytes) -> bytes:
    """A Redis pattern that matches only this text."""
    return re.sub(rb"[\\*?\[\]]", rb"\\\g<0>", text)


@contextmanager
def open_redis(url: str, timeout: float) -> Iterator[RedisLink]:
    """Every failure of the server, also within the block, is an `InputError` that holds no password."""
    connection, name = unopened_connection(url, timeout)
    doing = "connect to"
    try:
        _connect(connection)
        doing = "read"
        yield RedisLink(connection, name)
    except redis.TimeoutError:
        raise InputError(f"cannot {doing} {name}: no answer in {timeout:g} s") from None
    except (redis.RedisError, OSError, UnicodeError) as error:
        # A server that does not know a command quotes its arguments, and those of HELLO are the password.
        cause = redacted(url, str(error).partition(", with args")[0])
        raise InputError(f"cannot {doing} {name}: {cause}") from None
    finally:
        connection.disconnect()


def _connect(connection: Any) -> None:
    try:
        connection.connect()
    except (ValueError, TypeError, LookupError, AttributeError):
        raise InputError(_INVALID_URL) from None  # redis-py looks at some options only now


def unopened_connection(url: str, timeout: float) -> tuple[Any, str]:
    check_password_is_delimited(url, "Redis", delimiters="/?#")
    try:
        parts = urlsplit(url)
        # redis-py would fall back to localhost for a missing host, and to database 0 for a bad number.
        if not (
            parts.path
            if parts.scheme == "unix"
            else parts.hostname and re.fullmatch("/?[0-9]*/?", parts.path)
        ):
            raise InputError(_INVALID_URL)
        # The URL's own password wins over this one; our timeouts win over the URL's.
        pool = redis.ConnectionPool.from_url(url, password=os.environ.get("REDISCLI_AUTH"), protocol=2)
        pool.connection_kwargs.update(socket_timeout=timeout, socket_connect_timeout=timeout)
        connection = pool.make_connection()
    except (ValueError, TypeError, AttributeError, redis.RedisError):
        raise InputError(_INVALID_URL) from None  # their messages quote pieces of the URL
    settings = pool.connection_kwargs
    place = parts.path if parts.scheme == "unix" else parts.netloc.rpartition("@")[2]
    return connection, f"Redis at {place}/{settings.get('db', 0)}"
