"""Defects in what the record remembers, and in judging one observation against another."""

from tests.broken import defect
from tests.broken.audit_base import Audit


@defect("audit.damaged-raw-is-lossy", "strict")
class ExcusesEveryRowWithoutAUuid(Audit):
    """Takes a lost summary for a doubled row, because the raw has another with its text."""

    def explains(self, raw, rows):
        return super().explains(raw, [row for row in rows if row[0] or row not in raw["cut"]])


class _Forgets(Audit):
    forgotten = ""

    def merged(self, old, new):
        return super().merged(old, new) | ({self.forgotten: new[self.forgotten]} if new["previews"] else {})


@defect("audit.no-lossy-certification", "strict")
class ForgetsEarlierPreviews(_Forgets):
    """Judges a raw only against the rows that come with it."""

    forgotten = "previews"


@defect("audit.evidence-outlives-its-store", "strict")
class KeepsTheLastChunkIndex(_Forgets):
    """Remembers the last chunk_idx, and not the highest."""

    forgotten = "chunks"


@defect("audit.evidence-outlives-its-store", "strict")
class KeepsTheLastCollectedBytes(_Forgets):
    """Remembers the last collected_bytes, and not the greatest."""

    forgotten = "bytes"


@defect("audit.evidence-outlives-its-store", "strict")
class KeepsTheLastTenPreviews(Audit):
    """Bounds its memory by dropping old previews."""

    def merged(self, old, new):
        merged = super().merged(old, new)
        return merged | {"previews": merged["previews"][-10:]}


@defect("audit.evidence-outlives-its-store", "strict")
class ChainsPreviews(Audit):
    """Appends each preview to the last, so that their overlap looks like loss."""

    def merged(self, old, new):
        merged = super().merged(old, new)
        return merged | {"previews": [[row for rows in merged["previews"] for row in rows]]}


@defect("audit.evidence-outlives-its-store", "strict")
class LosesEvidenceOnReopening(Audit):
    """Saves classifications, but holds the evidence in memory."""

    def load(self):
        state = super().load()
        if not hasattr(self, "is_warm"):
            for held in state["held"].values():
                held["evidence"] = self.evidence({})
        return state

    def save(self, state):
        self.is_warm = True
        super().save(state)


@defect("audit.evidence-outlives-its-store", "strict")
class ForgetsALossyRawsEntries(Audit):
    """Remembers the entries of intact raws only."""

    def left_by(self, raw, evidence, length=0):
        return super().left_by(raw, evidence, length) | ({} if length else {"raws": []})


@defect("audit.evidence-outlives-its-store", "strict")
class ForgetsAnIntactRawsLength(Audit):
    """Remembers the entries of an intact raw, but not how long it was."""

    def left_by(self, raw, evidence, length=0):
        return super().left_by(raw, evidence)


@defect("audit.evidence-outlives-its-store", "strict")
class HoldsALossyRawsLengthAgainstTheNext(Audit):
    """Wants a repaired raw to be as long as the torn one."""

    def left_by(self, raw, evidence, length=0):
        return super().left_by(raw, evidence, raw["length"])


@defect("audit.evidence-outlives-its-store", "strict")
class NeverRecovers(Audit):
    """Keeps a source lossy even when its whole raw turns up."""

    def step(self, held, seen, fresh):
        is_lossy = held and held["classification"].get("defects")
        return ("kept", held) if is_lossy else super().step(held, seen, fresh)


@defect("audit.late-evidence-counts", "strict")
class KeepsWithoutLooking(Audit):
    """Answers `kept` for a lower observation, whatever its rows show."""

    def lower(self, held, seen, raw, material, was_intact):
        return "kept", held


@defect("audit.late-evidence-counts", "strict")
class IgnoresALesserRawsUuids(Audit):
    """Does not notice that a shorter raw has entries that the held one lacks."""

    def lower(self, held, seen, raw, material, was_intact):
        return super().lower(held, seen, None, material, was_intact)


@defect("audit.late-evidence-counts", "strict")
class IgnoresLateCollectedBytes(Audit):
    """Looks only at the rows of a lower observation."""

    def lower(self, held, seen, raw, material, was_intact):
        return super().lower(held, seen | {"collected_bytes": 0}, raw, material, was_intact)


@defect("audit.late-evidence-counts", "strict")
class CallsLateEvidenceKept(Audit):
    """Marks the raw lossy, but says `kept` and needs no revision."""

    def lower(self, held, seen, raw, material, was_intact):
        return "kept", super().lower(held, seen, raw, material, was_intact)[1]


@defect("audit.late-evidence-counts", "strict")
class ForgetsLateEvidence(Audit):
    """Marks the raw lossy, but certifies the same raw when it comes again."""

    def lower(self, held, seen, raw, material, was_intact):
        outcome, new = super().lower(held, seen, raw, material, was_intact)
        return outcome, new | {
            "evidence": held["evidence"],
            "material": held["material"] * (outcome == "kept"),
        }


@defect("audit.lesser-raw-kept", "strict")
class ComparesRawsByLength(Audit):
    """Lets a longer raw replace an intact one whose entry it lacks."""

    def is_lower_raw(self, raw, intact):
        return raw["length"] < intact["length"]


@defect("audit.lesser-raw-kept", "strict")
class ComparesRawsByEntries(Audit):
    """Lets a shorter raw, stripped of its tool results, replace an intact one."""

    def is_lower_raw(self, raw, intact):
        return not self.holds(raw, intact["entries"])


@defect("audit.lesser-raw-kept", "strict")
class ComparesRawsUpToTheCap(Audit):
    """Does not see a text that was rewritten past the preview cap."""

    def outline(self, seen, limits):
        outline = super().outline(seen, limits)
        return outline | {"entries": outline["cut"]}


@defect("audit.lesser-raw-kept", "strict")
class BlamesTheHeldRawForATornStub(Audit):
    """Takes a stub's own unparsed line for loss in the held raw."""

    def lower(self, held, seen, raw, material, was_intact):
        if raw and raw["unparsed"]:
            held = held | {"raw": held["raw"] | {"unparsed": raw["unparsed"]}}
        return super().lower(held, seen, raw, material, was_intact)


@defect("audit.repeat-is-a-no-op", "strict")
class StubReplacesOnTheSecondTry(Audit):
    """Lets the stub that made the held raw lossy replace it when the run is repeated."""

    def lower(self, held, seen, raw, material, was_intact):
        outcome, new = super().lower(held, seen, raw, material, was_intact)
        return outcome, new | {"spoiler": None}


@defect("audit.state-machine", "strict")
class LosesEvidenceWhenAnotherSourceIsAdded(Audit):
    """Rebuilds its index for a new source, and drops the others' evidence."""

    def run(self, observations, revision):
        outcomes, state = super().run(observations, revision), self.load()
        if any(result["outcome"] == "added" for result in outcomes.values()):
            for source in state["held"].keys() - outcomes.keys():
                state["held"][source]["evidence"] = self.evidence({})
            self.save(state)
        return outcomes
