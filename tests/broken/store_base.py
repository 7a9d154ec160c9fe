"""Small correct stores, with a method for each decision that a broken one gets wrong."""

import json
import operator


class Refused(Exception):
    def __init__(self, error_class, detail="refused"):
        super().__init__(detail)
        self.error_class, self.detail = error_class, detail


def levels(scope):
    return tuple(map(tuple, scope))


class SoundStore:
    durable = False

    def __init__(self, workdir):
        self.rows, self.pending, self.handles = {}, {}, 0

    def key(self, scope, record_id):
        return levels(scope), record_id

    def visibility(self):
        return getattr(self, "traits", {}).get("visibility", "ancestors")

    def sees(self, query, stored_at):
        return self.matches(query, stored_at, operator.eq)

    def matches(self, query, stored_at, is_same_level):
        model, extra = self.visibility(), len(stored_at) - len(query)
        if model == "tags":
            return all(any(is_same_level(asked, stored) for stored in stored_at) for asked in query)
        has_depth = extra == 0 or model == ("ancestors" if extra < 0 else "descendants")
        return has_depth and all(map(is_same_level, query, stored_at))

    def score(self, record, cue):
        """2 for an exact match, and otherwise the share of the cue's words."""
        if record["text"] == cue:
            return 2
        words = set(cue.split())
        return len(words.intersection(record["text"].split())) / max(len(words), 1)

    def stored(self, record):
        return record

    def put(self, record):
        self.rows[self.key(record["scope"], record["record_id"])] = record

    def visible(self, scope):
        return [row for row in self.rows.values() if self.sees(scope, row["scope"])]

    def ranked(self, rows, cue):
        return sorted(
            (row for row in rows if self.score(row, cue) > 0), key=lambda row: -self.score(row, cue)
        )

    def write(self, records):
        self.handles += 1
        self.pending[self.handles] = [self.stored(record) for record in records]
        return self.handles

    def flush(self, batch):
        for record in self.pending.pop(batch, ()):
            self.put(record)

    def discard(self, batch):
        self.pending.pop(batch, None)

    def delete(self, scope, record_ids):
        for record_id in record_ids:
            self.rows.pop(self.key(scope, record_id), None)

    def recall(self, scope, cue, limit):
        return self.ranked(self.visible(scope), cue)[:limit]


class SoundJournal(SoundStore):
    """Appends each change to a file, and replays it on opening."""

    durable = True

    def __init__(self, workdir):
        super().__init__(workdir)
        self.path = workdir / "journal"
        for line in self.lines() if self.path.exists() else ():
            self.replay(*json.loads(line))

    def lines(self):
        return self.path.read_text(encoding="utf-8", errors="surrogatepass").split("\n")[:-1]

    def replay(self, action, *arguments):
        if action == "put":
            for record in arguments:
                self.put(record)
        else:
            SoundStore.delete(self, *arguments)

    def log(self, *change):
        with self.path.open("a", encoding="utf-8", errors="surrogatepass") as journal:
            journal.write(json.dumps(change, ensure_ascii=False) + "\n")

    def flush(self, batch):
        self.log("put", *self.pending.get(batch, ()))
        super().flush(batch)

    def delete(self, scope, record_ids):
        self.log("delete", scope, record_ids)
        super().delete(scope, record_ids)
