"""Reading the collector's previews, and what it noted of each file, from the legacy Redis."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from typing import Any

from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.scan.contents import JsonRow, RedisSession
from memconform.scan.redis_link import Command, RedisLink, WrongType, literal_pattern, open_redis

# A session holds up to 500 rows of up to 3 KB, so this keeps an answer within tens of megabytes.
PAGE_SESSIONS = 32
_INDEX = b":sb:idx:all"
_BOOKKEEPING = (b"sb:idx:", b"sb:pos:")  # indexes of other keys, and offsets into files


def read_previews(
    url: str, prefix: str, timeout: float, progress: Progress, only: Container[str] | None = None
) -> tuple[dict[str, RedisSession], Counter[str]]:
    """Each session, and how many keys of each other kind the service has, such as `PREFIX:sb:memory:*`."""
    with open_redis(url, timeout) as link:
        keys = _Keys(prefix.encode(errors="surrogateescape"))
        sessions, with_rows, unread = _list_sessions(link, keys, progress)
        if not sessions:
            _check_is_empty(link, prefix)
        sessions = [session for session in sessions if only is None or _text(session) in only]
        found = {}
        for start in range(0, len(sessions), PAGE_SESSIONS):
            for session, collected in _read_page(link, keys, sessions[start : start + PAGE_SESSIONS]):
                if session in with_rows and not (collected.rows or collected.malformed):
                    raise InputError(
                        f"{link.name} lost the rows of {_text(session)} while it was being read; scan again"
                    )
                found[_text(session)] = collected
            progress("Redis sessions", len(found), len(sessions))
        return found, unread


class _Keys:
    def __init__(self, prefix: bytes) -> None:
        self.all = prefix + b":"
        self.index = prefix + _INDEX
        self.sessions = prefix + b":sb:session:"
        self._offsets = prefix + b":sb:pos:"

    def of(self, session: bytes, part: bytes) -> bytes:
        return self.sessions + session + b":" + part

    def kind_of(self, key: bytes) -> str | None:
        """A pattern for keys like this one, or None if it holds nothing that anybody would migrate."""
        name = key.removeprefix(self.all)
        if name.startswith(_BOOKKEEPING):
            return None
        if key.startswith(self.sessions):
            return _text(self.of(b"*", key.rpartition(b":")[2]))
        depth = 2 if name.startswith(b"sb:") else 1
        parts = name.split(b":", depth)
        return _text(self.all + b":".join(parts[:depth] + [b"*"] * (len(parts) > depth)))

    def offset(self, path: bytes) -> bytes:
        return self._offsets + hashlib.md5(path, usedforsecurity=False).hexdigest()[:12].encode()


def _list_sessions(
    link: RedisLink, keys: _Keys, progress: Progress
) -> tuple[list[bytes], set[bytes], Counter[str]]:
    """All session ids, those that have rows, and the other keys. The index may have been evicted."""
    sessions = {session for page in link.members(keys.index) for session in page}
    with_rows = set()
    unread: defaultdict[str, set[bytes]] = defaultdict(set)
    for page in link.keys(literal_pattern(keys.all) + b"*"):
        for key in page:
            session, _, part = key.removeprefix(keys.sessions).rpartition(b":")
            if key.startswith(keys.sessions) and part in (b"entries", b"meta"):
                sessions.add(session)
                if part == b"entries":
                    with_rows.add(session)
            elif kind := keys.kind_of(key):
                unread[kind].add(key)
        progress("Redis sessions listed", len(sessions), None)
    return sorted(sessions), with_rows, Counter({kind: len(unread[kind]) for kind in sorted(unread)})


def _check_is_empty(link: RedisLink, prefix: str) -> None:
    """A database that has keys, but no session under the prefix, is most likely the wrong one."""
    if not any(link.keys(b"*")):
        return
    others = sorted({_text(key.removesuffix(_INDEX)) for page in link.keys(b"*" + _INDEX) for key in page})
    advice = (
        f"it has sessions under {', '.join(map(repr, others[:5]))}"
        if others
        else "check the database number and the prefix, or scan without Redis"
    )
    raise InputError(f"{link.name} has no session under the key prefix {prefix!r}; {advice}")


def _read_page(link: RedisLink, keys: _Keys, sessions: list[bytes]) -> Iterator[tuple[bytes, RedisSession]]:
    """The rows are read last, so that they are at least as new as the size and the offset."""
    metas = link.ask(
        [("HMGET", keys.of(session, b"meta"), "transcript_path", "file_size_bytes") for session in sessions]
    )
    commands: list[Command] = []
    for session, meta in zip(sessions, metas, strict=True):
        path = meta[0] if isinstance(meta, list) else None
        # A list is read whole: between two pages of it, the collector could trim it and shift every row.
        commands += [("GET", keys.offset(path or b"")), ("LRANGE", keys.of(session, b"entries"), 0, -1)]
    answers = link.ask(commands)
    for session, meta, offset, rows in zip(sessions, metas, answers[::2], answers[1::2], strict=True):
        yield session, collected_from(meta, offset, rows)


def collected_from(meta: Any, offset: Any, items: Any) -> RedisSession:
    """One session, from Redis's answers for its meta hash, its offset and its list."""
    malformed = []
    if isinstance(meta, WrongType):
        malformed.append("its meta key is not a hash")
        meta = (None, None)
    if isinstance(items, WrongType):
        malformed.append("its entries key is not a list")
        items = []
    path, size = meta
    if size is not None and _count(size) is None:
        malformed.append("its file_size_bytes is not a number")
    rows = []
    for position, item in enumerate(items):
        if (row := _preview_row(item)) is None:
            malformed.append(f"row {position} is not a JSON object with a string content")
        else:
            rows.append(row)
    return RedisSession(rows, _text(path) if path else None, _count(size), _count(offset), tuple(malformed))


def _preview_row(item: bytes) -> JsonRow | None:
    try:
        row = json.loads(item.decode())
    except (ValueError, RecursionError):
        return None
    if not isinstance(row, dict) or not isinstance(row.get("content"), str):
        return None
    if not isinstance(row.get("uuid"), str):
        row["uuid"] = ""  # the collector copies a null or odd uuid as it is; such a row aligns by content
    return row


def _count(value: Any) -> int | None:
    return int(value) if isinstance(value, bytes) and value.isdigit() and len(value) < 19 else None


def _text(name: bytes) -> str:
    """Decoded as file names are, so that a session pairs with its file whatever bytes its id holds."""
    return name.decode(errors="surrogateescape")
