"""One thing that a migration did to one row. A row that moved sideways is both widened and lost."""

import json
from typing import Any, Final, Literal, get_args

import msgspec

from memconform.stores.source import Scope

Kind = Literal["widened", "lost", "changed", "extra", "ambiguous"]
KINDS: Final[tuple[Kind, ...]] = get_args(Kind)
MEANINGS: Final[dict[Kind, str]] = {
    "widened": "some query newly sees the row",
    "lost": "some query no longer sees the row",
    "changed": "the text or a field differs",
    "extra": "no legacy row matches",
    "ambiguous": "the id does not tell which row is which",
}


class Difference(msgspec.Struct, frozen=True, gc=False):
    """`source` and `line` locate the row before, or for an extra one, the row after."""

    kind: Kind
    record_id: str
    source: str | None
    line: int | None
    before: Scope | None  # None: nobody
    after: Scope | None
    query: Scope | None  # one that newly sees the row, or no longer does
    detail: str
    cause: str = "changed"
    field: str | None = None
    layer: str | None = None
    values: tuple[Any, Any] | None = None  # before and after; only if the user asks

    @property
    def row(self) -> tuple[object, ...]:
        """Equal for the differences of one row."""
        return self.record_id, self.source, self.line, self.before

    @property
    def home(self) -> Scope | None:
        return self.after if self.before is None else self.before

    def to_json(self) -> dict[str, Any]:
        fields = msgspec.structs.asdict(self)
        for name in ("before", "after", "query"):
            fields[name] = None if fields[name] is None else [list(level) for level in fields[name]]
        if self.values is None:
            del fields["values"]
        else:  # JSON has no NaN
            fields["values"] = json.loads(json.dumps(self.values), parse_constant=str)
        return fields
