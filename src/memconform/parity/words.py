"""Telling a sentence from a name, also in a script that has no spaces."""

import re
from hashlib import sha256

_IDEOGRAPHS = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_LETTERS = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff"  # Thai, Lao, Tibetan, Burmese, Khmer and kana
UNSPACED = re.compile(f"[{_IDEOGRAPHS}{_LETTERS}]")
_IDEOGRAPH = re.compile(f"[{_IDEOGRAPHS}]")
_IDEOGRAPHS_IN_WORD, _LETTERS_IN_WORD = 2, 4
_SENTENCE_WORDS = 4


def words_in(text: str) -> float:
    if text.isascii():
        return len(text.split())
    spaced, unspaced = UNSPACED.subn(" ", text)
    ideographs = len(_IDEOGRAPH.findall(text))
    return len(spaced.split()) + ideographs / _IDEOGRAPHS_IN_WORD + (unspaced - ideographs) / _LETTERS_IN_WORD


def is_sentence(text: str) -> bool:
    return words_in(text) >= _SENTENCE_WORDS


def is_phrase(text: str) -> bool:
    """More than one word, as no id has."""
    return " " in text or bool(UNSPACED.search(text))


def hashed(text: str) -> str:
    """As a report shows it."""
    return f"hash:{sha256(text.encode(errors='surrogatepass')).hexdigest()[:16]}"


def shown_id(id: str) -> str:
    """Hash an id from the mapping file if it may be text, since its rows are not at hand."""
    return hashed(id) if is_sentence(id) else id
