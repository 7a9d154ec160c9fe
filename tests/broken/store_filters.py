"""Stores whose filters give other records than the condition asks for."""

from tests.broken import defect
from tests.broken.store_full import ORDERS, SoundEngine, is_number


@defect("store.filter-operators", "strict")
class FalseIsNoCondition(SoundEngine):
    """Leaves out a condition whose value is falsy."""

    def meets(self, metadata, where):
        return where.get("value") is False or super().meets(metadata, where)


@defect("store.filter-operators", "strict")
class AbsentCountsAsZero(SoundEngine):
    """Takes a record without the key for one with 0."""

    def is_in_order(self, op, held, value):
        return super().is_in_order(op, 0 if held is None else held, value)


@defect("store.filter-combinations", "strict")
class LastConditionOfAKeyWins(SoundEngine):
    """Merges the conditions of `and` into one mapping by key."""

    def meets(self, metadata, where):
        if where["op"] == "and":
            where = where | {"of": list({each.get("key", id(each)): each for each in where["of"]}.values())}
        return super().meets(metadata, where)


@defect("store.filter-never-ignored", "strict")
class SkipsUnknownOperators(SoundEngine):
    """Has only `eq` and `and`, and lets every record through any other condition."""

    traits = SoundEngine.traits | {"filters": ["eq", "and"]}

    def lacks(self, where):
        return True


@defect("store.filter-strings", "strict")
class FilterFoldsCase(SoundEngine):
    """Compares strings as LIKE does."""

    def is_equal(self, held, value):
        return super().is_equal(*(each.lower() if isinstance(each, str) else each for each in (held, value)))


@defect("store.filter-numbers", "strict")
class OrdersNumbersAsText(SoundEngine):
    """Finds 9 greater than 10."""

    def is_in_order(self, op, held, value):
        return is_number(held) and ORDERS[op](str(held), str(value))


@defect("store.filter-numbers", "strict")
class FiltersByDoubles(SoundEngine):
    """Casts numbers to doubles, so neighbouring 64-bit ids are equal."""

    def is_equal(self, held, value):
        return super().is_equal(*(float(each) if is_number(each) else each for each in (held, value)))


@defect("store.filter-types", "strict")
class TrueEqualsOne(SoundEngine):
    """Compares with Python's `==`."""

    def is_equal(self, held, value):
        return held == value


@defect("store.filter-before-limit", "strict")
class FiltersTheNearestHundred(SoundEngine):
    """Fetches a hundred rows more than the limit, and filters those."""

    def recall_where(self, scope, cue, limit, where):
        nearest = self.recall(scope, cue, limit + 100)
        return [row for row in nearest if self.meets(row["metadata"], where)][:limit]


@defect("store.filter-keeps-scope", "strict")
class OrEscapesTheScope(SoundEngine):
    """Writes `scope AND a OR b`."""

    def recall_where(self, scope, cue, limit, where):
        if where["op"] != "or":
            return super().recall_where(scope, cue, limit, where)
        first, *others = where["of"]
        rows = [
            row
            for row in filter(self.is_live, self.rows.values())
            if (self.sees(scope, row["scope"]) and self.meets(row["metadata"], first))
            or any(self.meets(row["metadata"], each) for each in others)
        ]
        return self.ranked(rows, cue)[:limit]


@defect("store.filter-keeps-scope", "strict")
class ConditionReplacesTheUser(SoundEngine):
    """Keeps the scope and the condition in one mapping, where `user_id` can be overwritten."""

    def recall_where(self, scope, cue, limit, where):
        if where.get("key") == "user_id":
            return self.recall([*scope[:-1], ["user", where["value"]]], cue, limit)
        return super().recall_where(scope, cue, limit, where)


@defect("store.filter-up-to-date", "strict")
class FiltersByFirstMetadata(SoundEngine):
    """Indexes a record's metadata once, and not again when it is rewritten."""

    def put(self, record):
        old = self.rows.get(self.key(record["scope"], record["record_id"]), {})
        super().put(record | {"indexed": old.get("indexed", record["metadata"])})

    def recall_where(self, scope, cue, limit, where):
        return self.ranked([row for row in self.visible(scope) if self.meets(row["indexed"], where)], cue)[
            :limit
        ]
