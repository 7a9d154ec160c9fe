"""Stand-ins for text, since a snapshot is committed and read by people who may not see the corpus."""

import hashlib
import json
from typing import Any

_QUOTED_CHARS = 12


def digest(value: Any) -> str:
    """Short enough to read in a diff; 64 bits still make an unnoticed change implausible."""
    canonical = json.dumps(value, sort_keys=True, default=repr)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()[:16]}"


def quotes(message: str, text: str) -> bool:
    """Whether the message repeats a stretch of the text, or all of a short one."""
    size = min(_QUOTED_CHARS, len(text))
    return size > 0 and any(message[start : start + size] in text for start in range(len(message) - size + 1))
