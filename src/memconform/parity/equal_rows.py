"""Telling equal rows apart by their links. Any of them may be paired with any, so links may choose."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Final

from memconform.parity.workspace import Workspace

# Of a row before. Rows that agree in it can change partners, and no check but that of links would notice.
LIKENESS: Final = "hash(id, scope, hidden, text, rest, dimensions, near0, near1)"


def pair_twins_by_links(workspace: Workspace) -> bool:
    """Whether any link touches such rows. `told_apart` then has a `likeness` that counts their links."""
    # A row before is its number, and a row after is below zero.
    workspace.run(f"""
        CREATE TABLE alike AS
        SELECT n AS old, -1 - new AS new, min(n) OVER (PARTITION BY {LIKENESS}) AS first
        FROM left_olds LEFT JOIN loose_pairs ON n = old WHERE id = 0
        QUALIFY count(*) OVER (PARTITION BY {LIKENESS}) > 1;
        CREATE VIEW alike_rows AS SELECT old FROM alike UNION ALL SELECT new FROM alike WHERE new NOT NULL
    """)
    if not workspace.one("SELECT count(*) FROM alike"):
        return False
    label = "hash(link, if(is_nested, 0, slot))"  # the keys of an object may come in any order
    edges = workspace.rows(f"""
        FROM (
            SELECT n, {label}, target FROM old_edges UNION ALL
            SELECT -1 - n, {label}, -1 - target FROM new_edges
        ) t(source, label, target)
        WHERE target NOT NULL AND (source IN (FROM alike_rows) OR target IN (FROM alike_rows))
    """)
    graph = _Graph(edges)
    if not graph.neighbours:
        return False
    workspace.fill("touched", {"new": "INTEGER"}, ((-1 - row,) for row in graph.neighbours if row < 0))
    graph.colours |= workspace.rows("SELECT -1 - new, old FROM pairs SEMI JOIN touched USING (new)")
    graph.group(workspace.rows("SELECT old, new, first FROM alike ORDER BY old"))
    graph.refine(graph.rank)
    likenesses = [(row, graph.colours[row]) for row in graph.rank if row >= 0]
    workspace.fill("likenesses", {"n": "INTEGER", "likeness": "BIGINT"}, likenesses)
    workspace.fill("relinked", {"old": "INTEGER", "new": "INTEGER"}, graph.pairs())
    workspace.run("""
        INSERT INTO told_apart SELECT n, hash(likeness) FROM likenesses;
        DELETE FROM loose_pairs WHERE old IN (SELECT old FROM alike);
        INSERT INTO loose_pairs SELECT old, new, false FROM relinked
    """)
    return True


class _Graph:
    """Colour refinement of both sides at once. Rows of one colour are not yet told apart."""

    def __init__(self, edges: Iterable[tuple[int, int, int]]) -> None:
        self.neighbours = defaultdict[int, list[tuple[int, int]]](list)
        for source, label, target in edges:
            self.neighbours[source].append((2 * label, target))
            self.neighbours[target].append((2 * label + 1, source))
        self.colours: dict[int, int] = {}  # a row before that has none is its own
        self.rank: dict[int, int] = {}  # of each twin: equal for those that were paired so far
        self._groups: dict[int, set[int]] = {}  # by their colour

    def group(self, twins: Iterable[tuple[int, int | None, int]]) -> None:
        groups = defaultdict(set)
        for old, new, first in twins:
            for row in (old,) if new is None else (old, new):
                self.rank[row] = old
                groups[first].add(row)
        for rows in groups.values():
            self._colour(rows)

    def refine(self, touched: Iterable[int]) -> None:
        """Only rows beside a new colour are looked at again, and the largest part keeps its colour."""
        while touched:
            parts = defaultdict[int, defaultdict[object, set[int]]](lambda: defaultdict(set))
            for row in touched:
                around = sorted((label, self.colours.get(each, each)) for label, each in self.neighbours[row])
                parts[self.colours[row]][tuple(around)].add(row)
            moved = [row for colour, its in parts.items() for row in self._split(colour, its.values())]
            touched = self._twins_beside(moved)

    def pairs(self) -> list[tuple[int, int]]:
        """Where links leave a choice, one pair is chosen, and its links decide what they can."""
        found: list[tuple[int, int]] = []
        for row in sorted(self.rank, key=self.rank.__getitem__):
            if row >= 0 and self.neighbours[row] and (new := self._partner(row)) is not None:
                self._groups[self.colours[row]] -= {row, new}
                self._colour({row, new})
                self.refine(self._twins_beside((row, new)))
        for rows in self._groups.values():
            ordered = sorted(rows, key=self.rank.__getitem__)
            found += zip(
                [row for row in ordered if row >= 0], [-1 - row for row in ordered if row < 0], strict=False
            )
        return found

    def _partner(self, row: int) -> int | None:
        rows = self._groups[self.colours[row]]
        return next((each for each in rows if each < 0), None) if len(rows) > 2 else None

    def _split(self, colour: int, parts: Iterable[set[int]]) -> Iterable[int]:
        """A part with more rows on one side shows a fault. It stays, so that the fault does not spread."""
        rest, even = (
            self._groups[colour],
            [part for part in parts if 2 * sum(r < 0 for r in part) == len(part)],
        )
        for part in even:
            rest -= part
        largest = max([rest, *even], key=len)
        self._groups[colour] = largest
        for part in (rest, *even):
            if part and part is not largest:
                self._colour(part)
                yield from part

    def _colour(self, rows: set[int]) -> None:
        colour = (1 << 32) + len(self._groups)  # beyond the number of any row
        self._groups[colour] = rows
        self.colours |= dict.fromkeys(rows, colour)

    def _twins_beside(self, rows: Iterable[int]) -> set[int]:
        return {each for row in rows for _, each in self.neighbours[row] if each in self.rank}
