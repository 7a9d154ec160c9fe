"""A factory may return a library's own object. An entry point then gives its adapter."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from memconform_suite.contract import FAMILIES

GROUP = "memconform.adapters"


def adapted(made: Any, workdir: Path, entered: ExitStack) -> Any:
    """The adapter for what a factory made. A context that this enters stays open in `entered`."""
    if any(hasattr(made, method) for family in FAMILIES.values() for method in family.required):
        return made
    # LangGraph's `from_conn_string` gives such a wrapper, and not yet the store.
    if isinstance(made, AbstractContextManager) and type(made).__module__ == "contextlib":
        return adapted(entered.enter_context(made), workdir, entered)
    adapters = (adapter_for(made, workdir) for adapter_for in _finders())
    return next((adapter for adapter in adapters if adapter is not None), made)


@cache
def _finders() -> list[Callable[[Any, Path], Any]]:
    """Those of other packages first, as they may know more about a store that ours takes too."""
    found = sorted(entry_points(group=GROUP), key=lambda entry: entry.module.startswith("memconform."))
    return [entry.load() for entry in found]
