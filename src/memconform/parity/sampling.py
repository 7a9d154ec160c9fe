"""Which rows are searched for, and with which cues of the user's own."""

from dataclasses import dataclass

from memconform.base.errors import InputError
from memconform.parity.cue_file import KnownAnswer
from memconform.parity.workspace import Workspace, listed_numbers

DEFAULT_SEARCHES = 10_000  # each may cost a call of an embedder; past it, the verdict names the sample
OWNERS_FOR_EACH_CUE = 20  # enough for an average, since each owner multiplies the searches


@dataclass(frozen=True)
class Sampling:
    searches: int | None = DEFAULT_SEARCHES  # rows; None is all
    seed: int = 0
    cues: tuple[str | KnownAnswer, ...] = ()
    min_overlap: float | None = None
    first: tuple[int, ...] = ()  # the numbers of rows before that are drawn ahead of all others

    def __post_init__(self) -> None:
        if self.min_overlap is not None and not self.cues:
            raise InputError("--min-overlap needs --cues")

    @property
    def plain_cues(self) -> list[str]:
        return [cue for cue in self.cues if isinstance(cue, str)]

    @property
    def questions(self) -> list[KnownAnswer]:
        return [cue for cue in self.cues if isinstance(cue, KnownAnswer)]

    def drawn(self, workspace: Workspace, columns: str, rows: str) -> list[tuple[int, ...]]:
        """One row of every owner, then a second of each, and so on. The seed orders owners and rows.

        `rows` is SQL in which `a` is the row before.
        """
        seed = f"'{self.seed}'"
        turn = f"row_number() OVER (PARTITION BY a.owner ORDER BY hash(a.text, {seed}), a.n)"
        ahead = f"a.n NOT IN ({listed_numbers(self.first)}), " * bool(self.first)
        limit = "" if self.searches is None else f"LIMIT {self.searches}"
        return list(
            workspace.rows(
                f"SELECT {columns} FROM {rows} ORDER BY {ahead}{turn}, hash(a.owner, {seed}) {limit}"
            )
        )
