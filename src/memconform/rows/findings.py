"""What reading one side's files and tables showed, besides their rows."""

from collections import Counter
from dataclasses import dataclass, field

from memconform.rows.pages import Page
from memconform.stores.row import ENTRIES, EXPORT, NODES, VECTORS
from memconform.stores.source import Companion


@dataclass
class ReadFindings:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # by source and format
    warnings: list[str] = field(default_factory=list)
    companions: list[Companion] = field(default_factory=list)
    pages: list[Page] = field(default_factory=list)
    counted: int = 0  # rows that were held to their store's own count
    csv_files: set[str] = field(default_factory=set)
    binary_columns: set[str] = field(default_factory=set)


def are_two_tables(counts: Counter[tuple[str, str]], *sources: str) -> bool:
    """symfonic keeps a memory in both of its tables, and each may be dumped in any of its formats."""
    one, other = ({format for name, format in counts if name == source} for source in sources)
    return VECTORS in one ^ other and one | other <= {ENTRIES, NODES, VECTORS, EXPORT}
