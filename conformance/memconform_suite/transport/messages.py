"""Writing requests and reading replies. docs/reference/protocol.md describes them."""

import base64
import json
import re
from pathlib import PurePath
from typing import Any, Final, TypeVar

import msgspec

from memconform_suite.failures import MalformedAnswer
from memconform_suite.traits import Traits

PROTOCOL: Final = "memconform-adapter"
VERSION: Final = 1

Shape = TypeVar("Shape")

_ID = re.compile(rb'"id"\s*:\s*"(call-\d+)"')


class Hello(msgspec.Struct):
    protocol: str
    version: int


class Opened(msgspec.Struct):
    methods: list[str]
    durable: bool = True
    traits: Traits | None = None


class Refused(msgspec.Struct):
    error_class: str
    detail: str


class Error(msgspec.Struct):
    message: str
    traceback: str = ""


class Response(msgspec.Struct):
    id: str
    result: Any = None
    refusal: Refused | None = None
    error: Error | None = None


def request_line(id: str, method: str, arguments: tuple[Any, ...]) -> bytes:
    """ASCII only, so that half a surrogate pair survives and no reader meets a Unicode line break."""
    params = list(arguments)
    if method == "audit_source":
        params[0] = _observation(params[0])
    elif method == "run" and isinstance(params[0], list | tuple):
        params[0] = [_observation(observation) for observation in params[0]]
    request = {"id": id, "method": method, "params": params}
    return json.dumps(request, allow_nan=False, default=_as_text).encode() + b"\n"


def _observation(observation: Any) -> Any:
    """On the wire a string is base64, so a `raw` that is wrongly a string travels as another wrong type."""
    if isinstance(observation, dict) and isinstance(observation.get("raw"), str):
        return observation | {"raw": {"text": observation["raw"]}}
    return observation


def _as_text(value: object) -> str:
    if isinstance(value, PurePath):  # in an option
        return str(value)
    if not isinstance(value, bytes):
        raise TypeError(f"JSON cannot carry a {type(value).__name__}")
    return base64.b64encode(value).decode()


def response_in(line: bytes, id: str) -> Response | None:
    """The reply to this request, or None if the line is only something that the adapter printed."""
    if id.encode() not in _ID.findall(line):
        return None
    value = _trailing_object(line)
    if value is not None and value.get("id") == id and "method" not in value:
        return shaped(value, Response, "the reply")
    if b'"params"' in line:  # the adapter logged our request
        return None
    raise MalformedAnswer("the reply is not one line of JSON in UTF-8")


def _trailing_object(line: bytes) -> dict[str, Any] | None:
    """The object that ends the line; a print without a newline may have come before it."""
    start = line.find(b"{")
    for _ in range(20):
        if start < 0:
            break
        try:
            value: dict[str, Any] = json.loads(line[start:].decode())
        except (ValueError, RecursionError):
            start = line.find(b"{", start + 1)
        else:
            return value
    return None


def shaped(value: Any, shape: type[Shape], name: str) -> Shape:
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise MalformedAnswer(f"{name} has the wrong shape: {error}") from None
