"""What reading one side's files and tables showed, besides their rows."""

from collections import Counter
from dataclasses import dataclass, field

from memconform.rows.pages import Page
from memconform.stores.source import Companion


@dataclass
class Findings:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # by source and format
    warnings: list[str] = field(default_factory=list)
    companions: list[Companion] = field(default_factory=list)
    pages: list[Page] = field(default_factory=list)
    counted: int = 0  # rows that were held to their store's own count
    has_csv: bool = False
