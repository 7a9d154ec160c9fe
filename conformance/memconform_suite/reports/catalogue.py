"""Describing rules, for `rules`, `explain` and the docs."""

import inspect
from typing import Any

from memconform_suite.contract import FAMILIES
from memconform_suite.reports.text import labelled, wrapped
from memconform_suite.rule import Drawn, Enumerated, Rule


def rule_to_json(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "family": rule.family,
        "level": rule.level,
        "sentence": rule.sentence,
        "usual_cause": rule.usual_cause,
        "needs": [*FAMILIES[rule.family].required, *rule.needs],
        "promises": list(rule.promises),
        "since": rule.since,
    }


def rule_explanation(rule: Rule) -> str:
    fields = [
        ("Rule", wrapped(rule.sentence)),
        ("Usual cause", wrapped(rule.usual_cause)),
        ("Needs", ", ".join(rule_to_json(rule)["needs"])),
        *([("Promises", ", ".join(rule.promises))] if rule.promises else []),
        ("Cases", wrapped("; ".join(_cases(source, rule) for source in rule.sources))),
        ("Source", f"{inspect.getfile(rule.check)}:{rule.check.__code__.co_firstlineno}"),
        ("Run it", f"memconform check ADAPTER --rule {rule.id}"),
    ]
    heading = f"{rule.id} ({rule.level}, since ruleset {rule.since})"
    return "\n".join([heading, *("".join(labelled(*field)) for field in fields)])


def _cases(source: Drawn | Enumerated, rule: Rule) -> str:
    is_drawn = isinstance(source, Drawn)
    count = source.examples if isinstance(source, Drawn) else sum(1 for _ in source.cases())
    only = " at the strict level" if source.level != rule.level and rule.level == "core" else ""
    return f"{count} {'drawn' if is_drawn else 'fixed'}{only}"
