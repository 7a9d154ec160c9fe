"""A correct store with every promise but those about races, and a method for each decision."""

import json
import operator
import time

from tests.broken.store_base import Refused, SoundJournal

ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
OPERATORS = ["eq", "ne", "in", "not_in", *ORDERS, "contains", "and", "or"]


def is_number(value):
    return type(value) in (int, float)


class SoundEngine(SoundJournal):
    traits = {
        "metadata": True,
        "forgets": "erased",
        "filters": OPERATORS,
        "pages": True,
        "expires": "seconds",
    }

    def stored(self, record):
        return record | {"until": None if record["ttl"] is None else time.time() + record["ttl"]}

    def is_live(self, row):
        return row["until"] is None or row["until"] > time.time()

    def visible(self, scope):
        return [row for row in super().visible(scope) if self.is_live(row)]

    def records(self, scope):
        return self.visible(scope)

    def is_under(self, scope, stored_at):
        return stored_at[: len(scope)] == scope

    def doomed(self, scope):
        return [key for key, row in self.rows.items() if self.is_under(scope, row["scope"])]

    def forget(self, scope):
        for key in self.doomed(scope):
            del self.rows[key]
        self.rewrite_journal()

    def rewrite_journal(self):
        self.path.write_text(json.dumps(["put", *self.rows.values()]) + "\n")

    def is_equal(self, held, value):
        return held == value and isinstance(held, bool) == isinstance(value, bool)

    def is_in_order(self, op, held, value):
        return is_number(held) and ORDERS[op](held, value)

    def meets(self, metadata, where):
        op, held, value = where["op"], metadata.get(where.get("key")), where.get("value")
        if op not in self.traits["filters"]:
            return self.lacks(where)
        if op in ("and", "or"):
            return (all if op == "and" else any)(self.meets(metadata, inner) for inner in where["of"])
        if op in ORDERS:
            return self.is_in_order(op, held, value)
        if op == "contains":
            return isinstance(held, list) and any(self.is_equal(each, value) for each in held)
        is_among = any(self.is_equal(held, each) for each in (value if op.endswith("in") else [value]))
        return is_among == (op in ("eq", "in"))

    def lacks(self, where):
        raise Refused("no_such_operator")

    def recall_where(self, scope, cue, limit, where):
        return self.ranked([row for row in self.visible(scope) if self.meets(row["metadata"], where)], cue)[
            :limit
        ]

    def searched(self, scope, cue, size):
        return self.ranked(self.visible(scope), cue)

    def recall_page(self, scope, cue, size, cursor):
        rows, start = self.searched(scope, cue, size), cursor or 0
        return {
            "records": rows[start : start + size],
            "next": start + size if len(rows) > start + size else None,
        }
