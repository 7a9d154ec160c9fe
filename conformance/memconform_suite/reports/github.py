"""Annotations and a step summary for GitHub Actions."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Literal, TextIO

from memconform.base.text import counted, printable
from memconform_suite.engine.results import STATUSES, CheckResult
from memconform_suite.reports.text import explanation

_MOST_ERRORS = 10  # for one step; GitHub drops the rest without a word
_FAILURES_IN_FULL = 20  # GitHub drops a summary of more than 1 MiB
_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = _ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(level: Literal["error", "warning", "notice"], title: str, message: str) -> str:
    title = printable(title).translate(_PROPERTY_ESCAPES)
    return f"::{level} title={title}::{printable(message, keep_lines=True).translate(_ESCAPES)}"


def markdown_code(text: str) -> str:
    """Inline code, also for a table's cell. Only in code does GitHub make no link or mention of text."""
    spelled = re.sub(r"[`|<]", lambda found: f"\\x{ord(found[0]):02x}", printable(text))
    return f"`{spelled}`" if spelled.strip() else ""


def markdown_block(text: str) -> str:
    """A code block, with a fence that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{printable(text, keep_lines=True)}\n{fence}"


def in_turns(groups: Iterable[list[str]]) -> list[str]:
    """The first of each group, then the second of each, and so on."""
    return [line for turn in zip_longest(*groups) for line in turn if line is not None]


def within_limit(errors: list[str]) -> list[str]:
    """As many error annotations as GitHub shows. If some are left out, the last says so."""
    if len(errors) <= _MOST_ERRORS:
        return errors
    shown = errors[: _MOST_ERRORS - 1]
    where = (
        f"GitHub shows only {_MOST_ERRORS} errors for a step. See the summary of this run for more. "
        "A report from --json, --junit or --html has them all."
    )
    return [*shown, annotation("error", f"{len(errors) - len(shown)} more failures", where)]


def rule_errors(result: CheckResult) -> list[str]:
    """An annotation for each finding, the most useful first. The families take turns."""
    families: dict[str, list[str]] = {}
    for rule, also in result.by_finding():
        families.setdefault(rule.family, []).append(
            annotation("error", f"{rule.id}: {rule.headline.partition(':')[0]}", explanation(rule, also))
            if rule.failure
            else annotation("error", rule.id, rule.headline)
        )
    return in_turns(families.values())


def check_annotations(result: CheckResult) -> list[str]:
    errors = rule_errors(result)
    if not (skipped := result.with_status("skipped")):
        return within_limit(errors)
    title = f"Partial verdict: {counted(len(skipped), 'rule')} skipped"
    reasons = "\n".join(dict.fromkeys(rule.headline for rule in skipped))
    if result.no_skips:
        return within_limit(in_turns([errors, [annotation("error", title, reasons)]]))
    return [*within_limit(errors), annotation("warning", title, reasons)]


def check_summary(result: CheckResult) -> str:
    lines = [
        f"### memconform: {result.summary}",
        "",
        f"{markdown_code(result.adapter)}, {result.conditions}",
        "",
        f"| family | {' | '.join(STATUSES)} |",
        "|---|" + "---:|" * len(STATUSES),
    ]
    for family, rules in result.by_family().items():
        counts = Counter(rule.status for rule in rules)
        lines.append(f"| {family} | {' | '.join(str(counts[status]) for status in STATUSES)} |")
    lines.append("")
    for reason, count in Counter(rule.headline for rule in result.with_status("skipped")).items():
        lines.append(f"- {count} skipped: {markdown_code(reason)}")
    findings = result.by_finding()
    for rule, also in [*findings, *((known, []) for known in result.with_status("known"))]:
        lines.append(f"- {rule.status}: `{rule.id}`, {markdown_code(rule.reason or rule.headline)}")
        lines += [f"  - also `{other.id}`" for other in also]
    for rule, also in findings[:_FAILURES_IN_FULL]:
        block = markdown_block(explanation(rule, also))
        lines += ["", f"<details><summary>{rule.id}</summary>", "", block, "", "</details>"]
    return "\n".join(lines) + "\n"


def report_to_github(annotations: list[str], summary: str, stream: TextIO) -> None:
    """Does nothing outside GitHub Actions."""
    if os.environ.get("GITHUB_ACTIONS") == "true":
        stream.writelines(f"{line}\n" for line in annotations)
    if destination := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(destination).open("a", encoding="utf-8") as file:
            file.write(f"{summary}\n")
