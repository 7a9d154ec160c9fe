"""The gate for CI servers: JUnit, and GitHub's annotations and step summary."""

from memconform.gate.part import Demand, Outcome
from memconform.gate.verdict import REFERENCE_NOTE, Verdict
from memconform_suite.reports.github import annotation, in_turns, markdown_block, markdown_code, within_limit
from memconform_suite.reports.junit import JunitCase, junit_xml

_MOST_LINES, _LONGEST_LINE = 30, 300  # GitHub drops a summary of more than 1 MiB


def gate_junit(verdict: Verdict) -> str:
    """For each part: its own suites, and one suite with a case for each demand. Then the questions."""
    suites: dict[str, list[JunitCase]] = {}
    for outcome in verdict.outcomes:
        if outcome.result:
            suites |= outcome.result.junit_suites()
        cases = [_case(demand) for demand in outcome.demands if not demand.is_itemized]
        if outcome.checked_reference:
            cases.append(JunitCase("your adapter", "skipped", f"{outcome.name} {REFERENCE_NOTE}"))
        if cases:
            suites[f"memconform.gate.{outcome.name}"] = cases
    if questions := verdict.questions.junit_cases():
        suites["memconform.gate.questions"] = questions
    return junit_xml(suites)


def gate_annotations(verdict: Verdict) -> list[str]:
    """The parts take turns, so that one with many failures cannot hide the others."""
    questions = verdict.questions
    lines = within_limit(in_turns([*map(_errors, verdict.outcomes), questions.errors("gate")]))
    lines += questions.notices("gate")
    if verdict.reference_note:
        lines.append(annotation("warning", "No adapter was checked", verdict.reference_note))
    return lines


def gate_summary(verdict: Verdict) -> str:
    lines = [f"### memconform: {verdict.headline}", ""]
    if verdict.reference_note:
        lines += [f"**{verdict.reference_note}**", ""]
    lines += ["| part | status | found |", "|---|---|---|"]
    for outcome in verdict.outcomes:
        lines.append(f"| {outcome.name} | {outcome.status} | {markdown_code(outcome.summary)} |")
    for outcome in verdict.outcomes:
        for demand in outcome.broken:
            lines += ["", f"**{outcome.name}: {demand.name}**", "", markdown_block(_excerpt(demand))]
    return "\n".join([*lines, "", verdict.questions.markdown()]).rstrip() + "\n"


def _errors(outcome: Outcome) -> list[str]:
    of_demands = [
        annotation("error", f"{outcome.name}: {demand.name}", _excerpt(demand))
        for demand in outcome.broken
        if not demand.is_itemized
    ]
    return in_turns([outcome.result.annotations() if outcome.result else [], of_demands])


def _case(demand: Demand) -> JunitCase:
    if demand.held:
        return JunitCase(demand.name)
    return JunitCase(demand.name, "failure", demand.message, "\n".join(demand.details), demand.name)


def _excerpt(demand: Demand) -> str:
    return "\n".join(line[:_LONGEST_LINE] for line in (demand.message, *demand.details[:_MOST_LINES]))
