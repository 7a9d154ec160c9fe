"""Importing the factory that `module:factory` or `file.py:factory` names."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from memconform_suite.failures import Crashed
from memconform_suite.transport.local import crash

Factory = Callable[[Path], Any]


def load_factory(name: str, options: Mapping[str, Any]) -> Factory:
    """The factory with its options bound. Raises `Crashed`, with the cause, if there is none."""
    found, attributes = load_named(name), name.rpartition(":")[2]
    if not callable(found):
        raise Crashed(f"{attributes} is not callable; name the class or function that makes the adapter")
    _check_signature(found, attributes, options)
    return partial(found, **options)


def load_named(name: str) -> Any:
    location, _, attributes = name.rpartition(":")
    if not location or not attributes:
        raise Crashed(
            "write it as module:factory or file.py:factory; "
            'for a program in another language, give its command, as in --exec "node adapter.mjs"'
        )
    found: Any = _import(location)
    for attribute in attributes.split("."):
        if not hasattr(found, attribute):
            raise Crashed(f"{location} has nothing named {attributes}")
        found = getattr(found, attribute)
    return found


def _import(location: str) -> ModuleType:
    is_file = location.endswith(".py")
    if is_file and not Path(location).is_file():
        raise Crashed(f"there is no file {location}")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        return _import_file(Path(location).resolve()) if is_file else importlib.import_module(location)
    except BaseException as error:
        if isinstance(error, ModuleNotFoundError) and f"{location}.".startswith(f"{error.name}."):
            raise Crashed(f"there is no module {location}, installed or in this folder") from None
        raise crash(f"importing {location}", error) from None


def _import_file(path: Path) -> ModuleType:
    """Import it under its own name where that is free, so that relative imports and pickling work."""
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    sys.path.insert(0, str(root))
    parts = path.relative_to(root).with_suffix("").parts
    if all(part.isidentifier() for part in parts) and not _is_taken(parts[0], root):
        return importlib.import_module(".".join(parts).removesuffix(".__init__"))
    spec = importlib.util.spec_from_file_location("memconform_adapter", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _is_taken(top_name: str, root: Path) -> bool:
    if top_name == "__main__":
        return True
    spec = importlib.util.find_spec(top_name)
    return not (spec and spec.origin) or Path(spec.origin).resolve() not in (
        root / f"{top_name}.py",
        root / top_name / "__init__.py",
    )


def _check_signature(factory: Any, name: str, options: Mapping[str, Any]) -> None:
    try:
        signature = inspect.signature(factory)
    except (TypeError, ValueError):
        return
    try:
        signature.bind(Path(), **options)
    except TypeError as error:
        arguments = ", ".join(["workdir", *(f"{key}=..." for key in options)])
        raise Crashed(f"it cannot be called as {name}({arguments}): {error}") from None
