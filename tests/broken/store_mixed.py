"""Stores that go wrong only where two conditions meet."""

import json

from tests.broken import defect
from tests.broken.store_base import SoundJournal, levels
from tests.broken.store_promises import SoundLister


@defect("store.mixed-history", "strict")
class SavesLongTextsByCharacters(SoundJournal):
    """Spills a long text to a block whose length is counted in characters, and reads back that many bytes."""

    def replay(self, action, *arguments):
        super().replay(action, *(map(self.read_back, arguments) if action == "put" else arguments))

    def read_back(self, record):
        text = record["text"]
        cut = text.encode(errors="surrogatepass")[: len(text)].decode(errors="ignore")
        return record | {"text": cut} if 340 < len(text) < 1000 else record


@defect("store.mixed-history", "strict")
class CachesByTheStartOfACue(SoundJournal):
    """Keys its cache of answers by the first 200 characters of the cue."""

    def __init__(self, workdir):
        self.answers = {}
        super().__init__(workdir)

    def log(self, *change):
        self.answers.clear()
        super().log(*change)

    def recall(self, scope, cue, limit):
        key = levels(scope), cue[:200], limit
        if key not in self.answers:
            self.answers[key] = super().recall(scope, cue, limit)
        return self.answers[key]


@defect("store.mixed-history", "strict")
class ListsAfterTheLastId(SoundLister):
    """Lists in pages of 20 that go on after the last id, though two scopes may share it."""

    def records(self, scope):
        rows, listed = sorted(self.visible(scope), key=lambda row: row["record_id"]), []
        while rows:
            listed += rows[:20]
            rows = [row for row in rows if row["record_id"] > listed[-1]["record_id"]]
        return listed


@defect("store.mixed-history", "strict")
class DeletesOfForeignIdsNotSaved(SoundJournal):
    """Escapes the ids of a delete in its journal, and not those of a record."""

    def log(self, action, *arguments):
        if action == "delete":
            arguments = arguments[0], [id.encode("ascii", "backslashreplace").decode() for id in arguments[1]]
        super().log(action, *arguments)


class _ConvertsMetadata(SoundLister):
    def stored(self, record):
        return record | {"metadata": json.loads(json.dumps(record["metadata"]), **self.reading)}


@defect("store.metadata-any-json", "strict")
class IntegersBecomeDoubles(_ConvertsMetadata):
    """Keeps every number as a double, which rounds a 64-bit id."""

    reading = {"parse_int": float}


@defect("store.metadata-any-json", "strict")
class RevivesTypedObjects(_ConvertsMetadata):
    """Reads an object with the key `$date` back as its value."""

    reading = {"object_hook": lambda found: found.get("$date", found)}
