"""Admission that puts a record in the wrong scope."""

import unicodedata

from tests.broken import defect
from tests.broken.admission_base import US, Stepwise, metadata_of, path_of, with_metadata


@defect("admission.path-is-scope")
class ScopeFromTenantOnly(Stepwise):
    """Ignores the levels below the root."""

    def after(self, record, entry):
        return {"scope": record["scope"][:1]}


@defect("admission.path-is-scope")
class KeepsEightLevels(Stepwise):
    """Cuts a scope at eight levels."""

    def after(self, record, entry):
        return {"scope": record["scope"][:8]}


@defect("admission.path-is-scope")
class RootKindIsAlwaysTenant(Stepwise):
    """Renames the root's kind to `tenant`."""

    def after(self, record, entry):
        return {"scope": [["tenant", record["scope"][0][1]], *record["scope"][1:]]}


@defect("admission.path-is-scope")
class SortsLevelsByKind(Stepwise):
    """Orders the levels below the root by kind."""

    def after(self, record, entry):
        return {"scope": [record["scope"][0], *sorted(record["scope"][1:])]}


@defect("admission.path-is-scope")
class PathNeedsTenant(Stepwise):
    """Excludes an entry that has a good path but no `tenant_id`."""

    def after(self, record, entry):
        return {} if entry.get("tenant_id") else None


@defect("admission.malformed-path-excluded")
class MalformedPathFallsBack(Stepwise):
    """Puts an entry whose path does not parse at the tenant root."""

    def before(self, entry):
        parts = (path_of(entry) or "").split(US)
        return with_metadata(entry, scope_path=None) if len(parts) % 2 and parts[0].strip() else entry


@defect("admission.malformed-path-excluded")
class DropsOddPart(Stepwise):
    """Pairs parts with `zip`, so a kind without an id vanishes."""

    def before(self, entry):
        parts = (path_of(entry) or "").split(US)
        return with_metadata(entry, scope_path=US.join(parts[:-1])) if len(parts) in (3, 5) else entry


@defect("admission.malformed-path-excluded")
class SkipsEmptyParts(Stepwise):
    """Mends doubled and trailing separators."""

    def before(self, entry):
        mended = US.join(filter(None, (path_of(entry) or "").split(US)))
        return with_metadata(entry, scope_path=mended) if mended else entry


@defect("admission.malformed-path-excluded")
class AcceptsSlashPaths(Stepwise):
    """Reads `tenant/acme` as a path."""

    def before(self, entry):
        path = path_of(entry)
        return with_metadata(entry, scope_path=path.replace("/", US)) if path and US not in path else entry


@defect("admission.no-path-is-tenant-root")
class EmptyPathIsMalformed(Stepwise):
    """Excludes an entry whose path is the empty string."""

    def after(self, record, entry):
        return None if path_of(entry) == "" else {}


@defect("admission.no-path-is-tenant-root")
class NullMetadataExcluded(Stepwise):
    """Excludes an entry whose metadata is null."""

    def after(self, record, entry):
        return None if entry.get("metadata", {}) is None else {}


@defect("admission.no-path-is-tenant-root")
class MetadataTenantWins(Stepwise):
    """Prefers a `tenant_id` key in the metadata to the entry's own."""

    def before(self, entry):
        inner = metadata_of(entry).get("tenant_id")
        return {**entry, "tenant_id": inner} if inner and not path_of(entry) else entry


@defect("admission.unattributable-excluded")
class DefaultTenant(Stepwise):
    """Files an entry with no tenant under `default`."""

    def before(self, entry):
        return entry if path_of(entry) else {"tenant_id": "default", **entry}


@defect("admission.unattributable-excluded")
class NullTenantIsNone(Stepwise):
    """Turns a null tenant into the tenant `None`."""

    def before(self, entry):
        return entry if path_of(entry) else {**entry, "tenant_id": str(entry.get("tenant_id", ""))}


@defect("admission.unattributable-excluded")
class TenantForgesPath(Stepwise):
    """Pastes the tenant id into a path, so U+001F in it adds levels."""

    def before(self, entry):
        if path_of(entry) or US not in (entry.get("tenant_id") or ""):
            return entry
        return with_metadata({**entry, "tenant_id": None}, scope_path=f"tenant{US}{entry['tenant_id']}")


@defect("admission.scope-ids-exact")
class TrimsTenant(Stepwise):
    """Trims the tenant id of an entry without a path."""

    def after(self, record, entry):
        return {} if path_of(entry) else {"scope": [["tenant", entry["tenant_id"].strip()]]}


@defect("admission.scope-ids-exact")
class TrimsPath(Stepwise):
    """Trims the path, and so its last id."""

    def after(self, record, entry):
        *above, (kind, id) = record["scope"]
        return {"scope": [*above, [kind, id.rstrip()]]} if path_of(entry) else {}


@defect("admission.scope-ids-exact")
class FoldsKinds(Stepwise):
    """Lower-cases kinds."""

    def after(self, record, entry):
        return {"scope": [[kind.lower(), id] for kind, id in record["scope"]]}


@defect("admission.scope-ids-exact")
class NormalisesIds(Stepwise):
    """Normalises ids to NFC."""

    def after(self, record, entry):
        return {"scope": [[kind, unicodedata.normalize("NFC", id)] for kind, id in record["scope"]]}


@defect("admission.scope-ids-exact")
class CutsIdsAt255(Stepwise):
    """Cuts ids to fit a column."""

    def after(self, record, entry):
        return {"scope": [[kind, id[:255]] for kind, id in record["scope"]]}


@defect("admission.blank-path-excluded", "strict")
class BlankPathIsAbsent(Stepwise):
    """Reads a path of only whitespace as no path."""

    def before(self, entry):
        return with_metadata(entry, scope_path=None) if (path_of(entry) or "").isspace() else entry


@defect("admission.foreign-root-excluded", "strict")
class TrustsPathOverTenant(Stepwise):
    """Never compares the path's root with `tenant_id`."""

    def before(self, entry):
        return {**entry, "tenant_id": None} if path_of(entry) else entry


@defect("admission.foreign-root-excluded", "strict")
class ComparesRootLoosely(Stepwise):
    """Compares the path's root with `tenant_id` without regard to case."""

    def before(self, entry):
        root = (path_of(entry) or "").split(US)[1:2]
        same = root and root[0].lower() == (entry.get("tenant_id") or "").lower()
        return {**entry, "tenant_id": None} if same else entry


@defect("admission.foreign-root-excluded", "strict")
class ChecksOnlyTenantRoots(Stepwise):
    """Compares the root with `tenant_id` only if its kind is `tenant`."""

    def before(self, entry):
        return entry if (path_of(entry) or "tenant").startswith("tenant") else {**entry, "tenant_id": None}


@defect("admission.foreign-root-excluded", "strict")
class TenantAnywhereInPath(Stepwise):
    """Is content if `tenant_id` is any part of the path."""

    def before(self, entry):
        found = path_of(entry) and entry.get("tenant_id") in path_of(entry).split(US)
        return {**entry, "tenant_id": None} if found else entry


@defect("admission.junk-contained", "strict")
class JunkMetadataIsEmpty(Stepwise):
    """Reads metadata that is no mapping as empty, which widens the row to its tenant."""

    def before(self, entry):
        return with_metadata(entry)
