"""`memconform rules` and `memconform explain`."""

import textwrap
from typing import Annotated, cast

import typer

from memconform.cli.check import FamilyOption, LevelOption
from memconform.cli.output import JsonOption, people_stream, write_json
from memconform_suite.contract import RULESET, STRICT, Level
from memconform_suite.engine.settings import CheckSettings


def register(app: typer.Typer) -> None:
    app.command()(rules)
    app.command()(explain)


def rules(level: LevelOption = STRICT, family: FamilyOption = None, json: JsonOption = None) -> None:
    """List the rules that a check can run."""
    from memconform_suite.engine.selection import selected_rules
    from memconform_suite.reports.catalogue import rule_to_json

    selected, _ = selected_rules(CheckSettings(level=cast(Level, level), families=family or ()))
    write_json(json, {"ruleset": RULESET, "rules": [rule_to_json(rule) for rule in selected]})
    if json is None:
        for rule in selected:
            print(f"{rule.id} ({rule.level})")
            print(textwrap.fill(rule.sentence, 100, initial_indent="    ", subsequent_indent="    "))
        print(f"\n{len(selected)} rules in ruleset {RULESET}. `memconform explain RULE` describes one.")


def explain(
    rule: Annotated[str, typer.Argument(metavar="RULE", help="A rule's id, such as store.any-text.")],
    json: JsonOption = None,
) -> None:
    """Say what a rule asks, why adapters fail it, and which cases it tries."""
    from memconform_suite.engine.selection import rule_named
    from memconform_suite.reports.catalogue import rule_explanation, rule_to_json

    found = rule_named(rule)
    print(rule_explanation(found), file=people_stream(json))
    write_json(json, rule_to_json(found))
