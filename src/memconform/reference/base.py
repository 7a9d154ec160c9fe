from pathlib import Path
from typing import Any, Final

# Of the store and of the audit alike.
PROMISES: Final[dict[str, Any]] = {"threads": True, "processes": True, "crashes": True}


class FamilyAdapter:
    """Holds the folder. Each family opens its state there on first use, so unused families cost nothing."""

    def __init__(self, workdir: Path) -> None:
        self.workdir = workdir
