"""All that is known of one format of rows."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Any

from memconform.stores.documents import Unpack
from memconform.stores.entries import EntryOptions
from memconform.stores.row import Row
from memconform.stores.source import Layout

Fields = dict[str, Any]
Test = Callable[[Set[str]], bool]  # of the names of a row's fields
# The fields, why the store hides the row, and how the row disagrees with itself.
NormalizedRow = tuple[Fields, str | None, str | None]


def never(names: Set[str]) -> bool:
    return False


def unchanged(value: Fields) -> NormalizedRow:
    return value, None, None


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    layout: Layout
    marks: Test  # a row with these is surely of this format
    normalize: Callable[
        [Fields], NormalizedRow
    ]  # as the layout names the fields; leaves its argument as it is
    resembles: Test = never  # beside rows of this format, a row with these is a damaged one
    json_column: str | None = None  # holds an object, which some drivers dump as a string
    check_json: Callable[[str], None] | None = None  # of that string
    may_hold_mem0: bool = False  # in that column, since mem0 keeps its rows in other stores
    # Admission takes a row for this format on less than its marks, since it accounts for every row.
    hints: Test = never
    as_entry: Callable[[Any, EntryOptions, str, int], Row] | None = None
    unpack: Unpack | None = None  # its rows are documents, and this gives the rows that they hold
