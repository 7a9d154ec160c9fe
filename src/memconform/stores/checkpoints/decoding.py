"""LangGraph's serialized values as JSON's. A class is only named: nothing is imported or called."""

import math
from functools import lru_cache
from typing import Any

import msgspec

from memconform.stores.messages import parsed
from memconform.stores.values import AS_THEY_ARE

CLASS = "__class__"
MESSAGE = "langchain:"  # before the name of a message's class, whose module differs between versions
SNAPSHOT = "langgraph:snapshot"  # of a DeltaChannel

# The codes of LangGraph's extension types.
_ARRAY, _SNAPSHOT, _TRANSCRIPT = 6, 7, 8
_SETS = ("builtins.set", "builtins.frozenset")
_unpack = msgspec.msgpack.Decoder().decode


class UndecodableValue(Exception):
    """Only the application's own checkpointer can decode this. The message says what it is."""


class Decoder:
    def __init__(self) -> None:
        # Each checkpoint of a thread repeats the messages of the one before.
        self._object = lru_cache(maxsize=1 << 12)(self._decoded_object)

    def decoded(self, kind: str | None, data: Any) -> Any:
        """Decode what `dumps_typed` gave. Values may share parts, so none may be changed."""
        match kind:
            case "null":
                return None
            case "bytes" | "bytearray":
                return self._plain(bytes(data or b""))
            case "msgpack":
                return self._plain(_unpack(data))
            case "json":
                return _with_messages(parsed(data))
            case "pickle":
                raise UndecodableValue("pickled values")
        raise UndecodableValue("encrypted values" if "+" in str(kind) else "values of another serializer")

    def _plain(self, value: Any) -> Any:
        if type(value) in AS_THEY_ARE:
            return value
        match value:
            case msgspec.msgpack.Ext():
                return self._object(value.code, bytes(value.data))
            case dict():
                return {
                    key if type(key) is str else f"<{key!r}>": self._plain(each)
                    for key, each in value.items()
                }
            case list():
                return list(map(self._plain, value))
            case bytes():
                return {CLASS: "bytes", "value": value.hex()}
            case float() if math.isfinite(value):
                return value
        return {CLASS: type(value).__name__, "value": str(value)}

    def _decoded_object(self, code: int, data: bytes) -> dict[str, Any]:
        if not 0 <= code < _TRANSCRIPT:
            raise UndecodableValue("transcripts" if code == _TRANSCRIPT else "values of a later LangGraph")
        value = self._plain(_unpack(data))
        if code in (_ARRAY, _SNAPSHOT):
            return {CLASS: SNAPSHOT if code == _SNAPSHOT else "numpy.ndarray", "value": value}
        module, name, members = value[:3]
        if module.startswith("langchain_core.messages") and type(members) is dict:
            return _message(name, members)
        if (path := f"{module}.{name}") in _SETS:  # each process lists a set in its own order
            members = sorted(members, key=repr)
        return {CLASS: path, **members} if type(members) is dict else {CLASS: path, "value": members}


def _message(name: str, members: dict[str, Any]) -> dict[str, Any]:
    """Without what is empty, as each version of LangChain adds such defaults when it loads a message."""
    kept = {key: value for key, value in members.items() if key == "content" or value not in (None, [], {})}
    return {CLASS: MESSAGE + name, **kept}


def _with_messages(value: Any) -> Any:
    """Early versions wrote JSON, with a constructor for each message."""
    match value:
        case {"lc": 1, "type": "constructor", "id": [*_, "messages", str(name)], "kwargs": dict(members)}:
            return _message(name, members)
        case dict():
            return {key: _with_messages(each) for key, each in value.items()}
        case list():
            return list(map(_with_messages, value))
    return value
