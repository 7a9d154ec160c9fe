"""Making Hypothesis draw the same cases wherever it runs, and write nothing."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hypothesis import configuration
from hypothesis.internal.cache import LRUCache
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

_NO_CONSTANTS = Constants()

# Hypothesis mixes in literals from every loaded module outside site-packages, so the cases would depend on
# the user's code and on how we were installed. It has no setting for that, nor a way to scope its folder.
_REPLACEMENTS: tuple[tuple[object, str, object], ...] = (
    (providers, "_get_local_constants", lambda: _NO_CONSTANTS),
    (providers, "CONSTANTS_CACHE", LRUCache(1024)),
    (configuration, "__hypothesis_home_directory", Path(os.devnull)),
)


@contextmanager
def reproducible_draws() -> Iterator[None]:
    """Undone afterwards, since under pytest the user's own property tests share this process."""
    with ExitStack() as stack:
        for module, name, replacement in _REPLACEMENTS:
            if hasattr(module, name):
                stack.callback(setattr, module, name, getattr(module, name))
                setattr(module, name, replacement)
        yield
