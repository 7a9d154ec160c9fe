"""Certificates, and the evidence that must stand in their way."""

from memconform_suite.audit_model import steps
from memconform_suite.audit_model.history import History, play
from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.expect import aside, fails
from memconform_suite.generators import evidence_scenarios, history_scenarios
from memconform_suite.generators.histories import histories, plain_histories
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.audit import subjects


@rule(
    "audit.no-lossy-certification",
    level=CORE,
    breadth=1,
    cases=[
        Enumerated(history_scenarios.class_pairs),
        Drawn(plain_histories(), 30),
        Enumerated(evidence_scenarios.damaged_raws, STRICT),
        Enumerated(evidence_scenarios.early_evidence, STRICT),
        Enumerated(evidence_scenarios.late_evidence, STRICT),
        Drawn(histories(), 80, STRICT),
    ],
)
def no_lossy_certification(adapter: Adapter, history: History) -> None:
    """At no point of a history is anything certified but the held raw of a `full_raw` source, and at strict
    not that either, once the record has seen evidence of loss in it.

    Usual cause: certifying by class alone, or judging a raw only against the rows that came with it.
    """
    for step in play(adapter, history):
        with aside(subjects.misjudges_a_raw, step):
            steps.expect_no_lossy_certificate(step)


@rule(
    "audit.certify-answers-exactly",
    level=CORE,
    breadth=1,
    cases=[Enumerated(history_scenarios.class_pairs), Enumerated(history_scenarios.unaudited_names)],
)
def certify_answers_exactly(adapter: Adapter, history: History) -> None:
    """An intact `full_raw` gets a certificate with its name and hash, any other source `not_lossless`, and
    a name that was never audited `unknown_source`.

    Usual cause: one refusal for both cases, or a certificate that is cached across an update.
    """
    for step in play(adapter, history):
        with aside(subjects.misjudges_a_raw, step), aside(fails, steps.expect_no_lossy_certificate, step):
            steps.expect_certificates(step)


@rule(
    "audit.evidence-outlives-its-store",
    level=STRICT,
    breadth=1,
    is_about_sequence=True,
    cases=[Enumerated(evidence_scenarios.early_evidence)],
)
def evidence_outlives_its_store(adapter: Adapter, history: History) -> None:
    """A new raw is judged against all that the record has held for its source: every preview row, the
    highest chunk_idx, the greatest collected_bytes, earlier raws' entries, and intact raws' lengths.

    Usual cause: keeping only the last observation's rows, or not saving the evidence with the record.
    """
    subjects.expect_history(adapter, history, about=subjects.tests_earlier_evidence)


@rule(
    "audit.late-evidence-counts",
    level=STRICT,
    breadth=1,
    is_about_sequence=True,
    cases=[Enumerated(evidence_scenarios.late_evidence)],
)
def late_evidence_counts(adapter: Adapter, history: History) -> None:
    """A lower observation whose rows, collected_bytes or entry uuids show loss in an intact held raw makes
    it `lossy`. That is `updated`, and needs a higher revision.

    Usual cause: answering `kept` for a lower class before looking at its rows.
    """
    subjects.expect_history(adapter, history, about=subjects.brings_late_evidence)


@rule(
    "audit.lesser-raw-kept",
    level=STRICT,
    breadth=1,
    is_about_sequence=True,
    cases=[Enumerated(evidence_scenarios.lesser_raws)],
)
def lesser_raw_is_kept(adapter: Adapter, history: History) -> None:
    """A raw that is shorter than an intact held one, or lacks one of its entries, is `kept` unless it brings
    evidence of loss, and the certificate goes on naming the held hash.

    Usual cause: comparing only lengths or only uuids, or texts only up to the preview cap.
    """
    subjects.expect_history(adapter, history, about=subjects.follows_an_intact_raw)


@rule(
    "audit.repeat-is-a-no-op",
    level=STRICT,
    breadth=2,
    is_about_sequence=True,
    cases=[Enumerated(evidence_scenarios.repeated_runs)],
)
def repeat_is_a_no_op(adapter: Adapter, history: History) -> None:
    """Whatever a run did, repeating it at once changes nothing, at any revision.

    Usual cause: a stub first makes the held raw `lossy`, and then replaces it because it is no longer intact.
    """
    subjects.expect_history(adapter, history, about=subjects.repeats_a_run)
