"""Guessing from a name alone. A guess only ever leads to a question."""

import re
from functools import lru_cache

_OWNER = re.compile(
    "scope|namespace|owner|^(sub|parent)?(user|agent|run|session|thread|conversation|app|org|organi[sz]ation"
    "|team|group|project|workspace|customer|account|tenant|actor|member)(id|name|key)?$"
)


@lru_cache(maxsize=1024)
def names_an_owner(field: str) -> bool:
    """Whether a field's name suggests that it decides who sees a row."""
    return _OWNER.search(re.sub("[^a-z]", "", field.lower())) is not None
