"""Write docs/rules.md from the rules: `python scripts/write_rule_list.py`."""

from pathlib import Path

from memconform_suite.contract import FAMILIES, RULESET
from memconform_suite.rule import Rule
from memconform_suite.rules import all_rules, rules_of

PAGE = Path(__file__).resolve().parents[1] / "docs" / "rules.md"


def page() -> str:
    core = sum(rule.level == "core" for rule in all_rules())
    lines = [
        "# Rules",
        "",
        "<!-- Written by scripts/write_rule_list.py. Change the rules, then run it again. -->",
        "",
        f"Ruleset {RULESET} has {len(all_rules())} rules. A core check runs the {core} core rules. A strict "
        "check runs all of them,",
        "and gives some core rules harder cases. `memconform explain RULE` shows one rule and its source.",
    ]
    for name, family in FAMILIES.items():
        methods = ", ".join(f"`{method}`" for method in family.required)
        lines += ["", f"## {name}", "", f"Checked when the adapter has {methods}.", ""]
        lines += ["| rule | level | what must hold | usual cause of a failure |", "|---|---|---|---|"]
        lines += map(_row, rules_of(name))
    return "\n".join(lines) + "\n"


def _row(rule: Rule) -> str:
    needs = f" Needs {', '.join(f'`{need}`' for need in rule.needs)}." if rule.needs else ""
    since = f" Since ruleset {rule.since}." if rule.since > 1 else ""
    cells = (f"`{rule.id}`", rule.level, rule.sentence + needs + since, rule.usual_cause)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
