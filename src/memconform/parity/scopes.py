"""Scopes as people read them."""

import json
import re
import unicodedata
from operator import itemgetter

from memconform.parity.words import UNSPACED, shown_id
from memconform.stores.source import Scope

_kind = itemgetter(0)
_PLAIN = re.compile(r"[\w.@:+-]+", re.ASCII)
_INVISIBLE = re.compile("[\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0f]")  # though Python calls them printable


def format_scope(scope: Scope | None) -> str:
    """`tenant=acme/user=ann`. Odd parts are quoted, so that lookalikes can be told apart."""
    if not scope:
        return "nobody" if scope is None else "no owner"
    return "/".join("=".join(map(quoted, level)) for level in scope)


def shown_scope(scope: Scope) -> Scope:
    """Replace each id that may be a memory's text by a hash."""
    return tuple((kind, shown_id(id)) for kind, id in scope)


def quoted(part: str) -> str:
    return part if _PLAIN.fullmatch(part) else json.dumps(part, ensure_ascii=_may_deceive(part))


def _may_deceive(part: str) -> bool:
    """Whether another id could look the same: by an unseen character, an accent, or a second alphabet."""
    if not (part.isprintable() and unicodedata.is_normalized("NFC", part)) or _INVISIBLE.search(part):
        return True
    letters = filter(str.isalpha, UNSPACED.sub("", part))
    return len({unicodedata.name(letter, "").partition(" ")[0] for letter in letters} - {"HANGUL"}) > 1


def kinds_of(scope: Scope) -> tuple[str, ...]:
    return tuple(map(_kind, scope))
