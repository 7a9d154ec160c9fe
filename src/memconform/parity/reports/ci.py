"""Parity for CI servers: a JUnit case and a GitHub annotation for each cause and question."""

from memconform.parity.causes.summary import CauseGroup
from memconform.parity.reports.answers import question_list
from memconform.parity.reports.text import cause_lines, paragraphs
from memconform.parity.result import Parity
from memconform_suite.reports.github import annotation, in_turns, markdown_block, within_limit
from memconform_suite.reports.junit import JunitCase

_MOST_CAUSES = 200
_LONGEST_SUMMARY = 100_000  # GitHub drops one of more than 1 MiB


def cause_cases(parity: Parity) -> list[JunitCase]:
    return [
        JunitCase(_name(group), "failure", f"{group.title}: {group.extent}", _explained(group), group.cause)
        for group in parity.standing.groups[:_MOST_CAUSES]
    ]


def parity_suites(parity: Parity, command: str = "") -> dict[str, list[JunitCase]]:
    """Causes fail, and questions are errors. What was not compared is skipped."""
    cases = [
        *cause_cases(parity),
        *(
            JunitCase(f"verdict {number}", "failure", reason)
            for number, reason in enumerate(_reasons(parity), 1)
        ),
        *question_list(parity, command).junit_cases(),
        *([JunitCase("parity", details="\n".join(parity.coverage.compared))] if parity.passed else []),
        *(JunitCase(what, "skipped", f"not compared: {why}") for what, why in parity.coverage.not_compared),
    ]
    return {"memconform.parity": cases}


def cause_annotations(parity: Parity) -> list[str]:
    return [
        annotation("error", f"parity: {group.title}", _explained(group)) for group in parity.standing.groups
    ]


def parity_annotations(parity: Parity, command: str = "") -> list[str]:
    failures = [*cause_annotations(parity), *(annotation("error", "parity", why) for why in _reasons(parity))]
    questions = question_list(parity, command)
    return [*within_limit(in_turns([failures, questions.errors("parity")])), *questions.notices("parity")]


def parity_summary(parity: Parity, command: str = "") -> str:
    text = "\n\n".join("\n".join(lines) for lines in [[parity.summary], *paragraphs(parity)])
    details, questions = (
        f"{markdown_block(text[:_LONGEST_SUMMARY])}\n",
        question_list(parity, command).markdown(),
    )
    body = questions + details if parity.verdict == "undecided" else details + questions
    return f"### memconform parity: {parity.verdict.upper()}\n\n{body}"


def _reasons(parity: Parity) -> list[str]:
    return [*parity.objections, *filter(None, [parity.failure])]


def _name(group: CauseGroup) -> str:
    """Give a name that stays the same from run to run, so that a CI server can follow it."""
    return group.cause if group.field_name is None else f"{group.cause}: {group.field_name}"


def _explained(group: CauseGroup) -> str:
    return "\n".join(line[2:] for line in cause_lines(group))
