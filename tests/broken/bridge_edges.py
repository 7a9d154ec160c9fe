"""Bridges that are wrong only at an edge: one size, one name, or two things at once."""

from struct import pack, unpack

from tests.broken import defect
from tests.broken.admission_base import Stepwise, metadata_of


@defect("bridge.scopes-isolated")
class GlobalTenantIsShared(Stepwise):
    """Serves the tenant named `global` to everybody."""

    def sees(self, query, stored):
        return stored == [["tenant", "global"]] or super().sees(query, stored)


@defect("bridge.scopes-isolated")
class SessionsShareMemory(Stepwise):
    """Does not compare the ids of `session` levels."""

    def sees(self, query, stored):
        masked = ([[kind, kind != "session" and id] for kind, id in scope] for scope in (query, stored))
        return super().sees(*masked)


@defect("bridge.scopes-isolated")
class ComparesUpToNul(Stepwise):
    """Compares ids as C strings."""

    def sees(self, query, stored):
        cut = ([[kind, id.partition("\x00")[0]] for kind, id in scope] for scope in (query, stored))
        return super().sees(*cut)


@defect("bridge.scopes-isolated")
class ComparesBothEnds(Stepwise):
    """Compares only the first and the last eight levels."""

    def sees(self, query, stored):
        above = query[: len(stored)]
        return (len(above), above[:8], above[-8:]) == (len(stored), stored[:8], stored[-8:])


@defect("bridge.scopes-isolated")
class PerfectMatchSkipsTheFilter(Stepwise):
    """Serves any entry whose score is exactly 1."""

    def recall_legacy(self, scope, entries, limit):
        perfect = [self.judge(entry)[0] for entry in entries if entry and entry["score"] == 1]
        leaked = [record for record in perfect if record and not self.sees(scope, record["scope"])]
        return (leaked + super().recall_legacy(scope, entries, limit))[:limit]


@defect("bridge.scopes-isolated")
class FallsBackToTheWholeTenant(Stepwise):
    """Serves the whole tenant's records when none is visible."""

    def recall_legacy(self, scope, entries, limit):
        tenants = [record for record in self.admit(entries)["admitted"] if record["scope"][0] == scope[0]]
        return super().recall_legacy(scope, entries, limit) or tenants[:limit]


@defect("bridge.ancestors-visible")
class WorkingMemoryIsNotInherited(Stepwise):
    """Serves the `working` layer only at its own scope."""

    def recall_legacy(self, scope, entries, limit):
        served = super().recall_legacy(scope, entries, limit)
        return [record for record in served if record["layer"] != "working" or record["scope"] == scope]


@defect("bridge.nothing-merged")
class NearerRecordShadowsItsAncestor(Stepwise):
    """Hides a record if a deeper one has the same id."""

    def ranked(self, pairs):
        deepest = {}
        for record, _ in pairs:
            deepest[record["record_id"]] = max(len(record["scope"]), deepest.get(record["record_id"], 0))
        return super().ranked(
            [pair for pair in pairs if len(pair[0]["scope"]) == deepest[pair[0]["record_id"]]]
        )


@defect("bridge.ranked-by-score")
class MetadataScoreWins(Stepwise):
    """Prefers a `score` key in the metadata to the entry's own."""

    def relevance(self, record, entry):
        return metadata_of(entry).get("score", entry["score"])


@defect("bridge.ranked-by-score")
class SinglePrecisionScores(Stepwise):
    """Compares scores as 32-bit floats."""

    def relevance(self, record, entry):
        return unpack("f", pack("f", max(min(entry["score"], 1e38), -1e38)))


@defect("bridge.ranked-by-score")
class ScoresAsText(Stepwise):
    """Compares scores as strings, so 9 beats 10."""

    def relevance(self, record, entry):
        return entry["score"] >= 0, str(entry["score"]) if entry["score"] >= 1e-4 else "", entry["score"]


@defect("bridge.ties-as-given")
class AllZeroFallsBackToSalience(Stepwise):
    """Ranks by salience when every score is 0."""

    def ranked(self, pairs):
        if any(entry["score"] for _, entry in pairs):
            return super().ranked(pairs)
        return sorted(pairs, key=lambda pair: -pair[0]["salience"])


@defect("bridge.ties-as-given")
class LongListsBreakTiesBySalience(Stepwise):
    """Breaks ties by salience above 256 records."""

    def ranked(self, pairs):
        return super().ranked(
            sorted(pairs, key=lambda pair: -pair[0]["salience"]) if len(pairs) > 256 else pairs
        )


@defect("bridge.limit-last")
class CutsBySalience(Stepwise):
    """Chooses which records make the limit by salience, and only orders them by score."""

    def recall_legacy(self, scope, entries, limit):
        served = super().recall_legacy(scope, entries, len(entries))
        chosen = sorted(range(len(served)), key=lambda at: -served[at]["salience"])[:limit]
        return [served[at] for at in sorted(chosen)]


@defect("bridge.limit-last")
class LimitForEachScope(Stepwise):
    """Applies the limit to each ancestor separately."""

    def recall_legacy(self, scope, entries, limit):
        served = super().recall_legacy(scope, entries, len(entries))
        ahead = [
            sum(other["scope"] == record["scope"] for other in served[:at])
            for at, record in enumerate(served[:50])
        ]
        return [record for record, count in zip(served, ahead, strict=False) if count < limit] + served[
            50:limit
        ]


@defect("bridge.junk-contained", "strict")
class NullRowUsesUpTheLimit(Stepwise):
    """Counts null rows against the limit."""

    def recall_legacy(self, scope, entries, limit):
        return super().recall_legacy(scope, entries, max(limit - entries.count(None), 0))
