"""Parity for CI servers: a JUnit case and a GitHub annotation for each cause."""

from memconform.parity.causes.summary import Group
from memconform.parity.reports.text import cause_lines, paragraphs
from memconform.parity.result import Parity
from memconform_suite.reports.github import annotation, markdown_block
from memconform_suite.reports.junit import JunitCase

_MOST_CAUSES = 200
_LONGEST_SUMMARY = 100_000  # GitHub drops one of more than 1 MiB


def cause_cases(parity: Parity) -> list[JunitCase]:
    return [
        JunitCase(_name(group), "failure", f"{group.title}: {group.extent}", _explained(group), group.cause)
        for group in parity.standing.groups[:_MOST_CAUSES]
    ]


def parity_suites(parity: Parity) -> dict[str, list[JunitCase]]:
    """The causes fail. What was compared passes only if nothing failed, and what was not is skipped."""
    reasons = (*parity.reasons_to_fail, *filter(None, [parity.failure]))
    cases = [
        *cause_cases(parity),
        *(JunitCase(f"verdict {number}", "failure", reason) for number, reason in enumerate(reasons, 1)),
        *([JunitCase("parity", details="\n".join(parity.coverage.compared))] if parity.passed else []),
        *(JunitCase(what, "skipped", f"not compared: {why}") for what, why in parity.coverage.not_compared),
    ]
    return {"memconform.parity": cases}


def cause_annotations(parity: Parity) -> list[str]:
    return [
        annotation("error", f"parity: {group.title}", _explained(group)) for group in parity.standing.groups
    ]


def parity_annotations(parity: Parity) -> list[str]:
    reasons = (*parity.reasons_to_fail, *filter(None, [parity.failure]))
    return [*cause_annotations(parity), *(annotation("error", "parity", reason) for reason in reasons)]


def parity_summary(parity: Parity) -> str:
    text = "\n\n".join("\n".join(lines) for lines in [[parity.summary], *paragraphs(parity)])
    verdict = "PASSED" if parity.passed else "FAILED"
    return f"### memconform parity: {verdict}\n\n{markdown_block(text[:_LONGEST_SUMMARY])}\n"


def _name(group: Group) -> str:
    """The same from run to run, so that a CI server can follow it."""
    return group.cause if group.field_name is None else f"{group.cause}: {group.field_name}"


def _explained(group: Group) -> str:
    return "\n".join(line[2:] for line in cause_lines(group))
