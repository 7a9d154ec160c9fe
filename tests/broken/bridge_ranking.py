"""Bridges that rank or cut wrongly."""

from tests.broken import defect
from tests.broken.admission_base import Stepwise


@defect("bridge.ranked-by-score")
class RanksBySalience(Stepwise):
    """Takes importance for relevance."""

    def relevance(self, record, entry):
        return record["salience"]


@defect("bridge.ranked-by-score")
class BlendsInSalience(Stepwise):
    """Adds a little salience to the score."""

    def relevance(self, record, entry):
        return entry["score"] + record["salience"] / 1000


@defect("bridge.ranked-by-score")
class ScoreIsADistance(Stepwise):
    """Serves the lowest score first."""

    def relevance(self, record, entry):
        return -entry["score"]


@defect("bridge.ranked-by-score")
class ZeroScoreIsMissing(Stepwise):
    """Falls back to salience for a score of 0."""

    def relevance(self, record, entry):
        return entry["score"] or record["salience"]


@defect("bridge.ranked-by-score")
class ClampsScores(Stepwise):
    """Clamps scores to 1, so higher ones tie."""

    def relevance(self, record, entry):
        return min(entry["score"], 1)


@defect("bridge.ranked-by-score")
class RoundsScores(Stepwise):
    """Rounds scores to nine places."""

    def relevance(self, record, entry):
        return round(entry["score"], 9)


@defect("bridge.ranked-by-score")
class DropsNegativeScores(Stepwise):
    """Serves no entry with a negative score."""

    def ranked(self, pairs):
        return super().ranked([(record, entry) for record, entry in pairs if entry["score"] >= 0])


@defect("bridge.ranked-by-score")
class ScoresSlipAfterExclusion(Stepwise):
    """Pairs admitted records with the entries by position."""

    def recall_legacy(self, scope, entries, limit):
        pairs = zip(self.admit(entries)["admitted"], entries, strict=False)
        return [record for record, _ in self.ranked(pairs) if self.sees(scope, record["scope"])][:limit]


@defect("bridge.nothing-merged")
class ScoresKeyedById(Stepwise):
    """Looks a record's score up by its id."""

    def ranked(self, pairs):
        scores = {record["record_id"]: entry["score"] for record, entry in pairs}
        return sorted(pairs, key=lambda pair: -scores[pair[0]["record_id"]])


@defect("bridge.nothing-merged")
class ServesEachTextOnce(Stepwise):
    """Serves only the best record for each text."""

    def ranked(self, pairs):
        for record, entry in super().ranked(pairs):
            self.memory.setdefault(record["text"], (record, entry))
        best, self.memory = self.memory, {}
        return list(best.values())


@defect("bridge.salience-kept")
class ScoreOverwritesSalience(Stepwise):
    """Hands the score back as the record's salience."""

    def after(self, record, entry):
        return {"salience": min(max(entry.get("score") or 0, 0), 1)}


@defect("bridge.ties-as-given")
class ReversesTies(Stepwise):
    """Sorts upwards and reverses."""

    def ranked(self, pairs):
        return sorted(pairs, key=lambda pair: self.relevance(*pair))[::-1]


@defect("bridge.ties-as-given")
class BreaksTiesBySalience(Stepwise):
    """Breaks ties by salience."""

    def relevance(self, record, entry):
        return entry["score"], record["salience"]


@defect("bridge.ties-as-given")
class BreaksTiesByDepth(Stepwise):
    """Breaks ties in favour of the nearer scope."""

    def relevance(self, record, entry):
        return entry["score"], len(record["scope"])


@defect("bridge.limit-last")
class LimitBeforeFilter(Stepwise):
    """Takes the best entries first, and filters them afterwards."""

    def recall_legacy(self, scope, entries, limit):
        best = sorted(filter(None, entries), key=lambda entry: -entry["score"])[:limit]
        return super().recall_legacy(scope, best, limit)


@defect("bridge.limit-last")
class OverfetchesAHundredfold(Stepwise):
    """Filters only the best 100 entries for each one asked for."""

    def recall_legacy(self, scope, entries, limit):
        best = sorted(filter(None, entries), key=lambda entry: -entry["score"])[: limit * 100]
        return super().recall_legacy(scope, best, limit)


@defect("bridge.limit-last")
class LimitBeforeRanking(Stepwise):
    """Ranks only the first visible records."""

    def recall_legacy(self, scope, entries, limit):
        visible = [entry for entry in entries if Stepwise.recall_legacy(self, scope, [entry], 1)]
        return super().recall_legacy(scope, visible[:limit], limit)


@defect("bridge.limit-last")
class ZeroMeansNoLimit(Stepwise):
    """Serves everything for a limit of 0."""

    def recall_legacy(self, scope, entries, limit):
        return super().recall_legacy(scope, entries, limit or None)


@defect("bridge.limit-last")
class CapsTheLimit(Stepwise):
    """Never serves more than 1,000 records."""

    def recall_legacy(self, scope, entries, limit):
        return super().recall_legacy(scope, entries, min(limit, 1000))


@defect("bridge.calls-independent")
class CachesScores(Stepwise):
    """Ranks an id by the first score that it saw for it."""

    def relevance(self, record, entry):
        return self.memory.setdefault(record["record_id"], entry["score"])
