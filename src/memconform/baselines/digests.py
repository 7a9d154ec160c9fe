"""Stand-ins for text, since a baseline is committed and read by people who may not see the corpus."""

import hashlib
import json
from typing import Any


def digest(value: Any) -> str:
    """Short enough to read in a diff; 64 bits still make an unnoticed change implausible."""
    canonical = json.dumps(value, sort_keys=True, default=repr)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()[:16]}"
