"""Write build/defects.md from real runs. Fails if a defect escapes its rule, or a rule catches nothing."""

import sys
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from memconform_suite.contract import FAMILIES, STRICT, Level
from memconform_suite.rule import Rule
from memconform_suite.rules import rules_of
from scripts.strength import replay
from tests.broken import Defect, defects

PAGE = replay.REPOSITORY / "build" / "defects.md"

# Every defect against every case of every rule would take hours.
SAMPLE = 25

_HEADING = "\n## "
_INTRODUCTION = """\
# Defects

<!-- Written by `python -m scripts.strength.defects`. -->

`tests/broken/` holds {defects} adapters with one defect each. The suite catches all of them on default
settings, and every rule catches at least one. Each defect stands under the rule that is meant for it, which
was run in full at the level shown. The family's other rules were tried on at most {sample} evenly spaced
cases each, so the last column is a lower bound. [Strength](strength.md) has the command.
"""

Catches = Mapping[Defect, Sequence[str]]


@cache
def _cases(rule: Rule, level: Level) -> list[Any]:
    return replay.cases_of(rule, level=level)


def _sample(cases: Sequence[Any]) -> Sequence[Any]:
    return cases[:: -(-len(cases) // SAMPLE)]


def rules_that_catch(defect: Defect) -> list[str]:
    subject = replay.Subject(defect.factory)
    caught_by = []
    for rule in filter(subject.takes, rules_of(defect.family)):
        is_its_own = rule.id == defect.caught_by
        cases = _cases(rule, defect.level) if is_its_own else _sample(_cases(rule, STRICT))
        if subject.first_failure(rule, cases):
            caught_by.append(rule.id)
    return caught_by


def problems(catches: Catches, rules: Sequence[Rule]) -> list[str]:
    escaped = [defect for defect, ids in catches.items() if defect.caught_by not in ids]
    idle = [rule for rule in rules if not any(rule.id in ids for ids in catches.values())]
    return [
        *(f"{defect.name} escapes {defect.caught_by} at the {defect.level} level" for defect in escaped),
        *(f"{rule.id} catches nothing" for rule in idle),
    ]


def section(family: str, catches: Catches) -> str:
    lines = [family]
    for rule in rules_of(family):
        lines += ["", f"### `{rule.id}`", "", "| defect | level | what it does | also caught by |"]
        lines.append("|---|---|---|---|")
        lines += [_row(defect, ids) for defect, ids in catches.items() if defect.caught_by == rule.id]
    return "\n".join(lines) + "\n"


def page(fresh: Mapping[str, str], old_page: str) -> str:
    """The families that were not run keep the sections that they had."""
    sections = {text.partition("\n")[0]: text for text in old_page.split(_HEADING)[1:]} | dict(fresh)
    body = "".join(_HEADING + sections[family] for family in FAMILIES if family in sections)
    return _INTRODUCTION.format(defects=body.count("\n| `"), sample=SAMPLE) + body


def _row(defect: Defect, ids: Sequence[str]) -> str:
    others = [f"`{id.partition('.')[2]}`" for id in ids if id != defect.caught_by]
    also = ", ".join(others) if len(others) <= 4 else f"{', '.join(others[:3])} and {len(others) - 3} more"
    cells = (f"`{defect.name}`", defect.level, defect.description, also)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def main() -> int:
    arguments = replay.parser(__doc__)
    replay.add_family_option(arguments)
    options = arguments.parse_args()
    replay.use_memory_for_workdirs()
    sections, found = {}, []
    for family in options.family or FAMILIES:
        broken = sorted(defects(family), key=lambda defect: defect.name)
        for rule in rules_of(family):  # before forking, so that it is done once
            for level in {STRICT, *(defect.level for defect in broken if defect.caught_by == rule.id)}:
                _cases(rule, level)
        catches = dict(zip(broken, replay.in_forks(rules_that_catch, broken, options.jobs), strict=True))
        sections[family] = section(family, catches)
        found += problems(catches, rules_of(family))
        print(f"{family}: {len(broken)} defects, {len(rules_of(family))} rules", flush=True)
    if found:
        print(*found, f"{PAGE.name} is left as it was", sep="\n", file=sys.stderr)
        return 1
    PAGE.write_text(page(sections, PAGE.read_text("utf-8") if PAGE.exists() else ""), encoding="utf-8")
    print(f"every defect is caught; wrote docs/{PAGE.name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
