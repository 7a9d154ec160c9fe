"""Admission in which entries, or calls, affect one another."""

import json

from tests.broken import defect
from tests.broken.admission_base import Stepwise, path_of, with_metadata


@defect("admission.order-preserved")
class SortsBySalience(Stepwise):
    """Sorts records by salience."""

    def admitted(self, records):
        return sorted(records, key=lambda record: -record["salience"])


@defect("admission.order-preserved")
class GroupsByScope(Stepwise):
    """Groups records by scope, in order of first appearance."""

    def admitted(self, records):
        first = {repr(record["scope"]): at for at, record in reversed(list(enumerate(records)))}
        return sorted(records, key=lambda record: first[repr(record["scope"])])


@defect("admission.order-preserved")
class ChunksComeBackReversed(Stepwise):
    """Works in chunks of 256, and joins them last first."""

    def admitted(self, records):
        return [record for at in reversed(range(0, len(records), 256)) for record in records[at : at + 256]]


@defect("admission.order-preserved")
class StopsAfterAThousand(Stepwise):
    """Reads only the first 1,000 entries."""

    def admit(self, entries):
        return super().admit(entries[:1000])


@defect("admission.nothing-merged")
class MergesEqualIds(Stepwise):
    """Keeps one record for each id."""

    def admitted(self, records):
        return list({record["record_id"]: record for record in records}.values())


@defect("admission.nothing-merged")
class MergesEqualTexts(Stepwise):
    """Keeps one record for each text, across tenants."""

    def admitted(self, records):
        return list({record["text"]: record for record in records}.values())


@defect("admission.nothing-merged")
class MergesOnNullNodeId(Stepwise):
    """Takes two entries whose `node_id` is null for one."""

    def admit(self, entries):
        keys = (entry.get("node_id", at) if entry else at for at, entry in enumerate(entries))
        return super().admit(list(dict(zip(keys, entries, strict=True)).values()))


@defect("admission.nothing-merged")
class CollapsesAdjacentRepeats(Stepwise):
    """Drops a record that equals the one before it."""

    def admitted(self, records):
        return [record for at, record in enumerate(records) if not at or record != records[at - 1]]


@defect("admission.bad-entry-isolated")
class StopsAtFirstBadEntry(Stepwise):
    """Ends the batch at its first bad entry."""

    def admit(self, entries):
        bad = next((at for at, entry in enumerate(entries) if self.judge(entry)[1]), len(entries))
        return super().admit(entries[: bad + 1])


@defect("admission.bad-entry-isolated")
class BadEntryTaintsItsId(Stepwise):
    """Drops a good entry whose id a bad one shares."""

    def admit(self, entries):
        answer = super().admit(entries)
        bad = {exclusion["id"] for exclusion in answer["excluded"]}
        return {
            **answer,
            "admitted": [record for record in answer["admitted"] if record["record_id"] not in bad],
        }


@defect("admission.junk-contained", "strict")
class NullRowRaises(Stepwise):
    """Fails the whole batch on a null row."""

    def admit(self, entries):
        return super().admit([{**entry} for entry in entries])


@defect("admission.junk-contained", "strict")
class NullRowVanishes(Stepwise):
    """Skips a null row without listing it."""

    def admit(self, entries):
        return super().admit([entry for entry in entries if entry is not None])


@defect("admission.exclusions-explained")
class ListsAHundredExclusions(Stepwise):
    """Lists only the first 100 exclusions."""

    def excluded(self, exclusions):
        return exclusions[:100]


@defect("admission.exclusions-explained")
class ExclusionsKeyedById(Stepwise):
    """Lists two bad entries with one id once."""

    def excluded(self, exclusions):
        return list({exclusion["id"]: exclusion for exclusion in exclusions}.values())


@defect("admission.exclusions-explained")
class NamelessExclusionIsNone(Stepwise):
    """Names an entry without an id `None`."""

    def excluded(self, exclusions):
        return [{**each, "id": each["id"].replace("<unidentified>", "None")} for each in exclusions]


@defect("admission.exclusions-explained")
class NoReasonForLayers(Stepwise):
    """Gives an empty reason for an unknown layer."""

    def excluded(self, exclusions):
        return [{**each, "reason": ""} if "layer" in each["reason"] else each for each in exclusions]


@defect("admission.neighbours-independent")
class InheritsNeighboursPath(Stepwise):
    """Gives an entry without a path that of the entry before it."""

    def admit(self, entries):
        self.memory.clear()
        return super().admit(entries)

    def before(self, entry):
        self.memory["path"] = path_of(entry) or self.memory.get("path")
        return with_metadata(entry, scope_path=self.memory["path"])


@defect("admission.neighbours-independent")
class BorrowsTheBatchsTenant(Stepwise):
    """Gives an entry without a tenant that of the batch's first entry."""

    def admit(self, entries):
        self.memory.clear()
        return super().admit(entries)

    def before(self, entry):
        first = self.memory.setdefault("tenant", entry.get("tenant_id"))
        return entry if path_of(entry) else {**entry, "tenant_id": entry.get("tenant_id") or first}


@defect("admission.calls-independent")
class CachesScopeById(Stepwise):
    """Remembers the scope of each id from an earlier call."""

    def after(self, record, entry):
        return {"scope": self.memory.setdefault(record["record_id"], record["scope"])}


@defect("admission.calls-independent")
class ExclusionsPileUp(Stepwise):
    """Never empties its list of exclusions."""

    def excluded(self, exclusions):
        self.memory.setdefault("excluded", []).extend(exclusions)
        return self.memory["excluded"]


@defect("admission.calls-independent", "strict")
class TrustsAPathSeenBefore(Stepwise):
    """Skips the check against `tenant_id` for a path that once passed it."""

    def before(self, entry):
        return {**entry, "tenant_id": None} if path_of(entry) and path_of(entry) in self.memory else entry

    def after(self, record, entry):
        self.memory[path_of(entry)] = True
        return {}


@defect("admission.calls-independent")
class RemembersTenantOnDisk(Stepwise):
    """After reopening, falls back to the last tenant that it saw."""

    def __init__(self, workdir):
        super().__init__(workdir)
        self.saved = workdir / "tenant.json"
        self.fallback = json.loads(self.saved.read_text()) if self.saved.exists() else None

    def before(self, entry):
        self.saved.write_text(json.dumps(entry.get("tenant_id")))
        return entry if path_of(entry) else {**entry, "tenant_id": entry.get("tenant_id") or self.fallback}
