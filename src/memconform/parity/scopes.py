"""Scopes as people read them."""

import json
import re
from collections.abc import Mapping
from operator import itemgetter

from memconform.stores.source import Scope

_kind = itemgetter(0)
_PLAIN = re.compile(r"[\w.@:+-]+", re.ASCII)


def spelled(scope: Scope | None) -> str:
    """`tenant=acme/user=ann`. Odd parts are quoted, so that lookalikes can be told apart."""
    if not scope:
        return "nobody" if scope is None else "no owner"
    return "/".join("=".join(map(quoted, level)) for level in scope)


def quoted(part: str) -> str:
    return part if _PLAIN.fullmatch(part) else json.dumps(part)


def kinds_of(scope: Scope) -> tuple[str, ...]:
    return tuple(map(_kind, scope))


def renamed_scope(scope: Scope, renamed: Mapping[str, Mapping[str, str]]) -> Scope:
    """With the new ids that the user listed, by kind."""
    return tuple((kind, renamed.get(kind, {}).get(id, id)) for kind, id in scope) if renamed else scope
