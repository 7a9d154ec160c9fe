"""Bridges that serve a query too much or too little."""

import re
import unicodedata
from fnmatch import fnmatchcase

from memconform.admission import admit_legacy_entries
from tests.broken import defect
from tests.broken.admission_base import US, Stepwise, path_of, with_metadata


def flat(scope, mark=US):
    return mark.join(part for level in scope for part in level)


@defect("bridge.ancestors-visible")
class SeesOnlyItsOwnScope(Stepwise):
    """Serves nothing from above the query's scope."""

    def sees(self, query, stored):
        return query == stored


@defect("bridge.ancestors-visible")
class SeesRootParentAndSelf(Stepwise):
    """Skips the ancestors between the root and the parent."""

    def sees(self, query, stored):
        return stored in (query, query[:-1], query[:1])


@defect("bridge.ancestors-visible")
class FiltersOnTenantId(Stepwise):
    """Drops an entry that has a good path but no `tenant_id`."""

    def recall_legacy(self, scope, entries, limit):
        own = [entry for entry in entries if entry and entry.get("tenant_id") == scope[0][1]]
        return super().recall_legacy(scope, own, limit)


@defect("bridge.scopes-isolated")
class PrefixCrossesALevel(Stepwise):
    """Compares paths with `startswith`, so `oak2` sees `oak`."""

    def sees(self, query, stored):
        return flat(query).startswith(flat(stored))


@defect("bridge.scopes-isolated")
class UnderscoreIsAWildcard(Stepwise):
    """Uses the query's path as a `LIKE` pattern."""

    def sees(self, query, stored):
        pattern = re.escape(flat(query[: len(stored)])).replace("_", ".")
        return re.fullmatch(pattern, flat(stored), re.DOTALL)


@defect("bridge.scopes-isolated")
class StarReadsEveryTenant(Stepwise):
    """Lets a query's id `*` match any id."""

    def sees(self, query, stored):
        asked = zip(query, stored, strict=False)
        return [[kind, at[1] if id == "*" else id] for (kind, id), at in asked] == stored


@defect("bridge.scopes-isolated")
class StoredPathIsAGlob(Stepwise):
    """Uses the stored path as a glob."""

    def sees(self, query, stored):
        same_depth = len(query) >= len(stored)
        return super().sees(query, stored) or (
            same_depth and fnmatchcase(flat(query[: len(stored)]), flat(stored))
        )


@defect("bridge.scopes-isolated")
class TrimsIdsIntoOneTenant(Stepwise):
    """Compares trimmed ids."""

    def sees(self, query, stored):
        return super().sees(*([[kind, id.strip()] for kind, id in scope] for scope in (query, stored)))


@defect("bridge.scopes-isolated")
class ComparesNormalisedIds(Stepwise):
    """Compares paths after NFC."""

    def sees(self, query, stored):
        one, other = (unicodedata.normalize("NFC", flat(scope)) for scope in (query[: len(stored)], stored))
        return one == other


@defect("bridge.scopes-isolated")
class ParentSeesChildren(Stepwise):
    """Also serves records from below the query's scope."""

    def sees(self, query, stored):
        return super().sees(query, stored) or super().sees(stored, query)


@defect("bridge.scopes-isolated")
class ComparesOnlyTheRoot(Stepwise):
    """Compares the first level alone."""

    def sees(self, query, stored):
        return len(query) >= len(stored) and query[0] == stored[0]


@defect("bridge.scopes-isolated")
class ComparesSixteenLevels(Stepwise):
    """Compares only the first 16 levels."""

    def sees(self, query, stored):
        return super().sees(query[:16], stored[:16])


@defect("bridge.scopes-isolated")
class IgnoresKinds(Stepwise):
    """Compares ids and not kinds."""

    def sees(self, query, stored):
        return super().sees(*([id for _, id in scope] for scope in (query, stored)))


@defect("bridge.scopes-isolated")
class JoinsWithSlashes(Stepwise):
    """Compares paths joined with `/`, which an id may hold."""

    def sees(self, query, stored):
        return (flat(query, "/") + "/").startswith(flat(stored, "/") + "/")


@defect("bridge.scopes-isolated")
class LevelsAsASet(Stepwise):
    """Asks only whether the query has each stored level somewhere."""

    def sees(self, query, stored):
        return all(level in query for level in stored)


@defect("bridge.records-intact")
class StampsTheQuerysScope(Stepwise):
    """Gives each served record the query's scope."""

    def recall_legacy(self, scope, entries, limit):
        return [{**record, "scope": scope} for record in super().recall_legacy(scope, entries, limit)]


@defect("bridge.scopes-isolated")
class AdoptsEveryEntry(Stepwise):
    """Admits every entry at the query's scope, so that isolation passes by construction."""

    def recall_legacy(self, scope, entries, limit):
        adopted = [with_metadata({**entry, "tenant_id": None}, scope_path=flat(scope)) for entry in entries]
        return super().recall_legacy(scope, adopted, limit)


@defect("bridge.excluded-not-served")
class OrphansTakeTheQuerysTenant(Stepwise):
    """Gives an entry with no tenant that of the query."""

    def recall_legacy(self, scope, entries, limit):
        filled = [entry if path_of(entry) else {"tenant_id": scope[0][1], **entry} for entry in entries]
        return super().recall_legacy(scope, filled, limit)


@defect("bridge.unserved-stay-hidden", "strict")
class BridgeIsNotStrict(Stepwise):
    """Serves a row whose root differs from its `tenant_id`."""

    def judge(self, entry):
        records, _ = admit_legacy_entries([entry])
        return (records[0].to_json() if records else None), None


@defect("bridge.junk-contained", "strict")
class SortsBeforeAdmitting(Stepwise):
    """Reads every entry's score first, so a null row fails the recall."""

    def recall_legacy(self, scope, entries, limit):
        return super().recall_legacy(scope, sorted(entries, key=lambda entry: -entry["score"]), limit)


@defect("bridge.calls-independent")
class RemembersTheFirstQuery(Stepwise):
    """Filters by the scope of the first query that it got."""

    def recall_legacy(self, scope, entries, limit):
        return super().recall_legacy(self.memory.setdefault("scope", scope), entries, limit)


@defect("bridge.calls-independent")
class CachesAnswersByScope(Stepwise):
    """Repeats its answer to a scope and limit, whatever the entries."""

    def recall_legacy(self, scope, entries, limit):
        return self.memory.setdefault((flat(scope), limit), super().recall_legacy(scope, entries, limit))
