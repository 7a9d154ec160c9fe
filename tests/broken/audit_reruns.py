"""Defects in single cells of the table of outcomes, and in what is done to arguments."""

from tests.broken import defect
from tests.broken.audit_base import Audit


@defect("audit.monotonic-reruns")
class ComparesWithTheLastSeen(Audit):
    """After it has kept a class, takes one that is higher than the last one seen for a rise."""

    def step(self, held, seen, fresh):
        outcome, new = super().step(held, seen, fresh)
        if outcome == "kept" and (held.get("last"), fresh["class"]) == ("vector_only", "preview_only"):
            return "upgraded", super().step(None, seen, fresh)[1]
        return outcome, new | {"last": fresh["class"]}


@defect("audit.monotonic-reruns")
class GivesUpOnTheThirdAbsence(Audit):
    """Lowers a class to `missing` when three runs in a row have found nothing."""

    def step(self, held, seen, fresh):
        outcome, new = super().step(held, seen, fresh)
        absences = held.get("absences", 0) + 1 if outcome == "kept" and fresh["class"] == "missing" else 0
        if absences == 3:
            return "updated", super().step(None, seen, fresh)[1]
        return outcome, new | {"absences": absences}


class OverlooksOneKind(Audit):
    """Answers `replayed` if just `kind` has changed, beside just the other `copies`."""

    def step(self, held, seen, fresh):
        outcome, new = super().step(held, seen, fresh)
        old = held["classification"] if outcome == "updated" else fresh
        names = {name: f"{name}_sha256" for name in ("raw", "preview", "vectors")}
        changed = [name for name, key in names.items() if old[key] != fresh[key]]
        copies = [name for name, key in names.items() if old[key] and fresh[key]]
        return ("replayed", held) if (changed, copies) == ([self.kind], self.copies) else (outcome, new)


@defect("audit.outcomes-named")
class OverlooksVectorsBesideAPreview(OverlooksOneKind):
    """Does not notice other vector rows beside the same preview, where there is no raw."""

    kind, copies = "vectors", ["preview", "vectors"]


@defect("audit.outcomes-named")
class OverlooksVectorsBesideARaw(OverlooksOneKind):
    """Does not notice other vector rows beside the same raw, where there is no preview."""

    kind, copies = "vectors", ["raw", "vectors"]


@defect("audit.outcomes-named")
class OverlooksAPreviewBesideVectors(OverlooksOneKind):
    """Does not notice another preview beside the same vector rows, where there is no raw."""

    kind, copies = "preview", ["preview", "vectors"]


@defect("audit.outcomes-named")
class ComparesVectorsByTheirCount(Audit):
    """Does not notice a vector row whose text was changed."""

    def step(self, held, seen, fresh):
        is_same = held and held["classification"] | {"vectors_sha256": fresh["vectors_sha256"]} == fresh
        is_lower = "raw" not in seen and "collected_bytes" not in seen
        return ("replayed", held) if is_same and is_lower else super().step(held, seen, fresh)


@defect("audit.record-is-a-projection")
class RunSortsVectorsInPlace(Audit):
    """Sorts the caller's vector rows by `chunk_idx`, after a run."""

    def run(self, observations, revision):
        outcomes = super().run(observations, revision)
        for observation in observations:
            (observation.get("vectors") or []).sort(key=lambda row: row["chunk_idx"])
        return outcomes


@defect("audit.measuring-leaves-no-trace")
class CutsRowsInPlace(Audit):
    """Cuts the caller's preview rows at the cap, after measuring them."""

    def audit_source(self, observation, limits):
        found = super().audit_source(observation, limits)
        for row in observation.get("preview") or []:
            row["content"] = row["content"][: limits["preview_chars"]]
        return found
