from tests.broken import defect
from tests.broken.store_base import Refused

EFFECTS = {
    "memory.retrieval": "memory-read",
    "memory.write": "memory-write",
    "memory.consolidation": "memory-write",
    "memory.lifecycle": "memory-flush",
    "memory.nap": "memory-consolidate",
}
PARTS = {
    "memory.retrieval": ["hydrator"],
    "model": ["model"],
    "memory.write": ["records_from", "writer"],
    "memory.consolidation": ["extractor", "writer"],
    "memory.lifecycle": ["lifecycle"],
    "memory.nap": ["consolidation"],
}


class SoundCapability:
    def __init__(self, workdir):
        self.ran = []

    def evidence(self, parts):
        return {
            "memory.retrieval": "hydrator" in parts,
            "memory.write": "writer" in parts and "records_from" in parts,
            "memory.consolidation": "writer" in parts and "extractor" in parts,
            "memory.lifecycle": "lifecycle" in parts,
            "memory.nap": "consolidation" in parts,
        }

    def stages(self, parts):
        return [name for name, declared in self.evidence(parts).items() if declared]

    def effects(self, parts):
        return {EFFECTS[name] for name in self.stages(parts)}

    def allows(self, parts, grants):
        return self.effects(parts) <= set(grants)

    def turn(self, stages):
        before = [name for name in stages if name == "memory.retrieval"]
        return [*before, "model", *stages[len(before) :]]

    def contribute(self, parts):
        return {"stages": self.stages(parts), "grants": self.effects(parts)}

    def run_turn(self, parts, grants):
        if not self.allows(parts, grants):
            raise Refused("effect_not_granted")
        self.ran = self.turn(self.stages(parts))
        return self.ran

    def parts_called(self):
        return [part for name in self.ran for part in PARTS[name]]


@defect("capability.stages-on-own-evidence")
class WriterAloneDeclaresWrite(SoundCapability):
    """Declares the write stage without `records_from`."""

    def evidence(self, parts):
        return super().evidence(parts) | {"memory.write": "writer" in parts}


@defect("capability.stages-on-own-evidence")
class NapNeedsLifecycle(SoundCapability):
    """Declares the nap only beside a lifecycle."""

    def evidence(self, parts):
        return super().evidence(parts) | {"memory.nap": {"consolidation", "lifecycle"} <= set(parts)}


@defect("capability.stages-on-own-evidence")
class AlwaysRetrieves(SoundCapability):
    """Declares retrieval with no hydrator."""

    def evidence(self, parts):
        return super().evidence(parts) | {"memory.retrieval": True}


@defect("capability.stages-in-order")
class StagesSortedByName(SoundCapability):
    """Declares its stages in alphabetical order."""

    def contribute(self, parts):
        return super().contribute(parts) | {"stages": sorted(self.stages(parts))}


@defect("capability.effects-match-stages")
class AsksForIdleWriter(SoundCapability):
    """Asks for `memory-write` whenever there is a writer."""

    def effects(self, parts):
        return super().effects(parts) | ({"memory-write"} if "writer" in parts else set())


@defect("capability.effects-match-stages")
class FlushNeedsNoEffect(SoundCapability):
    """Flushes without asking for `memory-flush`."""

    def effects(self, parts):
        return super().effects(parts) - {"memory-flush"}


@defect("capability.turn-order")
class NapsBeforeFlush(SoundCapability):
    """Runs the nap before the flush."""

    def turn(self, stages):
        return sorted(super().turn(stages), key=lambda name: name == "memory.lifecycle")


@defect("capability.turn-order")
class RetrievesAfterModel(SoundCapability):
    """Calls the model first."""

    def turn(self, stages):
        return ["model", *stages]


@defect("capability.turn-order")
class WritesAreNeverFlushed(SoundCapability):
    """Declares the lifecycle stage and never runs it."""

    def turn(self, stages):
        return [name for name in super().turn(stages) if name != "memory.lifecycle"]


@defect("capability.effects-need-grants")
class GrantsItself(SoundCapability):
    """Takes its own request for a grant."""

    def allows(self, parts, grants):
        return True


@defect("capability.effects-need-grants")
class WriteGrantCoversFlush(SoundCapability):
    """Lets `memory-write` stand in for `memory-flush`."""

    def allows(self, parts, grants):
        return super().allows(parts, [*grants, "memory-flush"] if "memory-write" in grants else grants)


@defect("capability.effects-need-grants")
class SkipsUngrantedStages(SoundCapability):
    """Builds the agent anyway, without the stages that lack a grant."""

    def run_turn(self, parts, grants):
        self.ran = self.turn([name for name in self.stages(parts) if EFFECTS[name] in grants])
        return self.ran


@defect("capability.calls-independent")
class RemembersGrants(SoundCapability):
    """Keeps the grants of earlier agents."""

    granted = frozenset()

    def allows(self, parts, grants):
        self.granted |= set(grants)
        return super().allows(parts, self.granted)


@defect("capability.stages-call-their-parts")
class ListsStagesAndRunsNone(SoundCapability):
    """Lists each stage of the turn, and calls only the model."""

    def parts_called(self):
        return ["model"]


@defect("capability.stages-call-their-parts")
class DropsWhatItExtracts(SoundCapability):
    """Calls the extractor, and never hands its records to the writer."""

    def parts_called(self):
        called = super().parts_called()
        return [part for at, part in enumerate(called) if called[at - 1 : at + 1] != ["extractor", "writer"]]
