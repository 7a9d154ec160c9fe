"""Whether each row of an import is under the namespace of the session that its source field names."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any

from memconform.base.text import counted
from memconform.parity.questions import Question
from memconform.parity.values import id_of

# A label of LangGraph's namespace cannot hold a dot, so an importer escapes it, replaces it or drops it.
_DOT = r"(?:%2[Ee]|[\W_]{0,3})"


class SessionNamespaces:
    """A part of the namespace stands for the session if it names an audited one in half of the rows."""

    def __init__(self, audited: Collection[str]) -> None:
        self._audited, self._rows = audited, 0
        self._naming_any = Counter[int]()  # by the part's index
        self._naming_own = Counter[int]()
        self._first_line: int | None = None
        self._first_wrong: dict[int, int | None] = {}  # the line of the first row that it does not name
        self._deepest = 0

    def add(self, namespace: Any, source: str, line: int) -> None:
        parts: Sequence[Any] = namespace if isinstance(namespace, list) else ()
        self._first_line = self._first_line or line
        for index in range(self._deepest, len(parts)) if self._rows else ():  # the earlier rows lack it
            self._first_wrong[index] = self._first_line
        self._rows, self._deepest = self._rows + 1, max(self._deepest, len(parts))
        for index in range(self._deepest):
            part = (id_of(parts[index]) or "") if index < len(parts) else ""
            is_own = bool(_pattern(source).search(part))
            self._naming_own[index] += is_own
            self._naming_any[index] += is_own or part in self._audited
            if not is_own:
                self._first_wrong.setdefault(index, line)

    def questions(self, name: str, source_field: str) -> Iterator[Question]:
        # A user may have the name of a session, so only the likeliest part counts.
        for index, rows in self._naming_any.most_common(1):
            if 2 * rows >= self._rows and (wrong := self._rows - self._naming_own[index]):
                yield Question(
                    f"'{name}.{index}' does not name the session of '{source_field}' in "
                    f"{counted(wrong, 'row')} (the first: row {self._first_wrong[index]}). Does the "
                    "application find a session by its namespace? Then those rows are in the wrong one. "
                    f"If not, give --ignore-field {name}."
                )


@lru_cache(maxsize=1024)
def _pattern(source: str) -> re.Pattern[str]:
    """Match the source alone, or after a label, as in `session:ann`."""
    return re.compile(rf"(?:^|[\W_]){_DOT.join(map(re.escape, source.split('.')))}\Z")
