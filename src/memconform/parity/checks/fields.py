"""Whether each other field has the value that it had."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.causes.values import field_cause
from memconform.parity.checks.check import Check, Lines, Pair
from memconform.parity.differences import Difference
from memconform.parity.levels import with_namespace_parts
from memconform.parity.mapping import BEFORE, FieldPair
from memconform.parity.pairing import LOOSELY_PAIRED
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.parity.values import Fields, flattened


class FieldsCheck(Check):
    def suspects(self) -> Iterator[str]:
        yield f"SELECT old FROM {LOOSELY_PAIRED} WHERE a.rest <> b.rest"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        comparison, mapping = self.comparison, self.comparison.mapping
        olds = with_namespace_parts(pair.old.fields, comparison.before.layout)
        news = with_namespace_parts(pair.new.fields, comparison.after.layout)
        are_typed = [
            row.source in source.typed_files
            for row, source in zip((pair.old, pair.new), comparison.sources, strict=True)
        ]
        for field in self._fields_held(pair, mapping.fields_in(olds, news)):
            field = field.typed_on(*are_typed)
            old, new = olds.get(field.before or ""), news.get(field.after or "")
            if not field.agrees(old, new) and not (field.hides and pair.was is None):
                cause = field_cause(field, old, new)
                if cause.code == "dropped" and (text := _json_text_with(field.name, old, news)):
                    cause = Cause("retyped", f"`{field.name}` is now inside the JSON text of `{text}`")
                yield comparison.difference(
                    "changed", pair.old, pair.now, None, cause, field.name, (old, new)
                )
        if self._tells_dots and pair.is_served:
            yield from self._moved_keys(pair)

    def _fields_held(self, pair: Pair, fields: list[FieldPair]) -> list[FieldPair]:
        """A hidden row can come back, unless it was emptied. Each store hides one by its own fields."""
        mapping = self.comparison.mapping
        if pair.is_served:
            return fields
        if not pair.is_kept_hidden or pair.new.fields.get(mapping.after.text) in (None, ""):
            return []
        if mapping.is_one_library:
            return fields
        return [each for each in fields if each.before and each.after and not each.is_expiry]

    def _moved_keys(self, pair: Pair) -> Iterator[Difference]:
        """{"a": {"b": 1}} and {"a.b": 1} have one name here, but no filter matches both."""
        for name in sorted(set(pair.old.dotted) ^ set(pair.new.dotted)):
            old, new = pair.old.fields.get(name), pair.new.fields.get(name)
            if old is not None and new is not None and not self.comparison.ignores(name):
                now = "one key with a dot in it" if name in pair.new.dotted else "a nested key"
                cause = Cause("retyped", f"`{name}` is now {now}")
                yield self.comparison.difference("changed", pair.old, pair.now, None, cause, name, (old, new))

    @cached_property
    def _tells_dots(self) -> bool:
        before = self.comparison.sources[BEFORE]
        return self.comparison.mapping.is_typed and (
            not isinstance(before, StoreSnapshot) or before.notes_dots
        )

    def coverage(self) -> Lines:
        yield f"the text and {counted(len(self.field_rows()), 'more field')} of every row"
        yield from self.comparison.mapping.not_compared

    def field_rows(self) -> dict[str, int]:
        names = self.comparison.before.names
        return {field.before: names[field.before] for field in self.comparison.mapping.fields if field.before}


def _json_text_with(name: str, value: Any, fields: Fields) -> str | None:
    """The field that holds this one's object as text."""
    for other, text in fields.items():
        with suppress(ValueError, RecursionError):
            members = flattened(json.loads(text)) if isinstance(text, str) and text.startswith("{") else {}
            if any(f".{name}".endswith(f".{key}") and member == value for key, member in members.items()):
                return other
    return None
