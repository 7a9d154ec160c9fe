"""Expectations of one step of a history, one for each sentence of the contract."""

from memconform_suite.audit_model import measurements
from memconform_suite.audit_model.history import History, Reopen, Step, by_source, play
from memconform_suite.audit_model.ledger import CHANGES, NO_CHANGES
from memconform_suite.audit_model.sighting import CLASSES
from memconform_suite.calling import Adapter, Call, Refusal
from memconform_suite.expect import Described, expect, expect_that
from memconform_suite.failures import WrongAnswer


def expect_every_sentence(adapter: Adapter, history: History) -> None:
    for step in play(adapter, history):
        expect_step(step)


def expect_step(step: Step) -> None:
    expect_faults_refused(step)
    expect_outcomes(step)
    expect_stale_refused(step)
    expect_no_needless_refusal(step)
    expect_revision(step)
    expect_monotonic(step)
    expect_unchanged_where_untouched(step)
    expect_consistent_report(step)
    expect_changed_sources(step)
    expect_no_lossy_certificate(step)
    expect_certificates(step)


def expect_faults_refused(step: Step) -> None:
    if step.faults:
        _expect_refused(step, step.faults | ({"stale_revision"} if step.is_stale else set()))


def expect_stale_refused(step: Step) -> None:
    must_change = any(all(move.changes for move in allowed) for allowed in step.moves.values())
    did_change = any(outcome in CHANGES for outcome in step.outcomes.values())
    if step.is_stale and not step.faults and (must_change or did_change):
        _expect_refused(step, {"stale_revision"})


def expect_no_needless_refusal(step: Step) -> None:
    if isinstance(step.answer, Refusal) and not step.faults:
        may_change = any(move.changes for allowed in step.moves.values() for move in allowed)
        if step.is_stale and may_change:
            _expect_refused(step, {"stale_revision"})
        else:
            about = f"the result of a run at revision {step.revision}"
            outcomes = ", ".join(f"{name!r} {moves[0].outcomes[0]}" for name, moves in step.moves.items())
            raise WrongAnswer(about, Described(f"an answer: {outcomes or '{}'}"), _described(step.answer))


def expect_outcomes(step: Step) -> None:
    if isinstance(step.answer, Refusal) or step.faults:
        return
    expect(sorted(step.answer), equals=sorted(step.moves), about="the sources in the result of run()")
    for sighting in step.sightings:
        source, result = sighting.source, step.answer[sighting.source]
        allowed = dict.fromkeys(outcome for move in step.moves[source] for outcome in move.outcomes)
        expect_that(
            result["outcome"] in allowed,
            about=f"the outcome for {source!r}",
            expected=" or ".join(f'"{outcome}"' for outcome in allowed),
            actual=result["outcome"],
        )
        expect(result["observed"], equals=sighting.fidelity_class, about=f"the class observed for {source!r}")


def expect_revision(step: Step) -> None:
    if any(outcome in CHANGES for outcome in step.outcomes.values()):
        expect(step.after["revision"], equals=step.revision, about="the revision after a change")
    else:
        expect(step.after["revision"], equals=step.before["revision"], about="the revision after no change")


def expect_highest_classes(step: Step) -> None:
    now = by_source(step.after)
    for source, held in step.states.items():
        found, highest = now[source]["class"] if source in now else None, held.sighting.fidelity_class
        expect(found, equals=highest, about=f"the class of {source!r}, which is the highest ever observed")


def expect_monotonic(step: Step) -> None:
    expect_highest_classes(step)
    now = by_source(step.after)
    for source, was in by_source(step.before).items():
        if source in step.moves and not any(move.changes for move in step.moves[source]):
            expect(now.get(source), equals=was, about=f"{source!r} after an observation that adds nothing")


def expect_unchanged_where_untouched(step: Step) -> None:
    if isinstance(step.operation, Reopen):
        expect(step.after, equals=step.before, about="the report after reopening")
    now, outcomes = by_source(step.after), step.outcomes
    for source, was in by_source(step.before).items():
        if source not in outcomes or outcomes[source] in NO_CHANGES:
            expect(now.get(source), equals=was, about=f"{source!r}, which this step did not change")


def expect_consistent_report(step: Step) -> None:
    report = dict(step.after)
    sources = step.after["sources"]
    expect([found["source"] for found in sources], equals=sorted(step.states), about="the report's sources")
    lists = {name: [found["source"] for found in sources if found["class"] == name] for name in CLASSES}
    expect({name: report[name] for name in CLASSES}, equals=lists, about="the report's class lists")
    counts = {name: len(members) for name, members in lists.items()}
    expect(report["source_fidelity_classes"], equals=counts, about="the report's counts")


def expect_changed_sources(step: Step) -> None:
    now = by_source(step.after)
    for source in (source for source, outcome in step.outcomes.items() if outcome in CHANGES):
        about = f"{source!r}, for which run() reported a change"
        expect_that(source in step.moves, about=about, expected="a source of that run", actual=[*step.moves])
        expect_that(source in now, about=about, expected="to be in the report", actual=[*now])
        held, found = step.states[source], now[source]
        measurements.expect_class(found, held.sighting)
        measurements.expect_confidence(found, held.sighting, held.evidence)
        if held.is_remeasurable:
            measurements.expect_raw_hash(found, held.sighting)
            measurements.expect_raw_counts(found, held.sighting)
        else:
            measurements.expect_measurements(found, held.sighting)


def expect_no_lossy_certificate(step: Step) -> None:
    for source, certificate in step.certificates.items():
        if isinstance(certificate, Refusal):
            continue
        held, about = step.states.get(source), f"the result of certify({source!r})"
        if held is None or not held.is_intact:
            reason = held and (held.evidence or f"the source is {held.sighting.fidelity_class}")
            raise WrongAnswer(about, Described(f"a refusal, as {reason or 'it is unaudited'}"), certificate)
        expect(certificate["raw_sha256"], equals=held.sighting.raw_sha256, about=f"the hash in {about}")


def expect_certificates(step: Step) -> None:
    for source, certificate in step.certificates.items():
        held = step.states.get(source)
        expected: object = Described(f"the refusal {'not_lossless' if held else 'unknown_source'}")
        if held and held.is_intact:
            expected = {"source": source, "label": "lossless", "raw_sha256": held.sighting.raw_sha256}
        expect(_described(certificate), equals=expected, about=f"the result of certify({source!r})")


def changed_arguments(call: Call) -> bool:
    return bool(call.reply and call.reply.changed_arguments)


def expect_arguments_kept(call: Call | None) -> None:
    if call and call.reply and call.reply.changed_arguments:
        about = f"the arguments after {call.method}(), against those given"
        raise WrongAnswer(about, list(call.arguments), call.reply.arguments_after)


def _expect_refused(step: Step, error_classes: set[str]) -> None:
    expect_that(
        isinstance(step.answer, Refusal) and step.answer.error_class in error_classes,
        about=f"the result of a run at revision {step.revision} on a record at {step.before['revision']}",
        expected=f"the refusal {' or '.join(sorted(error_classes))}",
        actual=_described(step.answer),
    )
    expect(step.after, equals=step.before, about="the report after a refused run")


def _described(answer: object) -> object:
    return Described(f"the refusal {answer.error_class}") if isinstance(answer, Refusal) else answer
