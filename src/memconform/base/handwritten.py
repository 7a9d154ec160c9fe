"""Checking the files that people write by hand: the config and waivers."""

import difflib
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.inspect import LiteralType, StructType, Type, UnionType, VarTupleType, type_info

from memconform.base.errors import InputError
from memconform.base.versions import require_version

VERSION = 1

_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A misspelt key must never switch a check off."""


Document = TypeVar("Document", bound=Section)


def checked(path: Path, content: Any, format: str, shape: type[Document]) -> Document:
    """The content as `shape`. Its `format` and `version` may be left out, meaning this one and 1."""
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected a table of keys at the top")
    heading = {"format": format, "version": 1}
    require_version(path, heading | content, format, VERSION)
    fields = {key: value for key, value in content.items() if key not in heading}
    try:
        return msgspec.convert(fields, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{path}: {_plainly(str(error), shape)}") from None


def _plainly(message: str, shape: type[Section]) -> str:
    cause, found, place = message.rpartition(" - at `$")
    if not found:
        cause, place = message, ""
    place = re.sub(r"\[(\d+)\]", lambda index: f" #{int(index[1]) + 1}", place.strip(".`"))
    fields = _fields(type_info(shape))
    if unknown := _UNKNOWN_KEY.fullmatch(cause):
        close = difflib.get_close_matches(unknown[1][:100], fields.keys() - {unknown[1]}, n=1)
        cause = f"unknown key `{unknown[1]}`" + (f"; did you mean `{close[0]}`?" if close else "")
    elif cause.startswith("Invalid enum value"):
        kinds = _members(fields[place.rpartition(".")[2]])
        words = [word for kind in kinds if isinstance(kind, LiteralType) for word in kind.values]
        cause = f"{cause.replace('Invalid enum', 'unknown', 1)}; known: {', '.join(map(str, words))}"
    else:
        cause = cause.replace("Object missing required field", "missing key").replace(" | null", "")
    return f"in {place}: {cause}" if place else cause


def _fields(info: Type) -> dict[str, Type]:
    """Every key at any depth, with its type."""
    found: dict[str, Type] = {}
    for member in _members(info):
        for field in member.fields if isinstance(member, StructType) else ():
            found |= {field.encode_name: field.type, **_fields(field.type)}
    return found


def _members(info: Type) -> tuple[Type, ...]:
    if isinstance(info, VarTupleType):
        return (info.item_type,)
    return info.types if isinstance(info, UnionType) else (info,)
