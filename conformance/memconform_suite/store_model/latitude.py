"""Where the contract leaves a store a choice."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from memconform_suite.answers import Record, Scope
from memconform_suite.store_model.conditions import Condition, parts_of
from memconform_suite.traits import Traits

# The contract lets a store refuse an "oversized" value. Nothing up to these sizes, in bytes, is one.
MAX_TEXT = 1000
MAX_ID = 64
MAX_DEPTH = 8  # of a scope, and of metadata
MAX_METADATA = 4000
# Up to this size, each node of a graph index links to every other. Beyond it, some cannot be reached.
_MAX_SEARCHED_WHOLLY = 16

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]+")
_PLAIN_WORD = re.compile(r"[a-z]{4,}")
_KEYWORD = re.compile(r"\b[A-Za-z]{5,20}\b")  # a shorter one may be a stop word
_WORDS_READ = 170  # embedding models cut a long cue


def may_refuse(record: Record) -> bool:
    """Whether the record has an empty or oversized value, a NUL or a lone surrogate, or has expired."""
    extras: Any = record
    return (
        _may_refuse_scope(record["scope"])
        or _may_refuse_value(record["record_id"], MAX_ID)
        or may_refuse_text(record["text"])
        or len(record["origin"].encode()) > MAX_ID
        or (bool(extras.get("metadata")) and _may_refuse_metadata(extras["metadata"]))
        or (extras.get("ttl") is not None and extras["ttl"] <= 0)
    )


def may_refuse_text(text: str) -> bool:
    return _may_refuse_value(text, MAX_TEXT)


def _may_refuse_metadata(metadata: dict[str, Any]) -> bool:
    # With escapes and spaces, as the longest usual spelling has them.
    return _is_rare_json(metadata, 1) or len(json.dumps(metadata)) > MAX_METADATA


def _is_rare_json(value: Any, depth: int) -> bool:
    if isinstance(value, dict) and any(not key or _is_unstorable(key, MAX_ID) for key in value):
        return True
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth >= MAX_DEPTH or any(_is_rare_json(item, depth + 1) for item in items)
    if isinstance(value, str):
        return _is_unstorable(value, MAX_TEXT)
    return isinstance(value, int) and not -(2**63) <= value < 2**63


def has_long_integer(value: Any) -> bool:
    """JavaScript rounds these as it reads them, so they are not sent to an adapter in another language."""
    return any(type(each) is int and abs(each) >= 2**53 for each in leaves(value))


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def may_refuse_condition(where: Condition, traits: Traits, scope: Scope) -> bool:
    own_keys = {*traits.reserved, *(name for kind, _ in scope for name in (kind, f"{kind}_id"))}
    return any(
        part["op"] not in traits.filters
        or part.get("key") in own_keys
        or part.get("value") == []
        or ("of" in part and part is not where)
        for part in parts_of(where)
    )


def _may_refuse_scope(scope: Scope) -> bool:
    return len(scope) > MAX_DEPTH or any(_may_refuse_value(part, MAX_ID) for level in scope for part in level)


def _may_refuse_value(value: str, longest: int) -> bool:
    return not value.strip() or _is_unstorable(value, longest)


def _is_unstorable(value: str, longest: int) -> bool:
    return bool(_UNSTORABLE.search(value)) or len(value.encode()) > longest


def is_plain(scope: Scope) -> bool:
    """At the core level a store may refuse any other scope."""
    has_plain_names = all(_PLAIN_NAME.fullmatch(part) for level in scope for part in level)
    return has_plain_names and not _may_refuse_scope(scope)


def holds_any(scope: Scope, characters: str) -> bool:
    return any(character in part for character in characters for level in scope for part in level)


def may_miss(traits: Traits, records: int) -> bool:
    """Whether a store that has held so many records may miss an exact match."""
    return traits.index == "approximate" and records > _MAX_SEARCHED_WHOLLY


def has_keyword(text: str) -> bool:
    """A store that searches by keywords need not find any other text."""
    return bool(_KEYWORD.search(text))


def stems(cue: str) -> set[str]:
    """The beginnings of those words that any tokenizer and stemmer would keep."""
    return {word[:4] for word in cue.split()[:_WORDS_READ] if _PLAIN_WORD.fullmatch(word)}


def is_weaker(text: str, cue_stems: set[str]) -> bool:
    """Whether the text surely lacks a word of the cue. Any other may tie with an exact match."""
    folded = unicodedata.normalize("NFKD", text).casefold().encode("ascii", "ignore").decode()
    return any(stem not in folded for stem in cue_stems)
