"""Each row as a few numbers, equal where the mapping says that two rows agree."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Final

from memconform.base.progress import Progress
from memconform.parity.levels import with_parts
from memconform.parity.mapping import Mapping
from memconform.parity.scopes import renamed_scope
from memconform.parity.side import FlatRow, Side
from memconform.parity.sketches import PROJECTIONS
from memconform.parity.values import Fields, Spelling, gist_of, hashed, id_of
from memconform.parity.workspace import Workspace
from memconform.rows.source import Scope

BEFORE: Final = 0
AFTER: Final = 1
TABLES: Final = ("olds", "news")
NOWHERE: Final = -1  # the number of a scope that no query can name

_NUMBERS = ("n", "id", "scope", "owner", "hidden", "text", "gist", "rest", "is_observed", "dimensions")
_COLUMNS = dict.fromkeys(_NUMBERS, "BIGINT") | {f"p{at}": "FLOAT" for at in range(PROJECTIONS)}
_NO_VECTOR = (0,) * (1 + PROJECTIONS)


class Keys:
    """Fills a table for each side. `id` and `rest` are 0 for a row without an id, or without other fields."""

    def __init__(self, mapping: Mapping, sides: tuple[Side, Side]) -> None:
        self.mapping, self.sides = mapping, sides
        self._mappings = mapping.before, mapping.after
        self.scopes: list[Scope] = []
        self._numbers: dict[Scope | None, tuple[int, int]] = {None: (NOWHERE, NOWHERE)}
        self.text_of = Spelling(mapping.seal).of_text

    def fill(self, workspace: Workspace, side: int, progress: Progress) -> None:
        if side == AFTER:
            known: dict[str, set[str]] = {}
            for kind, id in (level for scope in self.scopes for level in scope if len(level) == 2):
                known.setdefault(kind, set()).add(id)
            self.mapping.after.owners.known_ids = known
        workspace.fill(TABLES[side], _COLUMNS, self._keys(side, progress))

    def served(self, workspace: Workspace, side: int) -> Counter[Scope]:
        """How many rows each scope has that somebody sees."""
        return self.by_scope(workspace, f"{TABLES[side]} a WHERE NOT hidden")

    def by_scope(self, workspace: Workspace, rows: str) -> Counter[Scope]:
        counts = workspace.rows(f"SELECT a.scope, count(*) FROM {rows} GROUP BY ALL ORDER BY 1")
        return Counter({self.scopes[scope]: count for scope, count in counts})

    def scope(self, number: int | None) -> Scope | None:
        return None if number is None or number == NOWHERE else self.scopes[number]

    def home(self, side: int, fields: Fields) -> Scope | None:
        """The row's owner, also if it is hidden."""
        scope = self._mappings[side].owners.scope_of(fields)
        return scope and renamed_scope(scope, self.mapping.pins.owners) if side == BEFORE else scope

    def served_at(self, side: int, row: FlatRow) -> Scope | None:
        return None if row.hidden else self.home(side, row.fields)

    def _keys(self, side: int, progress: Progress) -> Iterator[tuple[float, ...]]:
        rows, mapping, numbers = self.sides[side], self._mappings[side], self._numbers
        named = [(pair.after if side == AFTER else pair.before, pair.meaning) for pair in self.mapping.fields]
        places: dict[str, list[int]] = {}
        for place, (name, _) in enumerate(named):
            if name is not None:
                places.setdefault(name, []).append(place)
        needs_parts = any(re.search(r"\[\d+\]$", name) for name in places)
        for number, row in enumerate(rows):
            fields = with_parts(row.fields, rows.layout) if needs_parts else row.fields
            scope = self.home(side, fields)
            if scope not in numbers:
                numbers[scope] = len(self.scopes), hashed(sorted(scope or ()))
                self.scopes.append(scope or ())
            id = id_of(fields.get(mapping.shared_id)) if mapping.shared_id else None
            text = fields.get(mapping.text)
            rest = [
                (place, meaning)
                for name, value in fields.items()
                if value is not None
                for place in places.get(name, ())
                if (meaning := named[place][1](value)) is not None
            ]
            rest.sort()  # no two have one place, so values are never compared
            yield (
                number,
                0 if id is None else hashed(id),
                *numbers[scope],
                bool(row.hidden) or scope is None,
                hashed(self.text_of(text)),
                hashed(gist_of(text) or (side, number)) if type(text) is str else -1 - side,
                hashed(rest) if rest else 0,
                row.served is not None,
                *((*row.sketch, *_NO_VECTOR)[: 1 + PROJECTIONS] if row.sketch else _NO_VECTOR),
            )
            if not number % 1000:
                progress(f"Comparing the rows {('before', 'after')[side]}", number, len(rows))
