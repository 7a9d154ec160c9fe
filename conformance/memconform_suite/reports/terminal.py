"""The report for people at a terminal. Everything goes to Rich as `Text`, which is never read as markup."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TextIO

from rich.console import Console
from rich.text import Text

from memconform.base.text import counted, printable
from memconform_suite.engine.results import STATUSES, CheckResult, OnResult, RuleResult
from memconform_suite.reports.text import fields_of, labelled

_SKIPS_NAMED = 5  # more for one reason share a line
_STYLES = {"passed": "green", "failed": "red", "known": "yellow", "skipped": "yellow", "partial": "yellow"}
_FIELD_STYLES = {"Failure": "bold", "Expected": "green", "Actual": "red", "Repeat": "cyan"}
_FINDINGS_IN_FULL = 10


def print_check(result: CheckResult, stream: TextIO, *, verbose: bool = False) -> None:
    console = _console(stream)
    findings = result.by_finding()
    in_full = findings[:_FINDINGS_IN_FULL]
    if verbose:
        others = [rule for _, also in findings for rule in also] + result.with_status("known")
        in_full = findings + [(rule, []) for rule in others]
    for rule, also in in_full:
        print_rule(rule, stream, also)
        console.print()
    if (left_out := len(result.with_status("failed")) - len(in_full)) > 0:
        console.print(Text(f"{counted(left_out, 'more failure')}; --verbose shows each in full.\n"))
    places = {rule.id: place for place, (rule, _) in enumerate(findings)}
    console.print(Text.assemble((result.adapter, "bold"), f"  ({result.conditions})"))
    for family, rules in result.by_family().items():
        console.print(_family_line(family, rules))
        leaders_first = sorted(rules, key=lambda rule: places.get(rule.id, len(places)))
        for line in () if _is_absent(rules) else _rule_lines(leaders_first, verbose):
            console.print(line)
    for rule in result.not_applicable if verbose else ():
        console.print(Text(f"Not applicable: {rule.id}: {rule.reason}"))
    if cleared := sum(rule.cleared for rule in result.rules):
        console.print(
            Text(f"Fixed since an earlier check: {counted(cleared, 'saved failure')}, now deleted.")
        )
    if result.newer_rules:
        console.print(
            Text(f"These rules are newer than the ruleset, and did not run: {', '.join(result.newer_rules)}")
        )
    effort = f" ({_effort(sum(rule.cases for rule in result.rules), result.seconds)})"
    console.print(Text.assemble("\n", (result.summary, f"bold {_STYLES[result.verdict]}"), effort))


def telling_first_failure(then: OnResult) -> OnResult:
    """A callback for `run_check` that names the first failure at once, on stderr, if rules are left."""
    statuses: list[str] = []

    def tell(rule: RuleResult, total: int) -> None:
        statuses.append(rule.status)
        if rule.status == "failed" and statuses.count("failed") == 1 and len(statuses) < total:
            lines = [f"First failure: {rule.id}: {rule.headline}"]
            lines += [
                f"  to see it now: {line}" for line in (rule.failure.commands[:1] if rule.failure else ())
            ]
            print(*lines, sep="\n", file=sys.stderr, flush=True)  # a progress bar replaces `sys.stderr`
        then(rule, total)

    return tell


def print_rule(rule: RuleResult, stream: TextIO, also: Sequence[RuleResult] = ()) -> None:
    console = _console(stream)
    status = (rule.status.upper(), f"bold {_STYLES[rule.status]}")
    console.print(Text.assemble(status, " ", (rule.id, "bold"), f" ({rule.level})"))
    for label, text in fields_of(rule, also):
        padded, column = labelled(label, text)
        console.print(Text.assemble((padded, "dim"), (column, _FIELD_STYLES.get(label, ""))))


def _effort(cases: int, seconds: float) -> str:
    return f"{cases:,} case{'s' * (cases != 1)} in {seconds:.1f} s"


def _console(stream: TextIO) -> Console:
    return Console(file=stream, soft_wrap=True, highlight=False, markup=False, emoji=False)


def _family_line(family: str, rules: list[RuleResult]) -> Text:
    counts = Counter(rule.status for rule in rules)
    parts = [Text(f"{counts[status]} {status}", _STYLES[status]) for status in STATUSES if counts[status]]
    line = Text.assemble(f"  {family:<11} ", Text(", ").join(parts))
    return line.append(f": {rules[0].reason}") if _is_absent(rules) else line


def _is_absent(rules: list[RuleResult]) -> bool:
    return all(rule.status == "skipped" and rule.reason == rules[0].reason for rule in rules)


def _rule_lines(rules: list[RuleResult], verbose: bool) -> Iterator[Text]:
    skips = Counter(rule.reason for rule in rules if rule.status == "skipped" and not verbose)
    common = {reason: count for reason, count in skips.items() if count > _SKIPS_NAMED}
    for reason, count in common.items():
        yield Text.assemble((f"    {'skipped':<8}", _STYLES["skipped"]), f"{count} rules: {reason}")
    for rule in rules:
        if verbose or (rule.status != "passed" and rule.reason not in common):
            detail = rule.reason or rule.headline or _effort(rule.cases, rule.seconds)
            yield Text.assemble((f"    {rule.status:<8}", _STYLES[rule.status]), f"{rule.id}: {detail}")
            if rule.status == "known" and rule.failure and rule.failure.saved:
                yield Text(printable(f"            its case is in {rule.failure.saved}; commit that file"))
