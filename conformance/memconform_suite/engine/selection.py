"""Which rules a check runs, which it must skip, and which do not apply."""

from collections.abc import Sequence
from difflib import get_close_matches

from memconform.base.errors import InputError
from memconform_suite.contract import FAMILIES, applies_at
from memconform_suite.engine.results import not_promised
from memconform_suite.engine.settings import CheckSettings
from memconform_suite.rule import Rule
from memconform_suite.rules import all_rules, find_rule, rules_of
from memconform_suite.traits import disclaimer


def rule_named(id: str) -> Rule:
    if rule := find_rule(id):
        return rule
    ids = [rule.id for rule in all_rules()]
    close = [known for known in ids if id and known.endswith(f".{id}")] or get_close_matches(id[:200], ids, 1)
    hint = f"did you mean {close[0]}?" if close else "`memconform rules` lists them"
    raise InputError(f"there is no rule {id[:200]!r}; {hint}")


def selected_rules(settings: CheckSettings, *, upgrades: bool = True) -> tuple[list[Rule], list[Rule]]:
    """The rules to check, and those that only the ruleset's pin leaves out."""
    named = [rule_named(id) for id in settings.rules]
    for rule in named:
        if not applies_at(rule.level, settings.level):
            raise InputError(f"{rule.id} is a strict rule, so a check at the core level cannot run it")
        if settings.families and rule.family not in settings.families:
            raise InputError(f"{rule.id} is not in the family {' or '.join(settings.families)}")
        if rule.is_upgrade and not upgrades:
            raise InputError(f"{rule.id} needs the old version; name it with --written-by")
        if rule.since > settings.ruleset:
            raise InputError(f"{rule.id} is newer than ruleset {settings.ruleset}")
    families = {rule.family for rule in named} or settings.families or FAMILIES
    rules = [
        rule
        for family in FAMILIES
        if family in families
        for rule in rules_of(family)
        if applies_at(rule.level, settings.level) and (not named or rule.id in settings.rules)
        if upgrades or not rule.is_upgrade
    ]
    pinned = settings.ruleset
    return [rule for rule in rules if rule.since <= pinned], [rule for rule in rules if rule.since > pinned]


def require_families(features: frozenset[str], named: Sequence[str]) -> None:
    """Refuse an adapter with no family, with half of one, or without one that was asked for."""
    for name, family in FAMILIES.items():
        present = [method for method in family.required if method in features]
        absent = [method for method in family.required if method not in features]
        if present and absent:
            raise InputError(
                f"the adapter has only part of the {name} family: it has {_calls(present)} "
                f"but not {_calls(absent)}"
            )
        if absent and name in named:
            raise InputError(f"the {name} family was asked for, but the adapter has no {_calls(absent)}")
    if not any(features.issuperset(family.required) for family in FAMILIES.values()):
        choices = "".join(f"\n  {name}: {_calls(family.required)}" for name, family in FAMILIES.items())
        raise InputError(f"nothing to check: the adapter needs the methods of at least one family{choices}")


def unmade_promises(rule: Rule, features: frozenset[str]) -> list[str]:
    """If there are any, the rule does not apply. Each rule of an absent family is a skip instead,
    unless the adapter lacks that family on purpose. Conversation stores stand apart from the other
    families, so an adapter for only one of the two sides lacks the other on purpose."""
    if not features.issuperset(FAMILIES[rule.family].required):
        present = [name for name, family in FAMILIES.items() if features.issuperset(family.required)]
        stands_apart = rule.family == "conversation" or present == ["conversation"]
        return [rule.family] if stands_apart or disclaimer(rule.family) in features else []
    unmade = [promise for promise in rule.promises if promise not in features]
    return unmade or [need for need in rule.needs if need not in features and disclaimer(need) in features]


def skip_reason(rule: Rule, features: frozenset[str]) -> str | None:
    """Why the rule cannot run, if it cannot. Where `unmade_promises` gives any, this is no skip."""
    if unmade := unmade_promises(rule, features):
        return not_promised(unmade)
    required = FAMILIES[rule.family].required
    absent = [need for need in required if need not in features] or [
        need for need in rule.needs if need not in features
    ]
    if absent == ["durable"]:
        return "the adapter sets durable = False"
    methods = [need for need in absent if need != "durable"]
    return f"the adapter has no {_calls(methods)}" if methods else None


def left_out_reason(rule: Rule, settings: CheckSettings) -> str | None:
    """One race or kill takes as long as all the quick cases of many other rules."""
    is_left_out = rule.is_timed and settings.samples and not (settings.no_skips or settings.always_timed)
    return f"the {settings.profile} profile runs no races and no kills" if is_left_out else None


def _calls(methods: Sequence[str]) -> str:
    return ", ".join(f"{method}()" for method in methods)
