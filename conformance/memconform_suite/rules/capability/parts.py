"""What a turn does with its parts. A list of stages cannot show that: a kernel may list them and run none."""

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE
from memconform_suite.expect import expect, expect_that
from memconform_suite.rule import rule
from memconform_suite.rules.capability.stages import EVERY_COMBINATION, MODEL, STAGES, Given


def _due(given: Given) -> list[str]:
    """The model and the parts of the declared stages, in order, but for the writer, which two share."""
    own = {stage.name: stage.evidence - {"writer"} for stage in STAGES}
    return [part for name in given.turn for part in own.get(name, {MODEL})]


@rule(
    "capability.stages-call-their-parts",
    level=CORE,
    breadth=3,
    cases=EVERY_COMBINATION,
    promises=["parts_called"],
    since=2,
)
def stages_call_their_parts(adapter: Adapter, given: Given) -> None:
    """In every turn, each declared stage calls its parts, in order. No other part is called.

    Usual cause: a kernel that lists a stage and never calls its handler, or never awaits it.
    """
    writes = bool({"memory.write", "memory.consolidation"} & set(given.stages))
    for _ in range(2):
        adapter.call("run_turn", given.parts, given.effects)
        called = adapter.call("parts_called")
        # With nothing written, there need be no flush.
        unjudged = {"writer"} if writes else {"lifecycle"} & set(given.parts)
        expect(
            [part for part in called if part not in unjudged],
            equals=[part for part in _due(given) if part not in unjudged],
            about="the parts that the turn called, in order",
        )
        if writes:
            _expect_each_written(called)


def _expect_each_written(called: list[str]) -> None:
    """One call of the writer may carry the records of both stages."""
    start = max(at for at, part in enumerate(called) if part in ("records_from", "extractor"))
    end = called.index("lifecycle") if "lifecycle" in called else len(called)
    expect_that(
        "writer" in called[start:end] and "writer" not in called[end:],
        about="the parts that the turn called, in order",
        expected=f"the writer after {called[start]}, and not after the flush",
        actual=called,
    )
