"""The gate for CI servers: JUnit, and GitHub's annotations and step summary."""

from memconform.gate.verdict import Demand, Verdict
from memconform_suite.reports.github import annotation, markdown_block, markdown_code
from memconform_suite.reports.junit import JunitCase, check_suites, junit_xml

_MOST_LINES, _LONGEST_LINE = 30, 300  # GitHub drops a summary of more than 1 MiB


def gate_junit(verdict: Verdict) -> str:
    """A suite for each family of rules, and one for each part with a case for each demand."""
    check = verdict.findings.conformance
    suites = check_suites(check) if check else {}
    for part in verdict.parts:
        # The rules have cases of their own.
        if cases := [_case(demand) for demand in part.demands if demand.name != "rules"]:
            suites[f"memconform.gate.{part.name}"] = cases
    return junit_xml(suites)


def gate_annotations(verdict: Verdict) -> list[str]:
    return [
        annotation("error", f"{part.name}: {demand.name}", _excerpt(demand))
        for part in verdict.parts
        for demand in part.broken
    ]


def gate_summary(verdict: Verdict) -> str:
    lines = [f"### memconform: {verdict.headline}", "", "| part | status | found |", "|---|---|---|"]
    lines += [f"| {part.name} | {part.status} | {markdown_code(part.summary)} |" for part in verdict.parts]
    for part in verdict.parts:
        for demand in part.broken:
            lines += ["", f"**{part.name}: {demand.name}**", "", markdown_block(_excerpt(demand))]
    return "\n".join(lines) + "\n"


def _case(demand: Demand) -> JunitCase:
    if demand.held:
        return JunitCase(demand.name)
    return JunitCase(demand.name, "failure", demand.message, "\n".join(demand.details), demand.name)


def _excerpt(demand: Demand) -> str:
    return "\n".join(line[:_LONGEST_LINE] for line in (demand.message, *demand.details[:_MOST_LINES]))
