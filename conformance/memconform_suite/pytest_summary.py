"""Ordering pytest's failures as the terminal report does: the rule that names a defect best comes first."""

import json
from typing import Any

import msgspec

from memconform_suite.engine.findings import findings_of
from memconform_suite.engine.results import RuleResult
from memconform_suite.reports.text import explanation


def lead_with_findings(reports: list[Any], *, verbose: bool) -> list[Any]:
    """Unless `verbose`, a rule that probably fails for the same reason as another gets one line."""
    declarations: dict[str, list[Any]] = {}
    for report in reports:
        declarations.setdefault(report.nodeid.rpartition("[")[0], []).append(report)
    return [report for group in declarations.values() for report in _ordered(group, verbose)]


def _ordered(reports: list[Any], verbose: bool) -> list[Any]:
    results = [msgspec.convert(json.loads(report.memconform_result), RuleResult) for report in reports]
    by_id = {result.id: (result, report) for result, report in zip(results, reports, strict=True)}
    if len(by_id) < len(reports):  # another plugin has repeated the tests
        return reports
    leaders, followers = [], []
    for finding in findings_of(results):
        result, report = by_id[finding.rule]
        if finding.also:
            also = [by_id[id][0] for id in finding.also]
            _show(report, f"{result.headline}\n{explanation(result, also)}")
        leaders.append(report)
        for other, other_report in map(by_id.__getitem__, finding.also):
            if not verbose:
                _show(
                    other_report,
                    f"{other.headline}\nProbably for the same reason as {result.id}. Add -v for more.",
                )
            followers.append(other_report)
    return leaders + followers


def _show(report: Any, text: str) -> None:
    """Only the traceback's text changes. Pytest takes its short summary from another part."""
    report.longrepr.reprtraceback.reprentries[-1].lines = text.split("\n")
