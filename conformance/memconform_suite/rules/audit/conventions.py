"""Ways to spell an observation that are our own choice.

One rule tries each, so an audit that is right but for one fails one rule. No other rule sends them, except
a raw of zero bytes to an audit that accepts it.
"""

from collections.abc import Iterable
from itertools import islice

from msgspec.structs import replace

from memconform_suite.answers import Classification
from memconform_suite.audit_model import steps
from memconform_suite.audit_model.history import Step, play
from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.expect import because, expect
from memconform_suite.failures import WrongAnswer
from memconform_suite.generators.history_scenarios import runs
from memconform_suite.legacy.service import DEFAULT_LIMITS
from memconform_suite.legacy.transcript import Line
from memconform_suite.rule import Convention
from memconform_suite.rules.audit.refusals import Bad

_CAUSES = {
    "null": "taking null for a value. `raw`, `raw_sha256`, `preview` and `vectors` may each be null, which "
    "means absent. The same observation without its null keys got an answer that passes.",
    "empty": "taking an empty list for rows, or for an error. It means absent. The same observation without "
    "its empty lists got an answer that passes.",
    "hashed": "refusing a `raw_sha256` that is right, or taking it for other material. The same observation "
    "without that key got an answer that passes.",
}
UNDATED_ROW = (
    "demanding a `timestamp` of each vector row. It may be absent or empty, and then agrees with any turn. "
    "The same observation without such rows got an answer that passes."
)


def _with_a_blank_line(part: Case) -> Case:
    if isinstance(part, Sighting) and part.raw is not None and not part.data:
        return part.but(raw=(Line("\n"),))
    return replace(part, raw=b"\n") if isinstance(part, Bad) and part.raw == b"" else part


EMPTY_RAW = Convention(
    Sighting(raw=()),
    _with_a_blank_line,
    "testing the raw for truth instead of presence, or refusing a raw of zero bytes. It is a raw.",
)


def expect_spelling_ignored(adapter: Adapter, sighting: Sighting, plain_answer: Classification) -> None:
    """The sighting is measured, and counts in a run, just as the plain spelling that was sent last."""
    plain = sighting.but(spelling="absent")
    if sighting.observation() == plain.observation():
        return
    keeps_arguments = not steps.changed_arguments(adapter.calls[-1])
    with because(_CAUSES[sighting.spelling]):
        found = adapter.call("audit_source", *sighting.arguments())
        expect(found, equals=plain_answer, about="the classification, against that of the plain spelling")
        if keeps_arguments:
            steps.expect_arguments_kept(adapter.calls[-1])
    if sighting.limits == DEFAULT_LIMITS:
        expect_same_in_runs(adapter, plain, sighting, _CAUSES[sighting.spelling])


def expect_same_in_runs(adapter: Adapter, plain: Sighting, spelled: Sighting, cause: str) -> None:
    """What `run` gets wrong with the plain sighting too is for other rules to report."""
    control = (plain, plain, plain.but(source="t"))
    played = play(adapter, runs(*control, spelled, spelled.but(source="u"), plain.but(source="u")))
    try:
        _expect_accepted(islice(played, len(control)))
    except WrongAnswer:
        return
    with because(cause):
        _expect_accepted(played)


def _expect_accepted(played: Iterable[Step]) -> None:
    for step in played:
        steps.expect_no_needless_refusal(step)
        steps.expect_outcomes(step)
        steps.expect_arguments_kept(step.call)
