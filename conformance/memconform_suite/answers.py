"""The shape of every adapter answer. Checking one drops its extra keys, so rules never judge those."""

from copy import copy
from typing import Any, NotRequired, Required, TypedDict

import msgspec

from memconform_suite.failures import MalformedAnswer
from memconform_suite.traits import Traits

Scope = list[list[str]]
Message = dict[str, Any]


class Record(TypedDict):
    record_id: str
    layer: str
    text: str
    scope: Scope
    salience: float
    origin: str


class StoredRecord(Record):
    metadata: NotRequired[dict[str, Any] | None]  # rules see the key only where it holds something


class Page(TypedDict):
    records: list[StoredRecord]
    next: NotRequired[Any]  # null after the last page


class Exclusion(TypedDict):
    id: Any
    reason: str


class Admission(TypedDict):
    admitted: list[Record]
    excluded: list[Exclusion]


class RawBlock(TypedDict):
    entries: int
    turns: int
    unparsed_lines: int


class MissingRange(TypedDict):
    start: int
    end: int
    cause: str


class PreviewBlock(TypedDict, total=False):
    preview_entries: Required[int]
    missing_ranges: Required[list[MissingRange] | str]
    capped: int | None
    diverged: int | None
    possibly_capped: int | None
    possibly_trimmed: bool | None


class Renumbered(TypedDict):
    chunk_idx: int
    turn: int


class VectorsBlock(TypedDict, total=False):
    vector_rows: Required[int]
    renumbered: list[Renumbered] | str | None
    orphans: int | None
    turns_without_vector: int | None
    preview_chars: int | None


Classification = TypedDict(
    "Classification",
    {
        "source": str,
        "class": str,
        "confidence": str,
        "raw_sha256": str | None,
        "preview_sha256": str | None,
        "vectors_sha256": str | None,
        "raw": NotRequired[RawBlock | None],
        "preview": PreviewBlock | None,
        "vectors": VectorsBlock | None,
        "defects": NotRequired[list[Any] | None],
    },
)


class RunOutcome(TypedDict):
    outcome: str
    observed: str


class Certificate(TypedDict):
    source: str
    label: str
    raw_sha256: str


class ClassCounts(TypedDict):
    full_raw: int
    preview_only: int
    vector_only: int
    missing: int


class Report(TypedDict):
    revision: int
    sources: list[Classification]
    full_raw: list[str]
    preview_only: list[str]
    vector_only: list[str]
    missing: list[str]
    source_fidelity_classes: ClassCounts


class Contribution(TypedDict):
    stages: list[str]
    grants: list[str]


ANSWERS: dict[str, Any] = {
    "admit": Admission,
    "to_legacy": dict[str, Any],
    "recall_legacy": list[Record],
    "audit_source": Classification,
    "run": dict[str, RunOutcome],
    "certify": Certificate,
    "report": Report,
    "write": Any,
    "recall": list[StoredRecord],
    "flush": Any,
    "discard": Any,
    "delete": Any,
    "records": list[StoredRecord],
    "forget": Any,
    "recall_where": list[StoredRecord],
    "recall_page": Page,
    "sweep_expired": Any,
    "append_messages": Any,
    "read_messages": list[Message],
    "pop_message": Message | None,
    "clear_messages": Any,
    "contribute": Contribution,
    "run_turn": list[str],
    "parts_called": list[str],
}


_USUAL_VALUES = {"layer": "semantic", "salience": 0.5, "origin": ""}


def as_held(record: Any, traits: Traits) -> Any:
    """The record as rules compare it: with the usual value in each field that the store does not hold."""
    if not isinstance(record, dict):
        return record
    held = record | {name: value for name, value in _USUAL_VALUES.items() if name not in traits.fields}
    if not traits.metadata or held.get("metadata") in (None, {}):
        held.pop("metadata", None)
    held.pop("ttl", None)
    return held


def as_sent(records: list[Any], traits: Traits) -> list[Any]:
    """An adapter can count on the keys that its traits ask for."""
    promised: dict[str, Any] = {"metadata": {}} if traits.metadata or traits.filters else {}
    promised |= {"ttl": None} if traits.expires != "never" else {}
    return [each | {key: each.get(key, copy(empty)) for key, empty in promised.items()} for each in records]


def checked_answer(method: str, answer: Any, traits: Traits) -> Any:
    if method in ("recall", "records", "recall_where") and isinstance(answer, list):
        answer = [as_held(record, traits) for record in answer]
    elif method == "recall_page" and isinstance(answer, dict) and isinstance(answer.get("records"), list):
        answer = answer | {"records": [as_held(record, traits) for record in answer["records"]]}
    try:
        return msgspec.convert(answer, ANSWERS[method])
    except (msgspec.ValidationError, UnicodeError, OverflowError) as error:
        raise MalformedAnswer(f"the answer of {method}() has the wrong shape: {error}") from None
