from pathlib import Path


class FamilyAdapter:
    """Holds the folder. Each family opens its state there on first use, so unused families cost nothing."""

    def __init__(self, workdir: Path) -> None:
        self.workdir = workdir
