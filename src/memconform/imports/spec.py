"""Where an import is, how to read it, and what the user has set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from memconform.base.errors import InputError
from memconform.source_audit.reading.entries import TYPES

# What `--ignore` takes.
IGNORABLE: Final = (
    *("uuid", "type", "timestamp", "tools", "label", "copy", "sha256", "order"),
    "text-order",
    *("other-lines", "other-sources", "newer", "unread-lines", "unread-rows", "earlier-record"),
    *("preview-only", "vector-only"),
)


@dataclass(frozen=True)
class ImportSpec:
    names: Sequence[str]
    fields: Mapping[str, str | None] = field(default_factory=dict)  # the path for a role, such as "text"
    unordered: bool = False  # the order of a file's rows means nothing
    allow_outside: bool = False
    null: str | None = None  # the word for no value in CSV
    ignore: Sequence[str] = ()
    ignore_field: Sequence[str] = ()  # paths in the import's rows
    ignore_source: Sequence[str] = ()
    type_name: Sequence[str] = ()  # each as `user=human`

    def __post_init__(self) -> None:
        if "" in self.names:  # as a path it would be the current folder
            raise InputError("the name of the import is empty; is a variable unset?")
        if unknown := [name for name in self.ignore if name not in IGNORABLE]:
            raise InputError(
                f"'{unknown[0]}' cannot be ignored; choose from {', '.join(IGNORABLE)}. "
                "For a field of the import, there is --ignore-field"
            )
        pairs = {pair.partition("=")[::2] for pair in self.type_name}
        if not all(kind in TYPES and name for kind, name in pairs):
            raise InputError(f"give a type's name as in user=human; the types are {', '.join(TYPES)}")
        renamed = dict(pairs)
        if len({renamed.get(kind, kind) for kind in TYPES}) < len(TYPES) or len(renamed) < len(pairs):
            raise InputError("each type needs one name, which no other type has")

    @property
    def named(self) -> dict[str, str]:
        return {role: path for role, path in self.fields.items() if path is not None}

    @property
    def types(self) -> dict[str, str]:
        """The type that each of the import's names stands for. A renamed type has only its new name."""
        renamed = dict(pair.split("=", 1) for pair in self.type_name)
        return dict.fromkeys(renamed, "?") | {name: kind for kind, name in renamed.items()}
