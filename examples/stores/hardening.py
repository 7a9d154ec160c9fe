"""What every hardened adapter adds to its store: batches, loud refusals, and keys that cannot collide."""

import hashlib
import json
import re
import uuid
from contextlib import contextmanager

# Postgres cannot index a key much longer than this.
MAX_KEY_BYTES = 2000
MAX_TEXT_BYTES = 100_000

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Refused(Exception):
    error_class = "unstorable"

    def __init__(self, detail):
        super().__init__(detail)
        self.detail = detail


@contextmanager
def refusing():
    """Libraries say no with a `ValueError`. Rules judge whether they were right to."""
    try:
        yield
    except ValueError as error:
        raise Refused(str(error)) from error


def digest(value):
    """A name for any JSON value, with no character that a store could trim, split at or match with."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def tags_of(record):
    """The strings that the filter `contains` looks among, for a store that has a field for them."""
    tags = (record.get("metadata") or {}).get("tags")
    return [tag for tag in tags if isinstance(tag, str)] if isinstance(tags, list) else []


def ancestry(scope):
    """The scopes that this one sees."""
    return [scope[:depth] for depth in range(1, len(scope) + 1)]


class Batches:
    """Holds each batch until it is flushed. A subclass gives `put(records)`, which may be async."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._pending = {}

    def write(self, records):
        for record in records:
            require_storable(record)
        batch = uuid.uuid4().hex
        self._pending[batch] = list({digest([r["scope"], r["record_id"]]): r for r in records}.values())
        return batch

    def flush(self, batch):
        records = self._pending.pop(batch, None)
        return self.put(records) if records else None

    def discard(self, batch):
        self._pending.pop(batch, None)


def require_storable(record):
    key = record["record_id"] + "".join(kind + id for kind, id in record["scope"])
    text = record["text"] + record["origin"]
    if _UNSTORABLE.search(key + text):
        raise Refused("a value holds a NUL or half a surrogate pair")
    if not (record["record_id"] and record["text"].strip()):
        raise Refused("the id or the text is empty")
    if len(key.encode()) > MAX_KEY_BYTES or len(text.encode()) > MAX_TEXT_BYTES:
        raise Refused("a value is too long")
