"""Whether a record came back as it was written."""

from operator import itemgetter
from typing import Any

from memconform_suite.answers import Record
from memconform_suite.traits import Traits

_SALIENCE_TOLERANCE = 1e-9
_exact_fields = itemgetter("text", "record_id", "scope", "layer", "origin")


def is_same(served: Record, written: Record, traits: Traits) -> bool:
    return (
        _exact_fields(served) == _exact_fields(written)
        and abs(served["salience"] - written["salience"]) <= _SALIENCE_TOLERANCE
        and (not traits.metadata or _is_same_json(_metadata(served, traits), _metadata(written, traits)))
    )


def _metadata(record: Any, traits: Traits) -> dict[str, Any]:
    metadata = record.get("metadata") or {}
    return {key: metadata[key] for key in metadata.keys() - traits.reserved} if traits.reserved else metadata


def _is_same_json(served: Any, written: Any) -> bool:
    if isinstance(written, str):
        return bool(served == written)
    if isinstance(written, dict):
        has_keys = isinstance(served, dict) and served.keys() == written.keys()
        return has_keys and all(_is_same_json(served[key], value) for key, value in written.items())
    if isinstance(written, list):
        has_length = isinstance(served, list) and len(served) == len(written)
        return has_length and all(map(_is_same_json, served, written))
    if type(written) is float and type(served) is int:  # 1e22 may come back with all its digits spelled out
        return served.bit_length() <= 1024 and float(str(served)) == written
    return bool(served == written) and isinstance(served, bool) == isinstance(written, bool)
