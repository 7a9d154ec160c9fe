"""The one way in which we write JSON that is hashed."""

import json
from hashlib import sha256

import msgspec

_encode = msgspec.json.Encoder(order="deterministic").encode


def canonical_json(value: object) -> bytes:
    """UTF-8 JSON with no spaces. A struct's fields keep their order, and a mapping's keys are sorted."""
    try:
        return _encode(value)
    except UnicodeEncodeError:  # msgspec cannot write a lone surrogate, which JSON spells as an escape
        plain = msgspec.to_builtins(value, order="deterministic")
        return json.dumps(plain, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def canonical_sha256(value: object) -> str:
    return sha256(canonical_json(value)).hexdigest()
