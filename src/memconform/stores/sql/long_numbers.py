"""Numbers with more digits than a double. A row holds the nearest double, as a dump of it would."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from memconform.stores.source import Companion, digest_of

_LONGER_THAN_A_DOUBLE = re.compile(r"\d[\d.]{18}")


class LongNumbers:
    """Keeps a digest of them, so that a change in their last digits is still noticed."""

    def __init__(self) -> None:
        self._digest: int | None = None
        self._decode = json.JSONDecoder(parse_float=self._note).decode

    def add(self, cells: Sequence[str | None], *, is_json: bool) -> None:
        """Each cell is JSON's text. Most numbers in a column of JSON were doubles, and are skipped."""
        for cell in cells:
            if cell and "." in cell and (not is_json or _LONGER_THAN_A_DOUBLE.search(cell)):
                with suppress(ValueError, ArithmeticError, RecursionError):  # reading the row reports it
                    self._decode(cell)

    def companions(self) -> list[Companion]:
        what = "the last digits of numbers that are too long for a double"
        if self._digest is None:
            return []
        return [Companion("long-numbers", what, is_data=True, digest=str(self._digest))]

    def _note(self, number: str) -> None:
        if (nearest := repr(float(number))) != number and Decimal(nearest) != Decimal(number):
            self._digest = (self._digest or 0) + int(digest_of([number.rstrip("0")]))
