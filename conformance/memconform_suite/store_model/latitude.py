"""Where the contract leaves a store a choice."""

import re
import unicodedata

from memconform_suite.answers import Record, Scope
from memconform_suite.traits import Traits

# The contract lets a store refuse an "oversized" value. Nothing up to these sizes, in bytes, is one.
MAX_TEXT = 1000
MAX_ID = 64
MAX_DEPTH = 8
# Up to this size, each node of a graph index links to every other. Beyond it, some cannot be reached.
_MAX_SEARCHED_WHOLLY = 16

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]+")
_PLAIN_WORD = re.compile(r"[a-z]{4,}")
_KEYWORD = re.compile(r"\b[A-Za-z]{5,20}\b")  # a shorter one may be a stop word
_WORDS_READ = 170  # embedding models cut a long cue


def may_refuse(record: Record) -> bool:
    """Whether the record has an empty or oversized value, a NUL or a lone surrogate."""
    return (
        _may_refuse_scope(record["scope"])
        or _may_refuse_value(record["record_id"], MAX_ID)
        or _may_refuse_value(record["text"], MAX_TEXT)
        or len(record["origin"].encode()) > MAX_ID
    )


def _may_refuse_scope(scope: Scope) -> bool:
    return len(scope) > MAX_DEPTH or any(_may_refuse_value(part, MAX_ID) for level in scope for part in level)


def _may_refuse_value(value: str, longest: int) -> bool:
    return not value.strip() or bool(_UNSTORABLE.search(value)) or len(value.encode()) > longest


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
