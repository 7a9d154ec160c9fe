"""What the engines have in common."""

import json
import operator
import re
import time

DAY = 86400
ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


class Refusal(Exception):
    def __init__(self, error_class, detail):
        super().__init__(detail)
        self.error_class = error_class
        self.detail = detail


def to_bytes(text):
    return text.encode("utf-8", "surrogatepass")


def to_text(data):
    return data.decode("utf-8", "surrogatepass")


def dump(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def path_of(scope):
    return tuple((kind, name) for kind, name in scope)


def leads(head, path):
    return path[: len(head)] == head


def terms_of(text):
    # A text with no word must still be found, so it is its own term.
    return set(re.findall(r"\w+", text.casefold())) or {text}


def json_type(value):
    if isinstance(value, bool):
        return "boolean"
    return "number" if isinstance(value, (int, float)) else type(value).__name__


def same(left, right):
    return json_type(left) == json_type(right) and left == right


def leaves(value):
    """Every key and plain value inside a JSON value."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def is_clean(text):
    return not re.search("[\0\ud800-\udfff]", text)


class Store:
    def now(self):
        return time.time()

    def deadline(self, ttl):
        return None if ttl is None else self.now() + ttl

    def is_live(self, deadline):
        return deadline is None or self.now() < deadline

    def body(self, record):
        return {key: value for key, value in record.items() if key != "ttl"}


class StagingStore(Store):
    """Keeps batches in memory until they are flushed. A subclass gives `prepare` and `publish`."""

    def __init__(self):
        self.pending = {}
        self.batches = 0

    def new_handle(self):
        self.batches += 1
        return self.batches

    def write(self, records):
        rows = [self.prepare(record) for record in records]
        handle = self.new_handle()
        self.pending[handle] = rows
        return handle

    def flush(self, batch):
        if batch in self.pending:
            self.publish(self.pending.pop(batch))

    def discard(self, batch):
        self.pending.pop(batch, None)
