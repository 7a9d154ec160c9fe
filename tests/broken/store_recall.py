import re

from tests.broken import defect
from tests.broken.store_base import SoundStore


@defect("store.relevance-order")
class DistanceForSimilarity(SoundStore):
    """Sorts by distance as if it were similarity, so the worse match comes first."""

    def ranked(self, rows, cue):
        return super().ranked(rows, cue)[::-1]


@defect("store.relevance-order")
class StoreRanksBySalience(SoundStore):
    """Takes salience for relevance."""

    def ranked(self, rows, cue):
        return sorted(super().ranked(rows, cue), key=lambda row: -row["salience"])


@defect("store.relevance-order")
class StoreBlendsInSalience(SoundStore):
    """Adds a twentieth of the salience to the share of words matched."""

    def score(self, record, cue):
        share = min(super().score(record, cue), 1)
        return share and share + record["salience"] / 20


@defect("store.relevance-order")
class NearestScopeFirst(SoundStore):
    """Joins the results of each ancestor without ranking them again."""

    def ranked(self, rows, cue):
        return sorted(super().ranked(rows, cue), key=lambda row: -len(row["scope"]))


@defect("store.relevance-order")
class CountsRepeatedWords(SoundStore):
    """Scores by how often the cue's words occur."""

    def score(self, record, cue):
        return sum(word in cue.split() for word in record["text"].split()) or super().score(record, cue)


@defect("store.limit-after-filter")
class LimitsBeforeFilter(SoundStore):
    """Takes the best rows of all scopes, and filters them afterwards."""

    def fetched(self, limit):
        return limit

    def recall(self, scope, cue, limit):
        best = self.ranked(self.rows.values(), cue)[: self.fetched(limit)]
        return [row for row in best if self.sees(scope, row["scope"])][:limit]


@defect("store.limit-after-filter")
class OverFetchesAThousand(LimitsBeforeFilter):
    """Fetches at least 1,000 rows before it filters."""

    def fetched(self, limit):
        return max(limit * 10, 1000)


@defect("store.limit-respected")
class LimitPerAncestor(SoundStore):
    """Applies the limit to each ancestor on its own."""

    def recall(self, scope, cue, limit):
        by_depth = ([row for row in self.visible(scope) if len(row["scope"]) == n + 1] for n in range(70))
        return self.ranked([row for rows in by_depth for row in self.ranked(rows, cue)[:limit]], cue)


@defect("store.limit-respected")
class StoreZeroMeansNoLimit(SoundStore):
    """Takes a limit of 0 for none."""

    def recall(self, scope, cue, limit):
        return super().recall(scope, cue, limit or None)


@defect("store.equal-texts-all-recalled")
class StoreMergesEqualTexts(SoundStore):
    """Keys rows by their text, so two tenants with one sentence share a row."""

    def put(self, record):
        self.rows[record["text"]] = record


@defect("store.equal-texts-all-recalled")
class FailsOnEqualTextsInBatch(SoundStore):
    """Embeds each distinct text of a batch once, and then expects a vector for every record."""

    def write(self, records):
        vectors = {record["text"] for record in records}
        return super().write([record for record, _ in zip(records, vectors, strict=True)])


@defect("store.equal-texts-all-recalled")
class OnePageOfAHundred(SoundStore):
    """Returns one page of 100 rows, whatever the limit."""

    def recall(self, scope, cue, limit):
        return super().recall(scope, cue, min(limit, 100))


@defect("store.found-among-many")
class RanksNewestRowsOnly(SoundStore):
    """Ranks only the newest 500 visible rows."""

    def visible(self, scope):
        return super().visible(scope)[-500:]


@defect("store.cue-is-text")
class CueIsRegex(SoundStore):
    """Compiles the cue as a regular expression."""

    def score(self, record, cue):
        return super().score(record, cue) or bool(re.search(cue, record["text"]))


@defect("store.cue-is-text")
class ListsAllWhenNothingMatches(SoundStore):
    """Falls back to an unfiltered listing when the cue has no word."""

    def recall(self, scope, cue, limit):
        return super().recall(scope, cue, limit) if re.search(r"\w", cue) else [*self.rows.values()][:limit]


@defect("store.serial-history")
class IndexesOnFirstRecall(SoundStore):
    """Builds its index at the first recall that finds rows, and never again."""

    index = None

    def visible(self, scope):
        self.index = self.index or list(self.rows.values())
        return [row for row in self.index if self.sees(scope, row["scope"])]
