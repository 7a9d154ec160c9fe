"""A legacy entry beside what must become of it.

The answer is never computed from the entry. A row starts from the record that it must yield, and each later
edit says whether it keeps that answer.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Final

from msgspec.structs import replace

from memconform_suite.answers import Scope
from memconform_suite.cases import Case, without_some
from memconform_suite.legacy.visibility import wire_form

LAYERS: Final = ("semantic", "episodic", "procedural", "prospective", "working")
ROOT: Final = [["tenant", "acme"]]
USER: Final = [*ROOT, ["user", "ann"]]

# New values for an entry's fields. "metadata.x" reaches inside, and ABSENT removes the field.
Edit = Mapping[str, Any]
ABSENT: Final = object()
PATH: Final = "metadata.scope_path"


class Expected(Case):
    """A record but for its salience, whose formula is open."""

    record_id: str
    layer: str
    text: str
    scope: Scope
    origin: str


class Row(Case):
    """`record` is None if the entry must be excluded. If `optional`, it may be excluded instead."""

    entry: Any
    record: Expected | None = None
    optional: bool = False

    def edited(self, edit: Edit) -> "Row":
        """After an edit that leaves the answer as it is."""
        entry = dict(self.entry)
        for name, value in edit.items():
            outer, _, key = name.rpartition(".")
            holder = entry
            if outer:
                holder = entry[outer] = dict(entry.get(outer) or {})
            holder[key] = value
            if value is ABSENT:
                del holder[key]
        return replace(self, entry=entry)

    def spoiled(self, edit: Edit) -> "Row":
        """After an edit that gets the entry excluded."""
        return Row(self.edited(edit).entry)

    def doubted(self, edit: Edit) -> "Row":
        """After an edit for which both exclusion and the same record are right."""
        return replace(self.edited(edit), optional=True)


class Batch(Case):
    """The entries of one call."""

    rows: list[Row]

    def smaller(self) -> Iterator["Batch"]:
        return (Batch(list(rows)) for rows in without_some(tuple(self.rows)))


class Comparison(Case):
    """Entries whose records are compared with one another, so that none can be left out."""

    rows: list[Row]


class Calls(Case):
    """Batches for one adapter, in turn."""

    batches: list[Batch]
    reopen: bool = False

    def smaller(self) -> Iterator["Calls"]:
        return (Calls(batches, self.reopen) for batches in smaller_lists(self.batches))


def smaller_lists(calls: list[Any]) -> Iterator[list[Any]]:
    """Fewer calls, and then the same calls with one of them smaller."""
    yield from map(list, without_some(tuple(calls)))
    for at, call in enumerate(calls):
        yield from ([*calls[:at], smaller, *calls[at + 1 :]] for smaller in call.smaller())


def good_row(
    id: str,
    scope: Scope = ROOT,
    *,
    text: str | None = None,
    layer: str = "semantic",
    origin: str = "",
    record_id: str | None = None,
) -> Row:
    """An entry that must be admitted, with its scope spelled out as a path."""
    text = f"text of {id}" if text is None else text
    metadata = {"scope_path": wire_form(scope)}
    if origin:
        metadata["origin"] = origin
    if record_id:
        metadata["record_id"] = record_id
    entry = {"id": id, "tenant_id": scope[0][1], "layer": layer, "content": text, "metadata": metadata}
    return Row(entry, Expected(record_id or id, layer, text, scope, origin))
