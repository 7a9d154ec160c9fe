"""Correct stores of other designs. Each raises on a scope or an id that its traits rule out."""

import json
import re
import sqlite3
import uuid

from tests.conformant.store import Refused


def _words(text):
    return set(re.findall("[a-z]+", text.lower()))


def _best_first(rows, cue):
    wanted = _words(cue)
    return sorted(rows, key=lambda row: (row["text"] != cue, -len(wanted & _words(row["text"]))))


class _Saved:
    """Keeps `rows` in a file while it is closed."""

    def __init__(self, workdir):
        self._file = workdir / "rows.json"
        self.rows = json.loads(self._file.read_text()) if self._file.exists() else {}

    def close(self):
        self._file.write_text(json.dumps(self.rows))

    def destroy(self):
        self.rows = {}


class Folders(_Saved):
    """A tree of any kinds, in which a search takes in the subfolders."""

    traits = {"visibility": "descendants", "metadata": True}

    def write(self, records):
        for record in records:
            self.rows.setdefault(self._path(record["scope"]), {})[record["record_id"]] = record

    def delete(self, scope, record_ids):
        for record_id in record_ids:
            self.rows.get(self._path(scope), {}).pop(record_id, None)

    def records(self, scope):
        start = self._path(scope)
        return [
            row for path, folder in self.rows.items() if path.startswith(start) for row in folder.values()
        ]

    def recall(self, scope, cue, limit):
        return _best_first(self.records(scope), cue)[:limit]

    def _path(self, scope):
        return "".join(json.dumps(level) + "/" for level in scope)


class OrgChart(Folders):
    """Three fixed levels, each of which sees those above it."""

    traits = {"kinds": ["org", "team", "member"], "fields": ["origin"]}

    def records(self, scope):
        above = (self.rows.get(self._path(scope[: depth + 1]), {}) for depth in range(len(scope)))
        return [row | {"salience": None, "layer": 7} for folder in above for row in folder.values()]

    def _path(self, scope):
        assert [kind for kind, _ in scope] == self.traits["kinds"][: len(scope)]
        return json.dumps([id for _, id in scope])


class TaggedNotes(_Saved):
    """Mints its ids, deletes by id alone, searches by keywords, and keeps no field but the text."""

    traits = {
        "visibility": "tags",
        "kinds": ["user", "agent", "run"],
        "ids": "minted",
        "scoped_deletes": False,
        "fields": [],
        "search": "keywords",
        "metadata": True,
    }

    def write(self, records):
        ids = [str(uuid.uuid4()) for _ in records]
        for id, record in zip(ids, records, strict=True):
            self.rows[id] = [self._tags(record["scope"]), record["text"], record["metadata"] or None]
        return ids

    def delete(self, scope, record_ids):
        if not all(str(uuid.UUID(id)) in self.rows for id in record_ids):
            raise Refused("not_found", "no such note")
        for id in record_ids:
            self.rows.pop(id, None)

    def records(self, scope):
        wanted = self._tags(scope).items()
        return [
            {"record_id": id, "text": text, "scope": sorted(tags.items()), "metadata": metadata}
            for id, (tags, text, metadata) in self.rows.items()
            if wanted <= tags.items()
        ]

    def recall(self, scope, cue, limit):
        wanted = _words(cue)
        return _best_first([row for row in self.records(scope) if wanted & _words(row["text"])], cue)[:limit]

    def _tags(self, scope):
        assert scope and len(dict(scope)) == len(scope) and set(dict(scope)) <= {"user", "agent", "run"}
        return dict(scope)


class UserColumn:
    """One user id to a row, in a table whose key is the id alone."""

    traits = {"visibility": "exact", "kinds": ["user"], "ids": "global"}

    def __init__(self, workdir):
        self._database = sqlite3.connect(workdir / "rows.db")
        self._database.execute("PRAGMA synchronous = OFF")
        self._database.execute("CREATE TABLE IF NOT EXISTS rows (id TEXT PRIMARY KEY, user TEXT, row TEXT)")

    def write(self, records):
        rows = [(ascii(each["record_id"]), self._user(each["scope"]), json.dumps(each)) for each in records]
        self._database.executemany("REPLACE INTO rows VALUES (?, ?, ?)", rows)

    def delete(self, scope, record_ids):
        keys = [(ascii(id), self._user(scope)) for id in record_ids]
        self._database.executemany("DELETE FROM rows WHERE id = ? AND user = ?", keys)

    def records(self, scope):
        found = self._database.execute("SELECT row FROM rows WHERE user = ?", [self._user(scope)])
        return [json.loads(row) for (row,) in found]

    def recall(self, scope, cue, limit):
        return _best_first(self.records(scope), cue)[:limit]

    def close(self):
        self._database.commit()
        self._database.close()

    def _user(self, scope):
        [(kind, user)] = scope
        assert kind == "user"
        return ascii(user)


class AppAndUser(_Saved):
    """Needs both of its ids, and ignores a second write of a record's id, from whichever scope."""

    traits = {"visibility": "exact", "kinds": ["app", "user"], "ids": "global", "rewrites": False}

    def write(self, records):
        for record in records:
            assert [kind for kind, _ in record["scope"]] == self.traits["kinds"]
            self.rows.setdefault(record["record_id"], record)

    def delete(self, scope, record_ids):
        for id in record_ids:
            if id in self.rows and self.rows[id]["scope"] == scope:
                del self.rows[id]

    def recall(self, scope, cue, limit):
        return _best_first([row for row in self.rows.values() if row["scope"] == scope], cue)[:limit]


class Notebook(AppAndUser):
    """One user, and a search for a substring that gives the oldest first."""

    traits = {"visibility": "exact", "kinds": [], "rewrites": False, "ranked": False, "chinese": True}

    def recall(self, scope, cue, limit):
        assert scope == []
        return [row for row in self.rows.values() if cue.lower() in row["text"].lower()][:limit]


DESIGNS = (Folders, OrgChart, TaggedNotes, UserColumn, AppAndUser, Notebook)
