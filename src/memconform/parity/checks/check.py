"""What a check says: which pairs it must see, which differences it finds, what it asks and compared."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from memconform.parity.comparison import Comparison
from memconform.parity.differences import Difference
from memconform.parity.questions import Question
from memconform.stores.source import Scope, StoredRow

Lines = Iterable[str | tuple[str, str]]  # what was compared; or what was not, and why


class Pair(NamedTuple):
    old: StoredRow
    new: StoredRow
    was: Scope | None  # where each is served; None is to nobody
    now: Scope | None
    is_guess: bool
    copies: Collection[Scope]  # other places that now serve this row's id with its text
    number: int  # of the row before

    @property
    def is_served(self) -> bool:
        return self.was is not None or self.now is not None

    @property
    def is_kept_hidden(self) -> bool:
        """Such a row can come back, as when its expiry is lifted. So its text and its owner count."""
        return bool(self.old.hidden and self.new.hidden)


class Check:
    """Its methods are called in this order. `pairing.py` names the tables that its SQL can use."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison

    def suspects(self) -> Iterable[str]:
        """Queries for the numbers of the rows before in which it may find a difference."""
        return ()

    def of_pair(self, pair: Pair) -> Iterable[Difference]:
        return ()

    def of_missing(self, old: StoredRow, copies: Collection[Scope], number: int) -> Iterable[Difference]:
        """Find the differences of a row before that has no partner."""
        return ()

    def of_store(self) -> Iterable[Difference]:
        """Find the differences that need the check's own queries or searches."""
        return ()

    def objections(self) -> Iterable[str]:
        """What fails parity without being one row's difference."""
        return ()

    def questions(self) -> Iterable[Question]:
        """What it could not judge, and the user has not set aside."""
        return ()

    def warnings(self) -> Iterable[str]:
        """Signs that the rows are not the whole store."""
        return ()

    def coverage(self) -> Lines:
        return ()

    def field_rows(self) -> Mapping[str, int]:
        """Each field that it compared, with the number of rows."""
        return {}
