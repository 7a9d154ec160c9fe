"""JUnit XML, as CI servers read it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from memconform.base.text import printable
from memconform_suite.engine.results import CheckResult, RuleResult
from memconform_suite.reports.text import explanation

Outcome = Literal["passed", "failure", "error", "skipped", "not_applicable"]


@dataclass(frozen=True)
class JunitCase:
    name: str
    outcome: Outcome = "passed"
    message: str = ""
    details: str = ""
    type: str = ""
    seconds: float = 0


def junit_xml(suites: Mapping[str, Sequence[JunitCase]]) -> str:
    """One document from suites by name. Any text may be given: what XML forbids is spelled as an escape."""
    every_case = [case for cases in suites.values() for case in cases]
    root = ElementTree.Element("testsuites", _totals(every_case), name="memconform")
    del root.attrib["skipped"]  # junit-10.xsd, which Jenkins enforces, allows it only on a suite
    for name, cases in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(cases), name=printable(name))
        # JUnit has no such outcome, and these are neither passes nor skips.
        if unrun := [case for case in cases if case.outcome == "not_applicable"]:
            properties = ElementTree.SubElement(suite, "properties")
            for case in unrun:
                ElementTree.SubElement(properties, "property", name=case.name, value=case.message)
        for case in (case for case in cases if case not in unrun):
            names = {"classname": printable(name), "name": printable(case.name)}
            element = ElementTree.SubElement(suite, "testcase", names, time=f"{case.seconds:.3f}")
            if case.outcome != "passed":
                outcome = ElementTree.SubElement(element, case.outcome, message=printable(case.message))
                outcome.text = printable(case.details, keep_lines=True)
                if case.type:
                    outcome.set("type", printable(case.type))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "us-ascii").decode()}\n'


def check_suites(result: CheckResult) -> dict[str, list[JunitCase]]:
    """One suite for each family."""
    suites: dict[str, list[JunitCase]] = {}
    for rule in result.rules + result.not_applicable:
        suites.setdefault(f"memconform.{rule.family}", []).append(_case(rule, result.no_skips))
    return suites


def _case(rule: RuleResult, no_skips: bool) -> JunitCase:
    outcome: Outcome
    if rule.status == "passed":
        return JunitCase(rule.id, seconds=rule.seconds)
    if rule.status == "not_applicable":
        return JunitCase(rule.id, "not_applicable", rule.headline)
    if rule.status == "known":
        outcome, kind, message = "skipped", "known", f"known failure: {rule.reason}"
    elif rule.status == "skipped":
        outcome, kind, message = "failure" if no_skips else "skipped", "skipped", rule.headline
    else:
        kind, message = rule.failure.kind if rule.failure else "stale_known_failure", rule.headline
        outcome = "error" if kind in ("crash", "timeout", "exit") else "failure"
    return JunitCase(rule.id, outcome, message, explanation(rule), kind, rule.seconds)


def _totals(cases: Sequence[JunitCase]) -> dict[str, str]:
    counts = Counter(case.outcome for case in cases)
    return {
        "tests": str(len(cases) - counts["not_applicable"]),
        "failures": str(counts["failure"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["skipped"]),
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
