"""The kinds of value that the tables of a config share."""

import os
import re
from pathlib import Path
from typing import Annotated

import msgspec

from memconform.base.errors import InputError
from memconform.base.redaction import remember_secrets, remember_variable

Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[int, msgspec.Meta(ge=1)]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]
Name = Annotated[str, msgspec.Meta(min_length=1, pattern=r"^[^\x00]*$")]
Sources = Name | Annotated[tuple[Name, ...], msgspec.Meta(min_length=1)]

_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}", re.ASCII)


def expanded(value: str) -> str:
    """With each `${NAME}` taken from the environment, so that no password need be in the file."""

    def lookup(found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        # CI systems hand an absent secret over as an empty one.
        if not (setting := os.environ.get(found[2])):
            raise InputError(f"the config needs the environment variable {found[2]}, which is unset or empty")
        remember_variable(setting)
        return setting

    whole = _VARIABLE.sub(lookup, value)
    remember_secrets(whole)
    return whole


def expanded_sources(given: Sources) -> list[str]:
    return [expanded(source) for source in ([given] if isinstance(given, str) else given)]


def expanded_path(value: str) -> Path:
    path = expanded(value)
    return Path.home() / path[2:] if path.startswith("~/") else Path(path)
