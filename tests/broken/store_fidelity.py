import json
import re
import unicodedata

from tests.broken import defect
from tests.broken.store_base import Refused, SoundStore


@defect("store.records-unchanged")
class StoreDropsOrigin(SoundStore):
    """Has no column for the origin."""

    def stored(self, record):
        return record | {"origin": ""}


@defect("store.records-unchanged")
class StoresImportance(SoundStore):
    """Keeps salience as a whole importance from 1 to 10."""

    def stored(self, record):
        return record | {"salience": round(record["salience"] * 9) / 9}


@defect("store.records-unchanged")
class ZeroSalienceDefaulted(SoundStore):
    """Takes a salience of 0 for none."""

    def stored(self, record):
        return record | {"salience": record["salience"] or 0.5}


@defect("store.records-unchanged")
class KeepsPreviewOnly(SoundStore):
    """Keeps the first 500 characters of a text."""

    def stored(self, record):
        return record | {"text": record["text"][:500]}


@defect("store.ancestors-visible")
class RecordTakesQueryScope(SoundStore):
    """Returns an ancestor's record under the scope of the query."""

    def recall(self, scope, cue, limit):
        return [row | {"scope": scope} for row in super().recall(scope, cue, limit)]


@defect("store.any-text", level="strict")
class NeedsAWord(SoundStore):
    """Finds texts through their words alone, so one without any is lost."""

    def score(self, record, cue):
        return super().score(record, cue) if re.search(r"\w", cue) else 0


@defect("store.any-text", level="strict")
class StoreNormalisesText(SoundStore):
    """Stores text in Unicode's composed form."""

    def stored(self, record):
        return record | {"text": unicodedata.normalize("NFC", record["text"])}


@defect("store.any-text", level="strict")
class OneBadRowFailsRecall(SoundStore):
    """Parses any text that opens like JSON, so one such row fails every recall in its scope."""

    def score(self, record, cue):
        if record["text"].startswith("{"):
            json.loads(record["text"])
        return super().score(record, cue)


@defect("store.any-id", level="strict")
class IdsMadeFileSafe(SoundStore):
    """Keys a row by its id with unsafe characters replaced."""

    def key(self, scope, record_id):
        return super().key(scope, re.sub(r"[^\w.-]", "_", record_id))


@defect("store.any-id", level="strict")
class IdsReadAsNumbers(SoundStore):
    """Keeps ids in a column that turns `007` into 7."""

    def stored(self, record):
        id = record["record_id"]
        return record | {"record_id": str(int(id)) if re.fullmatch("[0-9]+", id) else id}


@defect("store.any-scope", level="strict")
class KindsCollideWithOwnKeys(SoundStore):
    """Puts levels among its own metadata keys, so the kind `data` overwrites the text."""

    def stored(self, record):
        payload = {"data": record["text"], **dict(record["scope"])}
        return record | {"text": payload["data"]}


@defect("store.any-scope", level="strict")
class RefusesDotsInScopes(SoundStore):
    """Refuses a scope that holds its own separator."""

    def stored(self, record):
        if any("." in id for _, id in record["scope"]):
            raise Refused("bad_scope")
        return record


@defect("store.exact-or-refused", level="strict")
class CutsAtNul(SoundStore):
    """Ends a text at its first NUL."""

    def stored(self, record):
        return record | {"text": record["text"].partition("\x00")[0]}


@defect("store.exact-or-refused", level="strict")
class FailsAtFlushOnSurrogate(SoundStore):
    """Accepts half a surrogate pair, and raises when it comes to encode it."""

    def put(self, record):
        record["text"].encode()
        super().put(record)


@defect("store.exact-or-refused", level="strict")
class SkipsEmptyTexts(SoundStore):
    """Leaves out a record with no text, and says nothing."""

    def write(self, records):
        return super().write([record for record in records if record["text"]])


@defect("store.exact-or-refused", level="strict")
class CutsOversizedText(SoundStore):
    """Cuts a text at 65,535 characters."""

    def stored(self, record):
        return record | {"text": record["text"][:65_535]}


@defect("store.exact-or-refused", level="strict")
class RefusesHalfway(SoundStore):
    """Writes through, and refuses a NUL only when it gets there."""

    flush = discard = None

    def write(self, records):
        for record in records:
            if "\x00" in record["text"]:
                raise Refused("bad_text")
            self.put(record)
