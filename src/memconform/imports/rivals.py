"""Fields of an import that may be what the application serves, while a kept copy was compared.

These are guesses, so they only ever ask.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from memconform.base.text import counted
from memconform.parity.guesses import TEXT_NAMES, leaf
from memconform.parity.questions import Question
from memconform.parity.values import Fields, instant_of
from memconform.source_audit.reading.entries import TYPES, time_of

_ROLES = ("text", "type", "timestamp", "source", "uuid")
_SAMPLE = 1000  # rows in which a field may show that it is like a role


class RivalFields:
    def __init__(self) -> None:
        self._rows = Counter[str]()  # that have a value for each role
        self._equal = Counter[tuple[str, str]]()  # in how many of them, by path and role
        self._alike = Counter[tuple[str, str]]()  # likewise, in the sample

    def add(self, fields: Fields, spare: Sequence[str], paths: Mapping[str, str]) -> None:
        """`paths` has the field of each role, and `spare` the fields that have none."""
        for role in _ROLES:
            if role not in paths or not (compared := fields[paths[role]]):
                continue
            self._rows[role] += 1
            for path in spare:
                value = fields[path]
                if self._rows[role] <= _SAMPLE:
                    is_above = path.count(".") < paths[role].count(".")
                    self._alike[path, role] += _is_alike(role, path, value, compared, is_above=is_above)
                if self._alike[path, role]:
                    is_equal = value == compared or (role == "timestamp" and _same_time(value, compared))
                    self._equal[path, role] += is_equal

    def questions(self, used: Mapping[str, str], shown: Callable[[str], str]) -> Iterator[Question]:
        """`used` has the field of each role that is in doubt."""
        copies = {path for (path, role), count in self._equal.items() if count == self._rows[role]}
        for (path, role), count in self._alike.items():
            if role in used and path not in copies and 2 * count >= min(self._rows[role], _SAMPLE):
                rows = counted(self._rows[role] - self._equal[path, role], "row")
                name = shown(path)
                question = (
                    f"The {role} was read from '{used[role]}', and '{name}' differs from that in {rows}. "
                    f"Is '{name}' what the application serves? If not, give --ignore-field {name}."
                )
                yield Question(question, (f"--{role}-field", name))


def _same_time(value: Any, compared: Any) -> bool:
    return time_of(str(value)) == time_of(str(compared))


def _is_alike(role: str, path: str, value: Any, compared: Any, *, is_above: bool) -> bool:
    """A field `is_above` if the compared one is nested deeper, as a kept copy of the whole row would be."""
    if role == "text" and leaf(path) in TEXT_NAMES:
        return True
    if not (isinstance(value, str) and isinstance(compared, str)):
        return False
    if role == "type":
        return value in TYPES
    if role == "timestamp":
        return _same_time(value, compared) or (is_above and instant_of(value) is not None)
    if role != "text":
        return value == compared
    start, text = value.strip().casefold(), compared.strip().casefold()
    is_prose = (not value or " " in value) and instant_of(value) is None
    return bool(start and (text.startswith(start) or text in start)) or (is_above and is_prose)
