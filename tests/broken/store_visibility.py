import re
import unicodedata
from fnmatch import fnmatchcase

from tests.broken import defect
from tests.broken.store_base import SoundStore


class _ComparesParts(SoundStore):
    def sees(self, query, stored_at):
        return self.matches(query, stored_at, lambda asked, stored: all(map(self.same, asked, stored)))


def _joined(scope, mark):
    return mark.join(part for level in scope for part in level)


@defect("store.scopes-isolated")
class PrefixCrossesLevel(SoundStore):
    """Matches scopes as string prefixes, so `oak2` reads `oak`."""

    def sees(self, query, stored_at):
        longer, shorter = (query, stored_at) if self.visibility() == "ancestors" else (stored_at, query)
        return super().sees(query, stored_at) or _joined(longer, "\x1f").startswith(_joined(shorter, "\x1f"))


@defect("store.scopes-isolated")
class StoreParentSeesChildren(SoundStore):
    """Searches below the query's scope too, as a namespace prefix does."""

    def sees(self, query, stored_at):
        return super().sees(query, stored_at) or stored_at[: len(query)] == query


@defect("store.scopes-isolated")
class ComparesRootOnly(SoundStore):
    """Compares only the first level."""

    def sees(self, query, stored_at):
        return query[0] == stored_at[0]


@defect("store.scopes-isolated")
class ComparesThreeLevels(SoundStore):
    """Has columns for three levels, and ignores deeper ones."""

    def sees(self, query, stored_at):
        return super().sees(query[:3], stored_at[:3])


@defect("store.scopes-isolated")
class StoreIgnoresKinds(SoundStore):
    """Compares ids and not kinds."""

    def sees(self, query, stored_at):
        return super().sees([id for _, id in query], [id for _, id in stored_at])


@defect("store.scopes-isolated")
class ScopeAsTags(SoundStore):
    """Treats levels as a set of tags, in any order."""

    def sees(self, query, stored_at):
        return super().sees(query, stored_at) or all(level in query for level in stored_at)


@defect("store.scopes-isolated")
class ServesUnderQueryScope(SoundStore):
    """Searches every row and stamps the query's scope on those that it should have hidden."""

    def visible(self, scope):
        return [
            row if self.sees(scope, row["scope"]) else row | {"scope": scope} for row in self.rows.values()
        ]


@defect("store.scopes-isolated")
class RecallsNothing(SoundStore):
    """Never leaks, since it never returns anything."""

    def recall(self, scope, cue, limit):
        return []


@defect("store.scopes-isolated")
class CachesByCue(SoundStore):
    """Caches answers by cue, and not by scope."""

    def flush(self, batch):
        super().flush(batch)
        vars(self).pop("cache", None)

    def recall(self, scope, cue, limit):
        return vars(self).setdefault("cache", {}).setdefault((cue, limit), super().recall(scope, cue, limit))


@defect("store.scopes-isolated")
class AnyLevelIsEnough(SoundStore):
    """Joins the levels of its filter with OR."""

    def sees(self, query, stored_at):
        return any(level in stored_at for level in query)


@defect("store.ancestors-visible")
class OwnScopeOnly(SoundStore):
    """Searches the query's own scope, and no ancestor."""

    def sees(self, query, stored_at):
        return query == stored_at


@defect("store.ancestors-visible")
class SkipsMiddleAncestors(SoundStore):
    """Searches the query's own scope and the root."""

    def sees(self, query, stored_at):
        return super().sees(query, stored_at) and (stored_at == query or 1 in (len(stored_at), len(query)))


@defect("store.scopes-compared-exactly")
class TrimsScopeIds(_ComparesParts):
    """Trims ids, so `"acme "` and `"acme"` are one tenant."""

    def same(self, asked, stored):
        return asked.strip() == stored.strip()


@defect("store.scopes-compared-exactly")
class FoldsScopeCase(_ComparesParts):
    """Compares scopes under a collation that ignores case."""

    def same(self, asked, stored):
        return asked.lower() == stored.lower()


@defect("store.scopes-compared-exactly")
class NormalisesScopes(_ComparesParts):
    """Compares scopes in Unicode's composed form."""

    def same(self, asked, stored):
        return unicodedata.normalize("NFC", asked) == unicodedata.normalize("NFC", stored)


@defect("store.scopes-compared-exactly")
class JoinsLevelsWithSlash(SoundStore):
    """Keys a scope by its parts joined with `/`, which an id may hold."""

    def sees(self, query, stored_at):
        return super().sees(query, stored_at) or _joined(query, "/") == _joined(stored_at, "/")


@defect("store.scopes-not-patterns")
class UnderscoreMatchesAnything(_ComparesParts):
    """Compares with LIKE, having escaped `%` but not `_`."""

    def same(self, asked, stored):
        return re.fullmatch(re.escape(asked).replace("_", "."), stored, re.DOTALL)


@defect("store.scopes-not-patterns")
class StoredIdIsGlob(_ComparesParts):
    """Reads the stored id as a glob."""

    def same(self, asked, stored):
        return asked == stored or fnmatchcase(asked, stored)


@defect("store.scopes-not-patterns")
class StoreStarReadsEveryTenant(_ComparesParts):
    """Reads the id `*` as any."""

    def same(self, asked, stored):
        return asked in ("*", stored)
