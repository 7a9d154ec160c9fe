"""A correct capability that shares no code with the reference. The family has no strict row."""

from tests.conformant.store import Refused

_PLAN = (
    ("memory.retrieval", "memory-read", {"hydrator"}),
    ("prompting.compile", None, set()),
    ("model", None, set()),
    ("memory.write", "memory-write", {"writer", "records_from"}),
    ("memory.consolidation", "memory-write", {"writer", "extractor"}),
    ("memory.lifecycle", "memory-flush", {"lifecycle"}),
    ("memory.nap", "memory-consolidate", {"consolidation"}),
)


class OtherwiseCapability:
    """Async, with tuples, extra keys, repeated grants in reverse, and a kernel stage in its trace."""

    async def contribute(self, parts):
        declared = [(name, effect) for name, effect, needs in _PLAN if effect and needs <= set(parts)]
        return {
            "capability": "memory",
            "stages": tuple(name for name, _ in declared),
            "grants": [effect for _, effect in reversed(declared)],
        }

    async def run_turn(self, parts, grants):
        if set((await self.contribute(parts))["grants"]).difference(grants):
            raise Refused("effect_not_granted", "no")
        self.parts = set(parts)
        return tuple(name for name, _, needs in _PLAN if needs <= set(parts))

    async def parts_called(self):
        """It writes once for both stages, and does not flush when it wrote nothing."""
        sources = [part for part in ("records_from", "extractor") if {"writer", part} <= self.parts]
        written = [*sources, "writer", "lifecycle"] if sources else []
        order = ("hydrator", "model", *written, "consolidation")
        return [part for part in order if part in {"model", *self.parts}]
