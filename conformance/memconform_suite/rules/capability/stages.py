"""The five stages, over all 64 combinations of the six parts and all 16 sets of grants."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import CORE
from memconform_suite.expect import expect
from memconform_suite.rule import Enumerated, rule

PARTS = ("hydrator", "writer", "records_from", "extractor", "lifecycle", "consolidation")
EFFECTS = ("memory-read", "memory-write", "memory-flush", "memory-consolidate")
MODEL = "model"
NOT_GRANTED = "effect_not_granted"


class Stage(NamedTuple):
    name: str
    evidence: set[str]
    effect: str


STAGES = (
    Stage("memory.retrieval", {"hydrator"}, "memory-read"),
    Stage("memory.write", {"writer", "records_from"}, "memory-write"),
    Stage("memory.consolidation", {"writer", "extractor"}, "memory-write"),
    Stage("memory.lifecycle", {"lifecycle"}, "memory-flush"),
    Stage("memory.nap", {"consolidation"}, "memory-consolidate"),
)


class Given(Case, frozen=True):
    parts: list[str]

    @property
    def stages(self) -> list[str]:
        return [stage.name for stage in STAGES if stage.evidence <= set(self.parts)]

    @property
    def effects(self) -> list[str]:
        return sorted({stage.effect for stage in STAGES if stage.name in self.stages})

    @property
    def turn(self) -> list[str]:
        before_model = 1 if "hydrator" in self.parts else 0
        return [*self.stages[:before_model], MODEL, *self.stages[before_model:]]


def _subsets(names: Sequence[str]) -> Iterator[list[str]]:
    return (list(chosen) for size in range(len(names) + 1) for chosen in combinations(names, size))


EVERY_COMBINATION = [Enumerated(lambda: map(Given, _subsets(PARTS)))]


def _check_turn(adapter: Adapter, given: Given, grants: list[str]) -> None:
    ran = adapter.call("run_turn", given.parts, grants)
    # A kernel may have stages of its own, such as the one that compiles the prompt.
    ours = [name for name in ran if name == MODEL or name.startswith("memory.")]
    expect(ours, equals=given.turn, about="the stages that ran, in order")


@rule("capability.stages-on-own-evidence", level=CORE, cases=EVERY_COMBINATION)
def stages_are_declared_on_their_own_evidence(adapter: Adapter, given: Given) -> None:
    """A stage is declared, once, exactly when its own parts are given.

    Usual cause: one stage nested in another's condition, or `or` where two parts are both needed.
    """
    declared = adapter.call("contribute", given.parts)["stages"]
    expect(sorted(declared), equals=sorted(given.stages), about="the declared stages, sorted")


@rule("capability.stages-in-order", level=CORE, breadth=1, cases=EVERY_COMBINATION)
def stages_are_declared_in_order(adapter: Adapter, given: Given) -> None:
    """Stages are declared in the order retrieval, write, consolidation, lifecycle, nap.

    Usual cause: sorting them by name, or following the order of the arguments.
    """
    order = [stage.name for stage in STAGES]
    for parts in (given.parts, given.parts[::-1]):
        declared = [name for name in adapter.call("contribute", parts)["stages"] if name in order]
        expect(declared, equals=sorted(declared, key=order.index), about="the order of the declared stages")


@rule("capability.effects-match-stages", level=CORE, breadth=1, cases=EVERY_COMBINATION)
def effects_match_the_stages(adapter: Adapter, given: Given) -> None:
    """A contribution asks for the effect of each declared stage, and for no other.

    Usual cause: deriving effects from the parts given, and not from the stages declared.
    """
    grants = adapter.call("contribute", given.parts)["grants"]
    expect(sorted(set(grants)), equals=given.effects, about="the effects asked for, sorted")


@rule("capability.turn-order", level=CORE, breadth=2, cases=EVERY_COMBINATION)
def each_stage_runs_once_in_order(adapter: Adapter, given: Given) -> None:
    """With its effects granted, each declared stage runs once: retrieval, the model, then the rest in order.

    Usual cause: flushing before the last write or after the nap, a stage with no handler, or a grant that
    nobody needs switching a stage on.
    """
    for spare in _subsets([effect for effect in EFFECTS if effect not in given.effects]):
        _check_turn(adapter, given, given.effects + spare)


@rule("capability.effects-need-grants", level=CORE, breadth=2, cases=EVERY_COMBINATION)
def effects_need_grants(adapter: Adapter, given: Given) -> None:
    """If a declared effect is not granted, the agent is not built: the refusal is `effect_not_granted`.

    Usual cause: taking the capability's own request for a grant, or quietly leaving the stage out.
    """
    for grants in _subsets(EFFECTS):
        if not set(given.effects) <= set(grants):
            adapter.expect_refusal(NOT_GRANTED, "run_turn", given.parts, grants)


@rule("capability.calls-independent", level=CORE, breadth=3, cases=EVERY_COMBINATION)
def calls_are_independent(adapter: Adapter, given: Given) -> None:
    """Stages and grants depend on the call's own parts alone: not on their order, nor on an earlier call.

    Usual cause: stages, grants or the trace of a turn kept in a shared or default list.
    """
    for each in (Given(list(PARTS)), Given(given.parts[::-1]), given):
        contribution = adapter.call("contribute", each.parts)
        expect(contribution["stages"], equals=each.stages, about="the declared stages")
        expect(
            sorted(set(contribution["grants"])), equals=each.effects, about="the effects asked for, sorted"
        )
        _check_turn(adapter, each, each.effects[::-1])
        if each.effects:
            adapter.expect_refusal(NOT_GRANTED, "run_turn", each.parts, [])
