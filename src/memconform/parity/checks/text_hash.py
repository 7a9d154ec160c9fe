"""Whether the store after can still tell that it has a text. mem0 skips a new memory whose `hash` it has."""

from collections.abc import Iterator
from functools import cached_property
from hashlib import md5

from memconform.parity.causes import Cause
from memconform.parity.cells import Cells
from memconform.parity.checks.check import Check, Pair
from memconform.parity.differences import Difference
from memconform.parity.values import id_of


class TextHashCheck(Check):
    """A hash may be that of the text, or stay what it was. Some dumps leave it out."""

    def suspects(self) -> Iterator[str]:
        if self._field:
            cells = Cells(self.comparison.after, "text_hashes")
            text = cells.cell(self.comparison.mapping.after.text)
            cells.columns["is_wrong"] = f"{cells.cell(self._field)} <> md5({text})"
            cells.read()
            yield "SELECT old FROM pairs WHERE new IN (SELECT n FROM text_hashes WHERE is_wrong)"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        mapping, name = self.comparison.mapping, self._field
        text = pair.new.fields.get(mapping.after.text)
        if not (name and pair.is_served and isinstance(text, str)):
            return
        old, new = (id_of(row.fields.get(name)) for row in (pair.old, pair.new))
        right = md5(text.encode(errors="surrogatepass"), usedforsecurity=False).hexdigest()
        if new and new != right and not (old and mapping.hasher(old) == mapping.hasher(new)):
            cause = Cause("changed", f"`{name}` is not the MD5 of the text, by which the store finds repeats")
            yield self.comparison.difference("changed", pair.old, pair.now, None, cause, name, (old, new))

    @cached_property
    def _field(self) -> str | None:
        after = self.comparison.after
        name = after.layout.text_md5
        return name if name and name in after.filled and not self.comparison.ignores(name) else None
