"""Keeping memory text out of reports and snapshots where it stands in an id or an owner."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from hashlib import sha256

from msgspec.structs import replace

from memconform.parity.differences import Difference
from memconform.parity.scopes import quoted
from memconform.parity.values import key_text, sealed_length
from memconform.parity.workspace import Workspace
from memconform.stores.source import Located, Scope

_SENTENCE = re.compile(r"(\S+\s+){3}\S")
_NO_LETTERS = re.compile(r"[\W_]+")
_QUOTED_WORDS, _QUOTED_CHARS = 3, 12


class TextAsId(str):
    """An id that repeats the text of its row."""


def repeats_text(id: str, text: object) -> bool:
    """Whether the id holds all of the text, its start, or some of its words in a row."""
    if not isinstance(text, str):
        return False
    words = _NO_LETTERS.split(id.casefold())
    letters, of_text = "".join(words), _NO_LETTERS.sub("", text.casefold())
    if not (letters and of_text):
        return id == text
    return (
        (of_text in letters and 2 * len(of_text) > len(letters))
        or (len(of_text) >= _QUOTED_CHARS and of_text[:_QUOTED_CHARS] in letters)
        or (sum(map(str.isalpha, words)) >= _QUOTED_WORDS and letters in of_text)
    )


class Privacy:
    def __init__(self, owners_that_are_texts: Iterable[str], *, show_values: bool = False) -> None:
        self._texts, self._show_values = frozenset(owners_that_are_texts), show_values
        self._scope = lru_cache(maxsize=1 << 12)(self._without_text)

    def is_text(self, id: str) -> bool:
        return type(id) is TextAsId or id in self._texts or bool(_SENTENCE.match(id) or sealed_length(id))

    def spellings(self, difference: Difference) -> tuple[Difference, ...]:
        """First as reports show it. A waiver may give an id either way."""
        scopes = difference.before, difference.after, difference.query
        before, after, query = withheld = tuple(map(self._scope, scopes))
        if withheld == scopes and not self.is_text(difference.record_id):
            return (difference,)
        detail = difference.detail
        for id in filter(self.is_text, {level[-1] for scope in scopes for level in scope or ()}):
            detail = detail.replace(f"`{quoted(id)}`", f"`{self._shown(id)}`")
        id = self._shown(difference.record_id)
        private = replace(difference, record_id=id, before=before, after=after, query=query, detail=detail)
        plain = replace(difference, record_id=str(difference.record_id))
        return (plain, private) if self._show_values else (private, plain)

    def located(self, row: Located) -> Located:
        return row._replace(id=str(row.id) if self._show_values else self._shown(row.id))

    def owners(self, rows: Mapping[Scope, int]) -> Mapping[Scope, int]:
        if self._show_values or not self._texts:
            return rows
        return Counter({self._without_text(scope) or (): count for scope, count in rows.items()})

    def _shown(self, id: str) -> str:
        return (
            f"hash:{sha256(id.encode(errors='surrogatepass')).hexdigest()[:16]}" if self.is_text(id) else id
        )

    def _without_text(self, scope: Scope | None) -> Scope | None:
        return scope and tuple((*level[:-1], self._shown(level[-1])) for level in scope)


def owners_that_are_texts(
    workspace: Workspace, spelled: Mapping[str, str], tables: Iterable[str]
) -> list[str]:
    """Of the ids in `spelled`, which has each as the keys would have it as a text."""
    ids = list(spelled)
    workspace.fill("owner_ids", {"n": "INTEGER", "id": "VARCHAR"}, enumerate(map(key_text, spelled.values())))
    texts = " UNION ALL ".join(f"SELECT text FROM {table}" for table in tables)
    found = workspace.numbers(f"SELECT n FROM owner_ids WHERE digest(id) IN ({texts})")
    return [*(ids[number] for number in found), *filter(Privacy(()).is_text, ids)]
