"""The rules, one package for each family. They are found here, so no list is kept by hand."""

import pkgutil
from functools import cache
from importlib import import_module

from memconform_suite.contract import FAMILIES
from memconform_suite.rule import Rule


@cache
def rules_of(family: str) -> tuple[Rule, ...]:
    package = import_module(f"{__name__}.{family}")
    found: dict[str, Rule] = {}
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        for value in vars(import_module(module.name)).values():
            if isinstance(value, Rule) and found.setdefault(value.id, value) is not value:
                raise RuntimeError(f"two rules have the id {value.id}")
    return tuple(found.values())


def all_rules() -> tuple[Rule, ...]:
    return tuple(rule for family in FAMILIES for rule in rules_of(family))


def find_rule(id: str) -> Rule | None:
    family = id.partition(".")[0]
    return next((rule for rule in rules_of(family) if rule.id == id), None) if family in FAMILIES else None
