"""Adapters with one defect each. They show that every rule can fail."""

import inspect
import pkgutil
from dataclasses import dataclass
from importlib import import_module

_DEFECTS = []


@dataclass(frozen=True)
class Defect:
    factory: type
    caught_by: str
    level: str

    @property
    def name(self):
        return self.factory.__name__

    @property
    def family(self):
        return self.caught_by.partition(".")[0]

    @property
    def description(self):
        return " ".join(inspect.getdoc(self.factory).split())


def defect(caught_by, level="core"):
    """Register a broken adapter, with the rule that must catch it and the lowest level that does."""

    def register(factory):
        _DEFECTS.append(Defect(factory, caught_by, level))
        return factory

    return register


def defects(*families):
    """The defects of these families, or of all. A module's name begins with its family's."""
    for module in pkgutil.iter_modules(__path__):
        if module.name.startswith(families or ""):
            import_module(f"{__name__}.{module.name}")
    return [found for found in _DEFECTS if not families or found.family in families]
