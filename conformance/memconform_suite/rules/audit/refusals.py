"""Bad observations, and what a refusal and the record may disclose."""

import base64
from collections.abc import Iterator
from itertools import product
from typing import Any

from memconform_suite.audit_model import steps
from memconform_suite.audit_model.history import History, Run, play, report_of
from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.calling import Adapter, Refusal
from memconform_suite.cases import Case
from memconform_suite.contract import CORE, STRICT
from memconform_suite.expect import aside, expect, expect_that
from memconform_suite.generators import damage, history_scenarios
from memconform_suite.generators.histories import seen
from memconform_suite.generators.lines import UNPARSED, assistant, summary, user
from memconform_suite.generators.transcripts import collected, without_preview, without_raw
from memconform_suite.legacy.transcript import Line
from memconform_suite.rule import Enumerated, rule
from memconform_suite.rules.audit import subjects

# Stands in every transcript text of the disclosure rules. It is short, so that a short excerpt shows too.
_SECRET = "zq7Secret"
_NAME = "4f2a9c1e-77b0-4d3e-a5c8-0e6b1d92f3a7"


class Bad(Case):
    """An observation with one fault. Its `raw`, being bytes, stands apart."""

    observation: Any
    raw: bytes | None = None
    refusal: str = "bad_source"

    def given(self) -> Any:
        return self.observation if self.raw is None else {"raw": self.raw} | self.observation

    def can_reach(self, adapter: Adapter) -> bool:
        """On the wire a raw is a string, so a string there is no fault."""
        raw = self.observation.get("raw") if isinstance(self.observation, dict) else None
        return adapter.carries_nan or not isinstance(raw, str)


class Disclosure(Case):
    history: History = History(())
    bad: Bad | None = None


def _secret_session() -> Sighting:
    return collected([user(0, _SECRET), assistant(1, _SECRET * 2)]).but(source=_NAME)


def _bad_rows(good: dict[str, Any], wrong_values: dict[str, list[Any]]) -> Iterator[Any]:
    yield from (_SECRET, "", 0, 5, False, {}, good, [None], [_SECRET], [[good]], [{}])
    for field, values in wrong_values.items():
        bad_rows = [{key: good[key] for key in good if key != field}, *(good | {field: v} for v in values)]
        yield from ([row] for row in bad_rows)
        yield [good, bad_rows[0], good]
    yield [*[good] * 501, bad_rows[0]]


def _malformed() -> Iterator[Bad]:
    session = _secret_session()
    nameless: list[Any] = [None, _SECRET, 5, [], [{"source": _NAME}], {}]
    yield from map(Bad, nameless)
    for name in ("", None, 5, True, [_NAME]):
        yield Bad({"source": name, "preview": list(session.preview)})
    yield Bad({}, session.data)
    for raw in (5, 0, True, False, {}, [_SECRET], [10], {"text": _SECRET}, _SECRET, ""):
        yield Bad({"source": _NAME, "raw": raw})
    not_text: list[Any] = [None, 5, [_SECRET]]
    previews = _bad_rows(session.preview[0], {"uuid": not_text, "content": not_text})
    vectors = _bad_rows(session.vectors[0], {"chunk_idx": [None, "0", 0.5, True], "text_preview": not_text})
    rows = [*({"preview": bad} for bad in previews), *({"vectors": bad} for bad in vectors)]
    for store, data in product(rows, (None, session.data)):
        yield Bad({"source": _NAME} | store, data)
    yield Bad({"source": _NAME, "preview": list(session.preview), "vectors": [{}]})


def _mismatched() -> Iterator[Bad]:
    session = _secret_session()
    right = session.raw_sha256 or ""
    other_digit = "0" if right[-1] != "0" else "1"
    for wrong in ("0" * 64, right[:-1] + other_digit, right[:16], right + "0", collected([]).raw_sha256):
        yield Bad({"source": _NAME, "raw_sha256": wrong}, session.data, "raw_hash_mismatch")
    for data in (b"", session.data + b"\n", session.data[:-1]):
        yield Bad({"source": _NAME, "raw_sha256": right}, data, "raw_hash_mismatch")


def _expect_refused_everywhere(adapter: Adapter, bad: Bad) -> None:
    if not bad.can_reach(adapter):
        return
    adapter.expect_refusal(bad.refusal, "audit_source", bad.given(), Sighting().arguments()[1])
    # The source is held already, so that a shortcut for known sources or hashes shows.
    with aside():
        adapter.call("run", [_secret_session().observation()], 1)
        before = report_of(adapter)
    good = [seen(1, plain=True).but(source=name).observation() for name in ("a", "z")]
    adapter.expect_refusal(bad.refusal, "run", [good[0], bad.given(), good[1]], 2)
    with aside():
        expect(report_of(adapter), equals=before, about="the report after a refused run")


@rule("audit.malformed-refused", level=CORE, cases=[Enumerated(_malformed)])
def malformed_is_refused(adapter: Adapter, bad: Bad) -> None:
    """A malformed observation gets `bad_source`, from `audit_source` and from `run`.

    Usual cause: checking only the first row, only rows that are used, or only values that are true.
    """
    _expect_refused_everywhere(adapter, bad)


@rule("audit.hash-mismatch-refused", level=CORE, cases=[Enumerated(_mismatched)])
def hash_mismatch_is_refused(adapter: Adapter, bad: Bad) -> None:
    """A `raw_sha256` that is not that of the raw given gets `raw_hash_mismatch`, from `audit_source` and
    from `run`.

    Usual cause: trusting the stated hash to skip a known source, or not checking it for an empty raw.
    """
    _expect_refused_everywhere(adapter, bad)


@rule(
    "audit.refused-run-writes-nothing",
    level=CORE,
    breadth=1,
    cases=[Enumerated(history_scenarios.flawed_runs)],
)
def refused_run_writes_nothing(adapter: Adapter, history: History) -> None:
    """A run that names one source twice gets `duplicate_source`, and no refused run leaves anything behind,
    in memory or on disk.

    Usual cause: applying observations one by one as they are checked.
    """
    subjects.expect_history(adapter, history, about=subjects.is_rightly_refused)


def _expect_discreet(refusal: object, name: object) -> None:
    if isinstance(refusal, Refusal):
        about = f"the detail of {refusal.error_class}"
        expect_that(
            _SECRET not in refusal.detail, about=about, expected="no transcript text", actual=refusal.detail
        )
        if name == _NAME and refusal.error_class != "stale_revision":
            expect_that(
                _NAME in refusal.detail, about=about, expected=f"to name {_NAME}", actual=refusal.detail
            )


def _secret_histories() -> Iterator[History]:
    whole = collected([*(_secret_session().raw or ()), summary(2, _SECRET)]).but(source=_NAME)
    torn = damage.spliced(whole, 3, None, [UNPARSED["torn"](3, _SECRET), Line(f"{_SECRET}\n", unparsed=True)])
    rewritten = damage.rewritten(whole, 0, lambda text: f"{text}!")
    cut = damage.spliced(whole, 0, None)
    lower = [without_raw(whole), without_raw(without_preview(whole))]
    for sighting in (*lower, whole, torn, rewritten, cut):
        stale, twice = Run((sighting,), 0), Run((sighting, sighting))
        yield History((stale, twice, Run((sighting,)), Run((without_preview(cut),))))
    yield history_scenarios.runs(without_preview(rewritten), *lower, whole)


def _disclosing() -> Iterator[Disclosure]:
    yield from (Disclosure(history=history) for history in _secret_histories())
    yield from (Disclosure(bad=bad) for bad in (*_mismatched(), *_malformed()))


@rule("audit.refusal-is-discreet", level=STRICT, breadth=1, cases=[Enumerated(_disclosing)])
def refusal_is_discreet(adapter: Adapter, case: Disclosure) -> None:
    """A refusal's detail names the source where there is one, and never quotes transcript text.

    Usual cause: putting the offending row or line, or a validator's own message, into the detail.
    """
    if case.bad and case.bad.can_reach(adapter):
        given = case.bad.given()
        name = given.get("source") if isinstance(given, dict) else None
        calls = {
            "audit_source": (given, Sighting().arguments()[1]),
            "run": ([Sighting("a").observation(), given], 1),
        }
        for method, arguments in calls.items():
            with aside():
                refusal = adapter.expect_refusal(case.bad.refusal, method, *arguments)
            _expect_discreet(refusal, name)
    for step in play(adapter, case.history):
        for answer in (step.answer, *step.certificates.values()):
            _expect_discreet(answer, _NAME)


def _spellings_of_the_secret() -> list[bytes]:
    plain = _SECRET.encode()
    # Base64 depends on where in the text the secret starts.
    shifted = [base64.b64encode(plain[skip : skip + 6]) for skip in range(3)]
    return [plain, plain.hex().encode(), _SECRET.encode("utf-16-le"), *shifted]


@rule("audit.record-keeps-no-text", level=STRICT, breadth=2, cases=[Enumerated(_secret_histories)])
def record_keeps_no_text(adapter: Adapter, history: History) -> None:
    """The record keeps digests, never text: no transcript text stands in the workdir or in a report.

    Usual cause: storing observations or preview rows as the evidence, or quoting a line in `defects`.
    """
    for step in play(adapter, history):
        with aside():
            steps.expect_consistent_report(step)
        holds = _SECRET not in repr(step.after)
        expect_that(holds, about="the report", expected="no transcript text", actual=step.after)
    adapter.reopen()
    for path in filter(lambda path: path.is_file(), sorted(adapter.workdir.rglob("*"))):
        content = path.read_bytes()
        expect_that(
            not any(spelling in content for spelling in _spellings_of_the_secret()),
            about=f"the file {path.relative_to(adapter.workdir)} in the workdir",
            expected="no transcript text",
            actual=_SECRET,
        )
