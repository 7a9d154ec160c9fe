"""How to read rows, as the user says."""

from dataclasses import dataclass

from memconform.base.errors import InputError
from memconform.rows.formats import DECLARED
from memconform.rows.places import NOWHERE, RowPaths
from memconform.scope import is_scope_part


@dataclass(frozen=True)
class RowMapping:
    """How to read rows. Only `format` and `null` apply to every format; the rest is for mem0 and LangGraph.

    `levels` is root first: `FIELD=KIND` for mem0; for LangGraph a kind for each part of the
    namespace, or `-` for a part that is no level. Fields may be dotted paths.
    `null` is the word for "no value" in a CSV file; "" says that the file has no such word.
    `rows_at` names the places inside each document that hold its rows.
    """

    format: str | None = None
    levels: tuple[str, ...] = ()
    id_field: str | None = None
    text_field: str | None = None
    null: str | None = None
    rows_at: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.format not in (None, *DECLARED):
            raise InputError(f"unknown format {self.format}; choose from {', '.join(DECLARED)}")
        for level in self.levels:
            if not all(map(is_scope_part, level.split("=", 1))):
                raise InputError(f"the level {level!r} is neither KIND nor FIELD=KIND")
        RowPaths.parsed(self.rows_at)

    @property
    def has_places(self) -> bool:
        return self.rows_at not in ((), (NOWHERE,))

    @property
    def overrides(self) -> bool:
        return bool(self.levels or self.id_field or self.text_field)

    @property
    def level_fields(self) -> tuple[str, ...]:
        return tuple(level.partition("=")[0] for level in self.levels if "=" in level)

    @property
    def named_fields(self) -> tuple[str, ...]:
        return (*self.level_fields, *filter(None, (self.id_field, self.text_field)))
