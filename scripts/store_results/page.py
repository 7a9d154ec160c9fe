"""docs/stores.md, from the results."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from memconform_suite import CheckResult
from memconform_suite.engine.results import Failure, RuleResult
from scripts.store_results.findings import FINDINGS, MAPPINGS, Finding, finding_for
from scripts.store_results.runs import Store

Results = Mapping[Store, CheckResult]

_TEMPLATE = Path(__file__).with_name("template.md")
_USUAL_FIELDS = re.compile(r' "layer": "semantic",|, "salience": 0\.5|, "origin": ""')
_LAST_CALLS = 7
_WIDTH = 330


def page(direct: Results, hardened: Results, versions: Mapping[str, str]) -> str:
    summary = [
        f"| {store.product}, {store.backend} | `{store.package}` {versions[store.package]} "
        f"| {_counts(direct[store])} | {_counts(hardened[store])} |"
        for store in direct
    ]
    sections = [
        line
        for product in MAPPINGS
        for line in _section(product, {store: direct[store] for store in direct if store.product == product})
    ]
    return _TEMPLATE.read_text(encoding="utf-8").format(
        summary="\n".join(summary),
        conditions=next(iter(direct.values())).conditions,
        versions=", ".join(
            f"{name} {versions[name]}" for name in versions if name not in {s.package for s in direct}
        ),
        sections="\n".join(sections).strip(),
    )


def _counts(result: CheckResult) -> str:
    return ", ".join(f"{count} {status}" for status, count in result.counts.items() if count)


def _section(product: str, results: Results) -> Iterator[str]:
    failed = [(store, rule) for store, result in results.items() for rule in result.with_status("failed")]
    yield from (f"## {product}", "", MAPPINGS[product], "")
    for finding in FINDINGS:
        if finding.product == product:
            yield from _finding(finding, [each for each in failed if finding_for(*each) is finding])


def _finding(finding: Finding, failed: list[tuple[Store, RuleResult]]) -> Iterator[str]:
    yield f"### {finding.title}\n"
    yield f"{finding.nature}. {finding.cause} The hardened adapter {finding.remedy}.\n"
    failures: dict[str, dict[str, Failure]] = {}
    for store, rule in failed:
        if rule.failure:
            failures.setdefault(rule.id, {})[store.backend] = rule.failure
    for name in finding.shown:
        if f"store.{name}" not in failures:
            raise LookupError(f"store.{name} no longer fails on {finding.product}: revise {finding.title!r}")
        yield _case(f"store.{name}", failures.pop(f"store.{name}"))
    if failures:
        names = ", ".join(f"<code>{rule_id.removeprefix('store.')}</code>" for rule_id in failures)
        yield f"<details><summary>It also fails {names}</summary>\n"
        yield from (_case(rule_id, by_backend) for rule_id, by_backend in failures.items())
        yield "</details>\n"


def _case(rule_id: str, by_backend: Mapping[str, Failure]) -> str:
    failure = next(iter(by_backend.values()))
    lines = [f"({len(failure.calls) - _LAST_CALLS} earlier calls)"] * (len(failure.calls) > _LAST_CALLS)
    lines += [_one_line(each.call) for each in failure.calls[-_LAST_CALLS:]]
    lines.append(f"  {_one_line(failure.headline)}")
    if failure.expected:
        lines += [
            f"  expected {_one_line(failure.expected)}",
            f"  actual   {_one_line(failure.actual or '')}",
        ]
    return "\n".join([f"`{rule_id}` ({', '.join(by_backend)}):", "", "```text", *lines, "```", ""])


def _one_line(text: str) -> str:
    joined = re.sub(r"(?<=[\[{(])\n *|\n *(?=[\]})])", "", text)
    short = _USUAL_FIELDS.sub("", re.sub(r"\n *", " ", joined))
    return short if len(short) <= _WIDTH else f"{short[:_WIDTH]} ..."
