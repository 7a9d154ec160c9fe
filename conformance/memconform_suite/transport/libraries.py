"""A factory may return a library's own object. An entry point then gives its adapter."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from memconform_suite.contract import FAMILIES
from memconform_suite.transport.contexts import as_context, enter

GROUP = "memconform.adapters"


def adapted(made: Any, workdir: Path, entered: ExitStack, runner: asyncio.Runner) -> Any:
    """The adapter for what a factory made. A context that this enters stays open in `entered`."""
    if any(hasattr(made, method) for family in FAMILIES.values() for method in family.required):
        return made
    context = as_context(made)
    # A library's client may be a context manager too, and is then taken as it is.
    if context is None or type(context).__module__ != "contextlib":
        adapters = (adapter_for(made, workdir) for adapter_for in _finders())
        if (adapter := next((each for each in adapters if each is not None), None)) is not None:
            return adapter
    if context is None or (given := enter(context, entered, runner)) is made:
        return made
    return adapted(given, workdir, entered, runner)


@cache
def _finders() -> list[Callable[[Any, Path], Any]]:
    """Those of other packages first, as they may know more about a store that ours takes too."""
    found = sorted(entry_points(group=GROUP), key=lambda entry: entry.module.startswith("memconform."))
    return [entry.load() for entry in found]
