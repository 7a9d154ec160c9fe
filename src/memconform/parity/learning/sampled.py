"""A side while its mapping is learned, and what the names of its fields suggest."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any

from memconform.base.errors import InputError
from memconform.parity.levels import Owners, with_parts
from memconform.parity.mapping import SideSettings
from memconform.parity.side import Side
from memconform.parity.values import Fields
from memconform.stores.source import Layout

Pairs = list[tuple[Fields, Fields]]  # sampled rows, each with the row that it most likely became

# What applications call an owner, root first. Each may be followed by "id".
KINDS = (
    *("tenant", "org", "organization", "organisation", "workspace", "account", "customer", "project", "app"),
    *("user", "username", "owner", "agent", "assistant", "run", "session", "thread", "conversation"),
)
_ONLY_WITH_ID = {"project", "app", "assistant", "run", "conversation"}  # alone, these are often plain labels
_KIND_BY_NAME = {f"{kind}id": kind for kind in KINDS} | {k: k for k in KINDS if k not in _ONLY_WITH_ID}
_FIELDS_LISTED = 12


@dataclass(frozen=True)
class SampledSide:
    rows: Side
    settings: SideSettings
    word: str  # "before" or "after"
    sample: list[Fields]

    @classmethod
    def checked(cls, rows: Side, settings: SideSettings, word: str) -> "SampledSide":
        side = cls(rows, settings, word, [with_parts(fields, rows.layout) for fields in rows.sample])
        owners = Owners(rows.layout, settings.levels)
        if rows.layout.scope and settings.levels:
            raise InputError(f"the rows {word} name their own scope, so {side.flag('levels')} does not apply")
        if owners.parts and not rows.layout.namespace:
            raise InputError(
                f"the rows {word} have no namespace, so their levels are FIELD=KIND: user_id=user"
            )
        for name in (settings.id_field, settings.text_field, *owners.fields):
            if name is not None:
                require_field(name, rows.names, word)
        return side

    @property
    def layout(self) -> Layout:
        return self.rows.layout

    @cached_property
    def values(self) -> dict[str, list[Any]]:
        """Of each field that has any in the sample."""
        values: dict[str, list[Any]] = {}
        for fields in self.sample:
            for name, value in fields.items():
                if value is not None:
                    values.setdefault(name, []).append(value)
        return values

    def flag(self, name: str) -> str:
        return f"--after-{name}" if self.word == "after" else f"--{name}"


def require_field(name: str, names: Collection[str], word: str) -> None:
    if name not in names:
        close = get_close_matches(name, names, n=1)
        hint = f"did you mean {close[0]}?" if close else f"they have {listed(names)}"
        raise InputError(f"no row {word} has the field {name}; {hint}")


def listed(names: Iterable[str]) -> str:
    ordered = list(names)
    return ", ".join(ordered[:_FIELDS_LISTED]) + ", ..." * (len(ordered) > _FIELDS_LISTED)


def kind_named(name: str) -> str | None:
    """`userId`, `metadata.user_id` and `user.id` all name a user."""
    parent = name.rpartition(".")[0]
    return _KIND_BY_NAME.get(f"{leaf(parent)}id" if leaf(name) == "id" else leaf(name))


@lru_cache(maxsize=1 << 16)
def leaf(name: str) -> str:
    """`metadata.created_at` and `createdAt` have one leaf."""
    return squashed(name.rpartition(".")[2])


def squashed(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold() or name
