"""What a connector declares, and how it gets at its library."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module, metadata
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.source import Source


@dataclass(frozen=True)
class Connector:
    """The value of an entry point in the group `memconform.connectors`.

    Both functions get the collection or table that the user chose, if any, and a name for reports. Each
    gives None for what is not its own. They are asked about everything, so they import their library late.
    """

    accepts: str  # for the message that lists what can be read: "a Qdrant client"
    of_object: Callable[[Any, str | None, str], Source | None] | None = None
    at_location: Callable[[str, str | None, str], Source | None] | None = None


def is_a(value: object, package: str, *class_names: str) -> bool:
    """`isinstance` without the import, and whichever module of the package a version keeps the class in."""
    return any(
        kind.__name__ in class_names and kind.__module__.partition(".")[0] == package
        for kind in type(value).__mro__
    )


def clone(value: Any, **attributes: object) -> Any:
    """A library's object with other attributes. It has no finalizer, which would close what the two share."""
    copy: Any = object.__new__(type(type(value).__name__, (type(value),), {"__del__": lambda _: None}))
    vars(copy).update(vars(value), **attributes)
    return copy


def switch_off_telemetry() -> None:
    """The libraries read these on import, so call this before an application's code too."""
    os.environ.update(
        MEM0_TELEMETRY="False",
        ANONYMIZED_TELEMETRY="False",
        LANGSMITH_TRACING="false",
        LANGCHAIN_TRACING_V2="false",
        OPENAI_AGENTS_DISABLE_TRACING="true",
    )


def library(module: str, extra: str, needed_for: str) -> Any:
    switch_off_telemetry()
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"reading {needed_for} needs {error.name or module}: pip install 'memconform[{extra}]'"
        ) from None


def with_version(distribution: str) -> str:
    try:
        return f"{distribution} {metadata.version(distribution)}"
    except metadata.PackageNotFoundError:
        return distribution
