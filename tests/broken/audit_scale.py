"""Defects that show only in a long transcript, a long history or a run of several sources."""

from tests.broken import defect
from tests.broken.audit_base import Audit


@defect("audit.entries-counted")
class StopsAtTenThousandLines(Audit):
    """Reads only so many lines of a transcript."""

    def lines(self, raw):
        return super().lines(raw)[:10_000]


@defect("audit.raw-hash-exact")
class HashesOneBlock(Audit):
    """Hashes only the first MiB of a raw."""

    def raw_hash(self, raw):
        return super().raw_hash(raw[: 2**20])


@defect("audit.missing-ranges-exact")
class ListsAHundredRanges(Audit):
    """Cuts the list of ranges short without saying so."""

    def preview_block(self, seen, entries, limits):
        block = super().preview_block(seen, entries, limits)
        return block | {"missing_ranges": block["missing_ranges"][:100]}


@defect("audit.vectors-matched")
class ComparesWholeSeconds(Audit):
    """Lets timestamps agree that differ within one second."""

    def timestamps_agree(self, one, other):
        return super().timestamps_agree((one or "")[:19], other[:19])


@defect("audit.late-evidence-counts", "strict")
class ChecksOnlyTheNewestRows(Audit):
    """Looks for late evidence in the last hundred preview rows."""

    def lower(self, held, seen, raw, material, was_intact):
        newest = seen | {"preview": seen.get("preview", [])[-100:]}
        return super().lower(held, newest, raw, material, was_intact)


@defect("audit.evidence-outlives-its-store", "strict")
class RemembersOnlyTheLastRaw(Audit):
    """Forgets the entries of a raw once another has followed it."""

    def merged(self, old, new):
        return super().merged(old, new) | {"raws": new["raws"] or old["raws"]}


@defect("audit.stale-revision-refused")
class ChecksTheRevisionForTheLastSource(Audit):
    """Lets the last observation of a run decide whether it needs a new revision."""

    def run(self, observations, revision):
        self.last = observations[-1].get("source") if observations else None
        return super().run(observations, revision)

    def is_stale(self, revision, state):
        return super().is_stale(revision, state) and state["held"][self.last] != self.load()["held"].get(
            self.last
        )
