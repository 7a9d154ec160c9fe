"""The repair list: which rows to delete from the store after, and which to copy to it. It holds no text."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_text
from memconform.base.versions import require_version
from memconform.parity.differences import Difference, RowName
from memconform.parity.scopes import shown_scope
from memconform.stores.source import Scope

FORMAT, VERSION = "memconform-repair", 1
_LARGEST_FILE = 256 * MIB
_OPTIONAL = ("source", "line", "position", "conversation")


class Repair(msgspec.Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    action: Literal["copy", "delete"]  # `copy` names a row before, and `delete` a row after
    id: str | int | None
    scope: Scope | None = None
    cause: str = ""
    source: str | None = None  # with `line`, where a row without an id was read
    line: int | None = None
    position: int | None = None  # among the rows inside the documents of that line, from 1
    conversation: Scope | None = None  # in place of one row, all of its messages


def repair_lines(differences: Iterable[Difference]) -> Iterator[str]:
    """All deletes come first, so that a script may work through the lines in order."""
    for action in "delete", "copy":
        seen = set[object]()
        for repair in (each for difference in differences for each in _repairs(difference)):
            name = repair.id, repair.scope, repair.source, repair.line, repair.position, repair.conversation
            if repair.action == action and name not in seen:
                seen.add(name)
                fields = msgspec.to_builtins(repair).items()
                yield json.dumps({key: item for key, item in fields if item or key not in _OPTIONAL}) + "\n"


def _repairs(difference: Difference) -> Iterator[Repair]:
    # A message that is written again goes to the end, so only writing them all restores their order.
    whole = (
        difference.conversation.name if difference.kind == "reordered" and difference.conversation else None
    )

    def repair(action: Literal["copy", "delete"], row: RowName) -> Repair:
        scope = row.scope and shown_scope(row.scope)
        if whole:
            return Repair(action=action, id=None, scope=scope, cause=difference.cause, conversation=whole)
        named = Repair(action=action, id=row.id, scope=scope, cause=difference.cause)
        if row.id is not None:
            return named
        return msgspec.structs.replace(named, source=row.source, line=row.line, position=row.position)

    old, new = difference.rows
    if old is None and new is None:  # a search served it
        id, scope, cause = difference.record_id, difference.home, difference.cause
        yield Repair(
            action="delete" if difference.kind == "extra" else "copy", id=id, scope=scope, cause=cause
        )
    is_in_place = old and new and old.is_served and set(old.place or ()) == set(new.place or ())
    has_its_id = old and new and old.id and old.id == new.id
    if is_in_place and difference.kind == "widened" and not has_its_id:
        return  # a further copy has leaked, and has a line of its own
    # A copy overwrites the row after only if that has its id and is in its place.
    if new and not (
        is_in_place and has_its_id and difference.kind not in ("ambiguous", "extra", "reordered")
    ):
        yield repair("delete", new)
    if old and (old.is_served or (new and not new.is_served)):
        yield repair("copy", old)


@dataclass(frozen=True)
class RepairList:
    """The rows of a repair list."""

    path: Path
    count: int
    ids: tuple[frozenset[str], frozenset[str]]  # before and after
    scopes: frozenset[Scope | None]  # of those without an id
    conversations: frozenset[Scope]

    def has(self, difference: Difference) -> bool:
        """An id counts under any owner, as a mended row may have gone to the wrong one."""
        rows = [row for row in difference.rows if row]
        ids = {difference.record_id, *(id for row in rows for id in (row.id, row.shared_id))}
        is_unnamed = bool(self.scopes) and any(row.id is None and row.scope in self.scopes for row in rows)
        is_in_one = bool(difference.conversation and difference.conversation.name in self.conversations)
        may_be_by_mending = difference.kind == "reordered" or difference.cause.startswith("link-")
        return is_unnamed or is_in_one or may_be_by_mending or not all(map(ids.isdisjoint, self.ids))


def read_repairs(path: Path) -> RepairList:
    repairs = []
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path, _LARGEST_FILE)), 1):
        if line.strip():
            repairs.append(_read_line(path, number, line))
    if not repairs:
        raise InputError(f"{path} lists no row, so there is nothing to check again")
    copied, deleted = (
        frozenset(str(each.id) for each in repairs if each.action == action and each.id is not None)
        for action in ("copy", "delete")
    )
    unnamed = [each for each in repairs if each.id is None and not each.conversation]
    conversations = frozenset(each.conversation for each in repairs if each.conversation)
    count = len(copied | deleted) + len(unnamed) + len(conversations)
    return RepairList(
        path, count, (copied, deleted), frozenset(each.scope for each in unnamed), conversations
    )


def _read_line(path: Path, number: int, line: str) -> Repair:
    refusal = f"{path}, line {number}: this is no line of a repair list"
    try:
        content = json.loads(line)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise InputError(f"{refusal}: each line must be one JSON object, as --repair writes it")
    # First the version, since a later one may have other actions.
    require_version(path, {"format": FORMAT, "version": VERSION} | content, FORMAT, VERSION)
    try:
        return msgspec.convert(content, Repair)
    except msgspec.ValidationError as error:
        raise InputError(f"{refusal}: {error}") from None
