"""What each rule about histories is about, and when a step went wrong in something more basic."""

from collections.abc import Callable, Iterator

from memconform_suite.audit_model import measurements, steps
from memconform_suite.audit_model.history import History, Reopen, Run, Step, by_source, play
from memconform_suite.audit_model.ledger import CHANGES, Move, SourceState
from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.calling import Adapter, Refusal
from memconform_suite.expect import aside, fails


def expect_history(adapter: Adapter, history: History, *, about: Callable[[Step], bool]) -> None:
    """Every sentence holds. A failure before the first step that the rule is about is an aside."""
    has_begun = False
    for step in play(adapter, history):
        has_begun = has_begun or about(step)
        with aside(_is_aside, step, has_begun):
            steps.expect_step(step)


def _is_aside(step: Step, has_begun: bool) -> bool:
    return not has_begun or is_mismeasured(step) or lowers_a_class(step)


def _reruns(step: Step) -> Iterator[tuple[SourceState, Sighting, Move]]:
    """For each known source of the run: what was held, what came, and the move that is expected."""
    for new in step.sightings:
        if new.source in step.held:
            yield step.held[new.source], new, step.moves[new.source][0]


def tests_earlier_evidence(step: Step) -> bool:
    return any(new.raw is not None and not held.is_intact for held, new, _ in _reruns(step))


def brings_late_evidence(step: Step) -> bool:
    """Or rows that an audit might take for some."""
    return any(
        held.is_intact and (move.state.is_remeasurable or (new.raw is None and new != Sighting(new.source)))
        for held, new, move in _reruns(step)
    )


def follows_an_intact_raw(step: Step) -> bool:
    return any(
        held.is_intact and new.raw is not None and not move.state.is_remeasurable
        for held, new, move in _reruns(step)
    )


def repeats_a_run(step: Step) -> bool:
    return any(new == held.seen[-1] for held, new, _ in _reruns(step))


def is_rightly_refused(step: Step) -> bool:
    """Or names a source twice. Other rules say which observations are bad."""
    return "duplicate_source" in step.faults or bool(step.faults and isinstance(step.answer, Refusal))


def reopens(history: History) -> bool:
    """If a reduced history still does, what failed is that the record survives."""
    return any(
        isinstance(each, Reopen) or (isinstance(each, Run) and each.then_reopen)
        for each in history.operations
    )


def lowers_a_class(step: Step) -> bool:
    return fails(steps.expect_highest_classes, step)


def is_mismeasured(step: Step) -> bool:
    """Whether the run took in an observation, and got wrong what `audit_source` alone would show."""
    before, after = by_source(step.before), by_source(step.after)
    for new in step.sightings:
        found, held = after.get(new.source), step.states.get(new.source)
        is_taken = step.outcomes.get(new.source) in CHANGES and held and held.sighting is new
        if found and is_taken and found != before.get(new.source):
            evidence = measurements.evidence_of_loss(new)
            stands_alone = evidence or new.source not in step.held
            if fails(measurements.expect_measurements, found, new) or (
                stands_alone and fails(measurements.expect_confidence, found, new, evidence)
            ):
                return True
    return False


def misjudges_a_raw(step: Step) -> bool:
    """Whether the report is wrong about what is intact, so that a certificate can only follow it."""
    intact = {name for name, found in by_source(step.after).items() if found["confidence"] == "lossless"}
    return intact != {name for name, held in step.states.items() if held.is_intact}
