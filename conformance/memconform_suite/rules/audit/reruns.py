"""Reruns: outcomes, revisions, the report, and the record as a projection of its runs."""

from memconform_suite.audit_model import measurements, steps
from memconform_suite.audit_model.history import History, Run, Step, play, report_of
from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.expect import aside, because, expect, fails
from memconform_suite.generators import evidence_scenarios, history_scenarios, rerun_table
from memconform_suite.generators.histories import histories, plain_histories
from memconform_suite.generators.transcript_boundaries import dialogue, untidy_sightings
from memconform_suite.generators.transcripts import collected, plain_sightings, without_preview, without_raw
from memconform_suite.legacy.service import Limits
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.audit import subjects
from memconform_suite.rules.audit.sources import dated


@rule(
    "audit.outcomes-named",
    level=CORE,
    breadth=1,
    cases=[
        Enumerated(lambda: [*history_scenarios.class_pairs(), *rerun_table.one_kind_changed()]),
        Drawn(plain_histories(), 30),
        Enumerated(rerun_table.three_runs),
    ],
)
def outcomes_are_named(adapter: Adapter, history: History) -> None:
    """A run says of each source it names whether it was added, replayed, upgraded, updated or kept, and
    which class it just saw. The record then holds what the outcome says, and other sources are untouched.

    Usual cause: comparing only the raw's hash, or reporting the held class as the observed one.
    """
    for step in play(adapter, history):
        with aside(subjects.reopens, history), aside(subjects.lowers_a_class, step):
            steps.expect_outcomes(step)
            steps.expect_unchanged_where_untouched(step)
        with aside():
            steps.expect_consistent_report(step)
        with aside(subjects.reopens, history), aside(subjects.is_mismeasured, step):
            steps.expect_changed_sources(step)


@rule(
    "audit.monotonic-reruns",
    level=CORE,
    breadth=1,
    is_about_sequence=True,
    cases=[
        Enumerated(history_scenarios.class_pairs),
        Drawn(plain_histories(), 30),
        Enumerated(rerun_table.three_runs),
        Enumerated(rerun_table.four_runs),
        Enumerated(evidence_scenarios.lesser_raws, STRICT),
        Drawn(histories(), 30, STRICT),
    ],
)
def reruns_are_monotonic(adapter: Adapter, history: History) -> None:
    """No run lowers a source's class or drops a source, and an observation that adds nothing leaves the
    held classification as it was.

    Usual cause: letting the last observation win, comparing with the last one seen and not the one held, or
    ordering the classes by their names.
    """
    for step in play(adapter, history):
        with aside():
            steps.expect_no_needless_refusal(step)
        with aside(subjects.reopens, history), aside(subjects.is_mismeasured, step):
            steps.expect_monotonic(step)


def _overlooks_a_change(step: Step) -> bool:
    return fails(steps.expect_outcomes, step)


@rule(
    "audit.stale-revision-refused",
    level=CORE,
    breadth=1,
    cases=[
        Enumerated(history_scenarios.revisions),
        Drawn(plain_histories(), 30),
        Drawn(histories(), 40, STRICT),
    ],
)
def stale_revision_is_refused(adapter: Adapter, history: History) -> None:
    """A run that would add, upgrade or update at a revision no higher than the record's is refused with
    `stale_revision`, and nothing is written.

    Usual cause: `<` where `<=` is needed, or applying observations before the revision is checked.
    """
    for step in play(adapter, history):
        with aside(subjects.reopens, history), aside(_overlooks_a_change, step):
            steps.expect_stale_refused(step)


def _is_not_about_the_revision(step: Step) -> bool:
    is_wrong = fails(steps.expect_revision, step) or fails(steps.expect_no_needless_refusal, step)
    return not is_wrong or fails(steps.expect_stale_refused, step)


@rule(
    "audit.revision-follows-changes",
    level=CORE,
    breadth=1,
    cases=[Enumerated(history_scenarios.revisions), Enumerated(history_scenarios.empty_runs)],
)
def revision_follows_changes(adapter: Adapter, history: History) -> None:
    """The record starts at revision 0. A run that changes it sets the revision; any other run is a no-op
    at any revision, and leaves it.

    Usual cause: counting the revision up instead of setting it, or checking it before the outcomes are known.
    """
    expect(report_of(adapter)["revision"], equals=0, about="the revision of a new record")
    for step in play(adapter, history):
        is_empty = isinstance(step.operation, Run) and not step.sightings
        cause = "refusing or counting a run without observations. It is a no-op." if is_empty else ""
        with because(cause), aside(subjects.reopens, history), aside(_is_not_about_the_revision, step):
            steps.expect_step(step)


def _is_not_about_the_caps(step: Step) -> bool:
    return not subjects.is_mismeasured(step)


@rule(
    "audit.report-lists-every-source",
    level=CORE,
    breadth=1,
    cases=[Enumerated(history_scenarios.many_sources), Enumerated(history_scenarios.default_caps)],
)
def report_lists_every_source(adapter: Adapter, history: History) -> None:
    """The report holds each source once, under its exact name, sorted, and measured at the default caps.
    It lists the four classes apart and counts them.

    Usual cause: names that are trimmed or folded into one key, or a report that leaves out an empty class.
    """
    for step in play(adapter, history):
        steps.expect_consistent_report(step)
        with aside(_is_not_about_the_caps, step):
            steps.expect_step(step)


@rule(
    "audit.record-is-a-projection",
    level=CORE,
    breadth=1,
    cases=[
        Enumerated(history_scenarios.class_pairs),
        Enumerated(history_scenarios.untidy_arguments),
        Drawn(plain_histories(), 30),
        Enumerated(evidence_scenarios.damaged_raws, STRICT),
        Drawn(histories(), 30, STRICT),
    ],
)
def record_is_a_projection(adapter: Adapter, history: History) -> None:
    """The record survives reopening, and the same runs on an empty record give the same report. A run
    does not change its arguments.

    Usual cause: state kept outside the workdir, a clock in the record, or popping keys from an observation.
    """
    runs = []
    for step in play(adapter, history):
        with aside(lambda: not subjects.reopens(history)):
            steps.expect_consistent_report(step)
        steps.expect_arguments_kept(step.call)
        if isinstance(step.operation, Run):
            runs.append((step.operation.observations(), step.revision))
    report = report_of(adapter)
    adapter.reopen()
    expect(report_of(adapter), equals=report, about="the report after reopening")
    adapter.start_over()
    expect(report_of(adapter)["sources"], equals=[], about="the sources of a record in an empty folder")
    for observations, revision in runs:
        adapter.attempt("run", observations, revision)
    expect(report_of(adapter), equals=report, about="the report after the same runs on an empty record")


def _leaving_traces() -> list[Sighting]:
    other_caps = Limits(preview_chars=6, preview_entries=3, vector_chars=12)
    return [*untidy_sightings(), collected(dialogue(4, 6), other_caps)]


@rule(
    "audit.measuring-leaves-no-trace",
    level=CORE,
    breadth=2,
    cases=dated(Enumerated(_leaving_traces), Drawn(plain_sightings(), 40)),
)
def measuring_leaves_no_trace(adapter: Adapter, sighting: Sighting) -> None:
    """`audit_source` is a function of its arguments: it changes neither them nor the record, and neither
    the record nor the caps of an earlier call change its answer.

    Usual cause: a cache keyed by source or raw hash, sorting rows in place, or limits kept on the instance.
    """
    other = sighting.but(limits=Sighting().limits)
    first = adapter.call("audit_source", *sighting.arguments())
    steps.expect_arguments_kept(adapter.calls[-1])
    expect(report_of(adapter)["sources"], equals=[], about="the record after audit_source()")
    if sighting.limits != other.limits:  # rows that were cut at other caps would be evidence of loss
        other = without_raw(other)
    with aside(fails, measurements.expect_measurements, first, sighting):  # wrong before any trace was left
        for step in play(adapter, History((Run((other,)),))):
            with aside():
                steps.expect_consistent_report(step)
            steps.expect_changed_sources(step)
        for later in (other, without_preview(other), Sighting()):
            measurements.expect_measurements(adapter.call("audit_source", *later.arguments()), later)
    expect(adapter.call("audit_source", *sighting.arguments()), equals=first, about="the same call again")


@rule(
    "audit.state-machine",
    level=CORE,
    breadth=4,
    cases=[
        Drawn(plain_histories(), 100),
        Drawn(histories(), 300, STRICT),
        Enumerated(evidence_scenarios.every_triple, STRICT),
    ],
)
def state_machine(adapter: Adapter, history: History) -> None:
    """Over any sequence of runs, reopenings, certificates and reports, every step is one that the contract
    allows.

    Usual cause: two features that are each right alone. If another audit rule fails too, start there.
    """
    steps.expect_every_sentence(adapter, history)
