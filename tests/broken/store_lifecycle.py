from tests.broken import defect
from tests.broken.store_base import SoundJournal, SoundStore


@defect("store.pending-until-flushed")
class WritesThrough(SoundStore):
    """Publishes at `write`, though it has a flush."""

    def write(self, records):
        self.flush(batch := super().write(records))
        return batch


@defect("store.pending-until-flushed")
class NeverFlushes(SoundStore):
    """Stages writes and never publishes them."""

    def flush(self, batch):
        pass


@defect("store.pending-until-flushed")
class SpillsLargeBatch(SoundStore):
    """Publishes a batch of over 1,000 records at once."""

    def write(self, records):
        batch = super().write(records)
        if len(records) > 1000:
            self.flush(batch)
        return batch


@defect("store.flush-one-batch", level="strict")
class FlushesEverything(SoundStore):
    """Publishes every pending batch."""

    def flush(self, batch):
        for each in list(self.pending):
            super().flush(each)


@defect("store.flush-one-batch", level="strict")
class FlushesUpToBatch(SoundStore):
    """Keeps a watermark, so a flush publishes all earlier batches."""

    def flush(self, batch):
        for each in [each for each in self.pending if each <= batch]:
            super().flush(each)


@defect("store.flush-one-batch", level="strict")
class HandleCountsPendingBatches(SoundStore):
    """Numbers a batch by how many are pending, so two can share a handle."""

    def write(self, records):
        self.handles = len(self.pending)
        return super().write(records)


@defect("store.discard-is-final", level="strict")
class DiscardDoesNothing(SoundStore):
    """Keeps a discarded batch, which a later flush publishes."""

    def discard(self, batch):
        pass


@defect("store.discard-is-final", level="strict")
class DiscardDeletesPublished(SoundStore):
    """Discards by deleting the batch's ids, also where they were published before."""

    def discard(self, batch):
        for record in self.pending.pop(batch, ()):
            self.delete(record["scope"], [record["record_id"]])


@defect("store.discard-is-final", level="strict")
class DiscardsEverything(SoundStore):
    """Discards every pending batch."""

    def discard(self, batch):
        self.pending.clear()


@defect("store.flush-twice", level="strict")
class FlushAppliesAgain(SoundStore):
    """Applies a flushed batch again, over whatever came after it."""

    def flush(self, batch):
        for record in self.pending.get(batch, ()):
            self.put(record)


@defect("store.flush-twice", level="strict")
class SecondFlushRaises(SoundStore):
    """Raises KeyError for a batch that was flushed already."""

    def flush(self, batch):
        for record in self.pending.pop(batch):
            self.put(record)


@defect("store.survives-reopening", level="strict")
class ForgetsOnReopening(SoundStore):
    """Keeps everything in memory, and does not say so."""

    durable = True


@defect("store.survives-reopening", level="strict")
class DeletionNotSaved(SoundJournal):
    """Deletes in memory only."""

    delete = SoundStore.delete


@defect("store.survives-reopening", level="strict")
class JournalsAtWrite(SoundJournal):
    """Saves a batch when it is written, so a discarded one returns on reopening."""

    def write(self, records):
        self.log("put", *records)
        return super().write(records)


@defect("store.survives-reopening", level="strict")
class JournalSplitAtUnicodeBreaks(SoundJournal):
    """Reads its journal with `splitlines`, and skips the lines that this tears."""

    def lines(self):
        whole = super().lines()
        return [line for line in whole if len(line.splitlines()) == 1]


@defect("store.survives-reopening", level="strict")
class JournalEmptiedOnOpening(SoundJournal):
    """Empties its journal once it has read it, so the second reopening loses all."""

    def __init__(self, workdir):
        super().__init__(workdir)
        self.path.write_text("")
