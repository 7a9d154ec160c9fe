"""Admission that is wrong only at an edge: one size, one name, or two things at once."""

from urllib.parse import unquote

from tests.broken import defect
from tests.broken.admission_base import Stepwise, metadata_of, path_of


@defect("admission.order-preserved")
class LosesTheLastFullPage(Stepwise):
    """Pages by 100, and loses the last entry when the last page is full."""

    def admit(self, entries):
        return super().admit(entries[:-1] if len(entries) % 100 == 0 else entries)


@defect("admission.order-preserved")
class LosesALonelyLastEntry(Stepwise):
    """Works in chunks of 256, and loses a last chunk of one entry."""

    def admit(self, entries):
        return super().admit(entries[:-1] if len(entries) > 1 and len(entries) % 256 == 1 else entries)


@defect("admission.bad-entry-isolated", "strict")
class LargeBatchesSkipTheRootCheck(Stepwise):
    """Takes a fast path above 500 entries, which does not compare the root with `tenant_id`."""

    def admit(self, entries):
        fast = [{**entry, "tenant_id": None} if entry and path_of(entry) else entry for entry in entries]
        return super().admit(fast if len(entries) > 500 else entries)


@defect("admission.bad-entry-isolated")
class GivesUpAfterFiftyBad(Stepwise):
    """Admits nothing from a batch with more than 50 bad entries."""

    def admit(self, entries):
        answer = super().admit(entries)
        return {**answer, "admitted": []} if len(answer["excluded"]) > 50 else answer


@defect("admission.path-is-scope")
class DropsConversationLevels(Stepwise):
    """Leaves out a level of the kind `conversation`."""

    def after(self, record, entry):
        return {"scope": [level for level in record["scope"] if level[0] != "conversation"]}


@defect("admission.scope-ids-exact")
class UnquotesIds(Stepwise):
    """Decodes percent escapes in ids."""

    def after(self, record, entry):
        return {"scope": [[kind, unquote(id)] for kind, id in record["scope"]]}


@defect("admission.scope-ids-exact")
class ReservesTenantNames(Stepwise):
    """Excludes the tenant named `unknown`."""

    def after(self, record, entry):
        return None if record["scope"][0][1] == "unknown" else {}


@defect("admission.scope-ids-exact", "strict")
class EncodesIdsStrictly(Stepwise):
    """Raises on an id with half a surrogate pair."""

    def after(self, record, entry):
        return {"scope": [[kind, id.encode().decode()] for kind, id in record["scope"]]}


@defect("admission.unattributable-excluded")
class TenantFromMetadata(Stepwise):
    """Falls back to a `user_id` in the metadata for the tenant."""

    def before(self, entry):
        fallback = None if path_of(entry) else metadata_of(entry).get("user_id")
        return {**entry, "tenant_id": entry.get("tenant_id") or fallback}


@defect("admission.unattributable-excluded")
class OnlySpacesAreBlank(Stepwise):
    """Admits a tenant that is a tab or a newline."""

    def judge(self, entry):
        tenant = entry.get("tenant_id") if entry and not path_of(entry) else None
        if tenant not in ("\t", "\n"):
            return super().judge(entry)
        record, exclusion = super().judge({**entry, "tenant_id": "x"})
        return record and {**record, "scope": [["tenant", tenant]]}, exclusion


@defect("admission.record-id")
class CutsIdAtNul(Stepwise):
    """Ends a record id at its first NUL."""

    def after(self, record, entry):
        return {"record_id": record["record_id"].partition("\x00")[0]}


@defect("admission.record-id")
class ExpiresOldEntries(Stepwise):
    """Excludes an entry created before 2020."""

    def after(self, record, entry):
        return None if entry.get("created_at", "2024") < "2020" else {}


@defect("admission.layer")
class LayerFromMetadata(Stepwise):
    """Falls back to a `layer` key in the metadata."""

    def before(self, entry):
        return {"layer": metadata_of(entry).get("layer"), **entry}


@defect("admission.salience-rises")
class MetadataImportanceWins(Stepwise):
    """Prefers an `importance` key in the metadata to the entry's own."""

    def before(self, entry):
        return {**entry, "importance": metadata_of(entry).get("importance", entry.get("importance"))}


@defect("admission.salience-rises")
class SalienceSlipsAfterExclusion(Stepwise):
    """Reads importances by position, so an exclusion shifts them."""

    def admit(self, entries):
        answer = super().admit(entries)
        for record, entry in zip(answer["admitted"], entries, strict=False):
            record["salience"] = min(max(((entry or {}).get("importance") or 5) - 1, 0) / 9, 1)
        return answer


@defect("admission.salience-default")
class ImportanceCarriesOver(Stepwise):
    """Gives an entry without an importance that of the entry before it."""

    def before(self, entry):
        self.memory["importance"] = entry.get("importance", self.memory.get("importance"))
        return {**entry, "importance": self.memory["importance"]}


@defect("admission.junk-importance", "strict")
class JunkImportanceDropsThePath(Stepwise):
    """Retries an entry with junk importance from its bare fields, and so at the tenant root."""

    def before(self, entry):
        is_junk = isinstance(entry.get("importance"), str)
        return {**entry, "importance": None, "metadata": None} if is_junk else entry


@defect("admission.round-trip")
class PayloadTakesTheLeafForTenant(Stepwise):
    """Writes the scope's last id as `tenant_id`."""

    def to_legacy(self, record):
        return {**super().to_legacy(record), "tenant_id": record["scope"][-1][1]}


@defect("admission.round-trip")
class PayloadDefaultsZeroSalience(Stepwise):
    """Treats a salience of 0 as missing on the way back."""

    def to_legacy(self, record):
        return super().to_legacy({**record, "salience": record["salience"] or 4 / 9})


@defect("admission.calls-independent")
class TiresAfterAHundredCalls(Stepwise):
    """Loses the levels below the root from its 101st call on."""

    def admitted(self, records):
        self.memory["calls"] = self.memory.get("calls", 0) + 1
        depth = 1 if self.memory["calls"] > 100 else None
        return [{**record, "scope": record["scope"][:depth]} for record in records]
