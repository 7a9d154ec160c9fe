"""The conformance suite. It never imports the reference: every case carries its own answer.

Names load on first use, since pytest imports this package in every project where it is installed.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memconform.base.errors import InputError as UsageError

if TYPE_CHECKING:
    from memconform_suite.engine.check import run_check
    from memconform_suite.engine.settings import CheckSettings
    from memconform_suite.testing import conformance_tests
    from memconform_suite.transport.spec import AdapterSpec
    from memconform_suite.wrapper import wrap

__all__ = [
    "AdapterSpec",
    "CheckSettings",
    "UsageError",
    "conformance_tests",
    "run_check",
    "wrap",
]

_MODULES = {
    "AdapterSpec": "transport.spec",
    "CheckSettings": "engine.settings",
    "conformance_tests": "testing",
    "run_check": "engine.check",
    "wrap": "wrapper",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
