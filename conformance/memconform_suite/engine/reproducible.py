"""Making Hypothesis draw the same cases wherever it runs, and write nothing."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hypothesis import configuration


def _replacements() -> Iterator[tuple[object, str, object]]:
    """Hypothesis mixes in literals from every loaded module outside site-packages, so the cases would depend
    on the user's code and on how we were installed. It has no setting for that, nor for scoping its folder.
    """
    yield configuration, "__hypothesis_home_directory", Path(os.devnull)
    try:
        from hypothesis.internal.cache import LRUCache
        from hypothesis.internal.conjecture import providers
        from hypothesis.internal.constants_ast import Constants
    except ImportError:  # a release that moves these must not stop every check; our tests notice it
        return
    no_constants = Constants()
    yield providers, "_get_local_constants", lambda: no_constants
    yield providers, "CONSTANTS_CACHE", LRUCache(1024)


_REPLACEMENTS = tuple(_replacements())


@contextmanager
def reproducible_draws() -> Iterator[None]:
    """Undone afterwards, since under pytest the user's own property tests share this process."""
    with ExitStack() as stack:
        for module, name, replacement in _REPLACEMENTS:
            if hasattr(module, name):
                stack.callback(setattr, module, name, getattr(module, name))
                setattr(module, name, replacement)
        yield
