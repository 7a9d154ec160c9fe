"""New versions that are right by themselves, and cannot take over what their `written_by` wrote."""

import hashlib
import json

from tests.broken import defect
from tests.conformant.sharing import LockedFile


class Embeds(LockedFile):
    """Correct. It finds a text by a stand-in for its vector."""

    traits = None
    model = "md5"

    def vector(self, text):
        return hashlib.new(self.model, text.encode(errors="surrogatepass")).hexdigest()[:32]

    def write(self, records):
        super().write([row | {"vector": self.vector(row["text"])} for row in records])

    def recall(self, scope, cue, limit):
        return [row for row in super().recall(scope, cue, limit) if row["vector"] == self.vector(cue)]


@defect("store.upgrade", "strict")
class NewEmbedderOldVectors(Embeds):
    """Its embedder has the old one's size, and the stored vectors are not made again."""

    written_by = Embeds
    model = "sha256"


@defect("store.upgrade", "strict")
class ReadsAnotherPath(Embeds):
    """The rows stay in the old file."""

    written_by = Embeds

    def __init__(self, workdir):
        super().__init__(workdir)
        self.path = workdir / "memories.json"


@defect("store.upgrade", "strict")
class SpellsOddKeysAnew(Embeds):
    """Serves every old record, but cannot replace or delete one whose key is not ASCII."""

    written_by = Embeds

    def key(self, scope, record_id):
        return json.dumps([scope, record_id], ensure_ascii=False)


@defect("store.upgrade", "strict")
class ConvertsOnlyTheFirstPage(Embeds):
    """Moves the old file's rows to its own, and stops at 100."""

    written_by = Embeds

    def __init__(self, workdir):
        super().__init__(workdir)
        old, self.path = self.load(), workdir / "memories.json"
        if not self.path.exists():
            self.save(dict(list(old.items())[:100]))
