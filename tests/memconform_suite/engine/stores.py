"""Stores for the tests of known failures and of blame."""

import uuid

from tests.broken.store_base import SoundJournal, SoundStore, levels


class Buggy(SoundJournal):
    """Has the bugs that its option names."""

    def __init__(self, workdir, bugs=""):
        self.bugs = bugs.split()
        super().__init__(workdir)

    def stored(self, record):
        text = record["text"]
        text = text.replace("\t", " ") if "tab" in self.bugs else text
        text = text.replace('"', "'") if "quote" in self.bugs else text
        return record | {"text": text}

    def delete(self, scope, record_ids):
        (SoundStore if "undelete" in self.bugs else SoundJournal).delete(self, scope, record_ids)


class StaleCache(SoundStore):
    """A delete leaves its cache as it is. Its handles differ in each run."""

    def __init__(self, workdir):
        super().__init__(workdir)
        self.cache, self.batches = {}, {}

    def write(self, records):
        self.batches[name := str(uuid.uuid4())] = super().write(records)
        return name

    def flush(self, batch):
        super().flush(self.batches[batch])
        self.cache.clear()

    def recall(self, scope, cue, limit):
        return self.cache.setdefault((levels(scope), cue, limit), super().recall(scope, cue, limit))
