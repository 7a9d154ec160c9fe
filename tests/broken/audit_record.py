"""Defects in reruns, refusals, the report and the record's storage."""

import itertools
import json

from tests.broken import defect
from tests.broken.audit_base import Audit
from tests.conformant.measuring import CONFIDENCE, DEFAULT_LIMITS, Refusal


@defect("audit.monotonic-reruns")
class LastObservationWins(Audit):
    """Replaces the held classification with a lower one when the raw is cleaned up."""

    def step(self, held, seen, fresh):
        outcome, new = super().step(held, seen, fresh)
        return ("updated", super().step(None, seen, fresh)[1]) if outcome == "kept" else (outcome, new)


@defect("audit.monotonic-reruns")
class RanksVectorsOverThePreview(Audit):
    """Takes `vector_only` after `preview_only` for a rise."""

    def compared(self, held, fresh):
        is_swapped = held and (held["classification"]["class"], fresh["class"]) == (
            "preview_only",
            "vector_only",
        )
        return "upgraded" if is_swapped else super().compared(held, fresh)


@defect("audit.monotonic-reruns")
class ForgetsUnnamedSources(Audit):
    """Keeps only the sources of the last run that changed something."""

    def run(self, observations, revision):
        outcomes, state = super().run(observations, revision), self.load()
        if state["revision"] == revision and outcomes:
            self.save(state | {"held": {source: state["held"][source] for source in outcomes}})
        return outcomes


@defect("audit.outcomes-named")
class ReplaysOnTheSameRawHash(Audit):
    """Does not notice new rows beside the same raw."""

    def step(self, held, seen, fresh):
        is_same = held and "raw" in seen and held["classification"]["raw_sha256"] == fresh["raw_sha256"]
        return ("replayed", held) if is_same else super().step(held, seen, fresh)


@defect("audit.outcomes-named")
class ReportsTheHeldClassAsObserved(Audit):
    """Says that it observed the class that it kept."""

    def run(self, observations, revision):
        outcomes, held = super().run(observations, revision), self.load()["held"]
        return {
            name: got | {"observed": held[name]["classification"]["class"]} for name, got in outcomes.items()
        }


@defect("audit.stale-revision-refused")
class AcceptsTheSameRevision(Audit):
    """Refuses only a lower revision."""

    def is_stale(self, revision, state):
        return revision < state["revision"]


@defect("audit.stale-revision-refused")
class WritesBeforeItRefuses(Audit):
    """Saves a stale run's sources, and then refuses it."""

    def is_stale(self, revision, state):
        self.save(state)
        return super().is_stale(revision, state)


@defect("audit.stale-revision-refused")
class AddsAtAnyRevision(Audit):
    """Checks the revision only when a source that it holds would change."""

    def is_stale(self, revision, state):
        held = self.load()["held"]
        return super().is_stale(revision, state) and any(state["held"][name] != held[name] for name in held)


@defect("audit.revision-follows-changes")
class ComparesRevisionsAsText(Audit):
    """Takes revision 10 to be older than 9."""

    def is_stale(self, revision, state):
        return str(revision) <= str(state["revision"])


@defect("audit.revision-follows-changes")
class NoOpSetsTheRevision(Audit):
    """Takes the higher revision of a run that changed nothing."""

    def run(self, observations, revision):
        outcomes, state = super().run(observations, revision), self.load()
        self.save(state | {"revision": max(revision, state["revision"])})
        return outcomes


@defect("audit.revision-follows-changes")
class RefusesAnOldReplay(Audit):
    """Refuses a lower revision before it knows that the run is a no-op."""

    def run(self, observations, revision):
        if revision < self.load()["revision"]:
            raise self.refusal("stale_revision", None)
        return super().run(observations, revision)


@defect("audit.refused-run-writes-nothing")
class MergesEqualDuplicates(Audit):
    """Lets a source be named twice if both observations are the same."""

    def run(self, observations, revision):
        distinct = [one for n, one in enumerate(observations) if one not in observations[:n]]
        return super().run(distinct, revision)


@defect("audit.refused-run-writes-nothing")
class CommitsInBatches(Audit):
    """Saves every hundred observations, so that a later bad one leaves them behind."""

    def run(self, observations, revision):
        if len(observations) > 100:
            super().run(observations[:100], revision)
            revision += 1
        return super().run(observations, revision)


@defect("audit.refused-run-writes-nothing")
class LeavesARefusedRunInMemory(Audit):
    """Changes its cached state before it refuses, and saves that with the next run."""

    def load(self):
        self.cached = getattr(self, "cached", None) or super().load()
        return self.cached


@defect("audit.malformed-refused")
class ChecksOnlyTheFirstRow(Audit):
    """Drops malformed rows after a good first one."""

    def checked(self, observation):
        rows = observation.get("preview") if isinstance(observation, dict) else None
        if isinstance(rows, list):
            good = [row for row in rows[1:] if self.are_rows([row], {"uuid": str, "content": str})]
            observation = observation | {"preview": rows[:1] + good}
        return super().checked(observation)


@defect("audit.malformed-refused")
class TakesFalseValuesForAbsent(Audit):
    """Reads a preview of `0` or `{}` as no preview."""

    def present(self, observation):
        return {key: value for key, value in observation.items() if value or value == b""}


@defect("audit.malformed-refused")
class CrashesInsteadOfRefusing(Audit):
    """Raises a plain error for a malformed observation."""

    def refusal(self, error_class, source):
        return (
            ValueError(error_class) if error_class == "bad_source" else super().refusal(error_class, source)
        )


@defect("audit.hash-mismatch-refused")
class AcceptsAHashPrefix(Audit):
    """Compares only the start of a stated hash."""

    def present(self, observation):
        seen = super().present(observation)
        if (
            isinstance(seen.get("raw"), bytes)
            and seen.get("raw_sha256", "")[:8] == self.raw_hash(seen["raw"])[:8]
        ):
            del seen["raw_sha256"]
        return seen


@defect("audit.hash-mismatch-refused")
class TrustsAKnownHash(Audit):
    """Skips a source whose stated hash it holds, without hashing the raw."""

    def run(self, observations, revision):
        known = {held["classification"]["raw_sha256"] for held in self.load()["held"].values()} - {None}
        return super().run([one for one in observations if one.get("raw_sha256") not in known], revision)


@defect("audit.refusal-is-discreet", "strict")
class QuotesTheBadObservation(Audit):
    """Puts a malformed observation into the refusal's detail."""

    def checked(self, observation):
        try:
            return super().checked(observation)
        except Refusal as refusal:
            raise Refusal(refusal.error_class, repr(observation)) from None


@defect("audit.refusal-is-discreet", "strict")
class DoesNotNameTheDuplicate(Audit):
    """Says that some source is named twice, but not which."""

    def refusal(self, error_class, source):
        return super().refusal(error_class, None if error_class == "duplicate_source" else source)


@defect("audit.no-lossy-certification")
class CertifiesAShortPreview(Audit):
    """Certifies a preview that reaches no cap, though nothing shows that it is whole."""

    def certify(self, source):
        found = self.load()["held"].get(source, {}).get("classification", {})
        if found.get("class") == "preview_only" and not found["preview"]["possibly_capped"]:
            return {"source": source, "label": "lossless", "raw_sha256": found["preview_sha256"]}
        return super().certify(source)


@defect("audit.no-lossy-certification")
class CachesCertificates(Audit):
    """Goes on naming the first hash after the raw was updated."""

    def certify(self, source):
        return self.__dict__.setdefault("issued", {}).setdefault(source, super().certify(source))


@defect("audit.certify-answers-exactly")
class CallsAMissingSourceUnknown(Audit):
    """Answers `unknown_source` for a source that was audited as `missing`."""

    def certify(self, source):
        if source in self.report()["missing"]:
            raise self.refusal("unknown_source", source)
        return super().certify(source)


@defect("audit.report-lists-every-source")
class SortsSourcesWithoutCase(Audit):
    """Sorts the report's sources case-insensitively."""

    def report(self):
        report = super().report()
        return report | {"sources": sorted(report["sources"], key=lambda found: found["source"].lower())}


@defect("audit.report-lists-every-source")
class ReportsOnePage(Audit):
    """Lists only the first thousand sources."""

    def report(self):
        report = super().report()
        return report | {"sources": report["sources"][:1000]}


@defect("audit.report-lists-every-source")
class LeavesOutEmptyClasses(Audit):
    """Counts only the classes that have a source."""

    def report(self):
        report = super().report()
        return report | {
            "source_fidelity_classes": {name: len(report[name]) for name in CONFIDENCE if report[name]}
        }


@defect("audit.report-lists-every-source")
class RunsAtOtherCaps(Audit):
    """Uses a vector cap of 1,024 in `run`."""

    def classified(self, seen, limits):
        return super().classified(
            seen, limits | {"vector_chars": 1024} if limits is DEFAULT_LIMITS else limits
        )


@defect("audit.record-is-a-projection")
class ForgetsTheRevisionOnReopening(Audit):
    """Keeps the revision in memory only."""

    def load(self):
        return super().load() | {"revision": getattr(self, "revision", 0)}

    def save(self, state):
        self.revision = state["revision"]
        super().save(state)


@defect("audit.record-is-a-projection", "strict")
class NumbersDefectsAcrossRecords(Audit):
    """Stamps each defect from a counter that outlives the record."""

    serial = itertools.count()

    def defects(self, raw, evidence):
        return [f"{name} #{next(self.serial)}" for name in super().defects(raw, evidence)]


@defect("audit.record-is-a-projection")
class PopsTheRaw(Audit):
    """Takes the raw out of the caller's observation."""

    def run(self, observations, revision):
        outcomes = super().run(observations, revision)
        for observation in observations:
            observation.pop("raw", None)
        return outcomes


@defect("audit.measuring-leaves-no-trace")
class KeepsTheLastCaps(Audit):
    """Lets the caps of `audit_source` stay in force for later runs."""

    def classified(self, seen, limits):
        self.limits = getattr(self, "limits", limits) if limits is DEFAULT_LIMITS else limits
        return super().classified(seen, self.limits)


@defect("audit.measuring-leaves-no-trace")
class CachesByRawHash(Audit):
    """Measures a raw once, whatever rows come with it later."""

    def audit_source(self, observation, limits):
        found = super().audit_source(observation, limits)
        return self.__dict__.setdefault("cache", {}).setdefault(found["raw_sha256"], found)


@defect("audit.record-keeps-no-text", "strict")
class StoresPreviewRows(Audit):
    """Keeps the preview's rows themselves as its evidence."""

    def step(self, held, seen, fresh):
        outcome, new = super().step(held, seen, fresh)
        return outcome, {"rows": json.dumps(seen.get("preview"))} | new
