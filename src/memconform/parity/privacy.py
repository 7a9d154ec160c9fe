"""Keeping memory text out of reports and snapshots where it stands in an id or an owner."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace

from memconform.parity.differences import Difference
from memconform.parity.private_names import PrivateNames
from memconform.parity.scope_table import ScopeTable
from memconform.parity.scopes import quoted
from memconform.parity.side import Side
from memconform.parity.values import hashed_length, key_text
from memconform.parity.words import hashed, is_sentence, words_in
from memconform.parity.workspace import Workspace, listed_numbers
from memconform.stores.source import Located, Scope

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
        or (letters in of_text and max(sum(map(str.isalpha, words)), words_in(id)) >= _QUOTED_WORDS)
    )


class Privacy:
    def __init__(
        self, owners_that_are_texts: Iterable[str], sides: Iterable[Side] = (), *, show_values: bool = False
    ) -> None:
        self._names = PrivateNames(sides)
        self._texts, self._show_values = frozenset(owners_that_are_texts), show_values
        self._scope = lru_cache(maxsize=1 << 12)(self._without_text)

    def is_text(self, id: str) -> bool:
        return type(id) is TextAsId or id in self._texts or is_sentence(id) or bool(hashed_length(id))

    def spellings(self, difference: Difference) -> tuple[Difference, ...]:
        """First as reports show it. A waiver may give an id either way."""
        scopes = difference.before, difference.after, difference.query
        before, after, query = withheld = tuple(map(self._scope, scopes))
        detail, field = difference.detail, difference.field
        if self._names.texts:
            detail, field = self._names.hidden(detail), field and self._names.hidden(field)
        conversation = difference.conversation
        if conversation:
            name = tuple((self._names.hidden(key), self._shown(id)) for key, id in conversation.name)
            conversation = replace(conversation, name=name)
        given = scopes, difference.detail, difference.field, difference.conversation
        is_plain = (withheld, detail, field, conversation) == given
        if is_plain and not self.is_text(difference.record_id):
            return (difference,)
        for id in filter(self.is_text, {level[-1] for scope in scopes for level in scope or ()}):
            detail = detail.replace(f"`{quoted(id)}`", f"`{self._shown(id)}`")
        id = self._shown(difference.record_id)
        private = replace(
            difference, record_id=id, before=before, after=after, query=query, detail=detail, field=field
        )
        private = replace(private, conversation=conversation)
        plain = replace(difference, record_id=str(difference.record_id))
        if difference.conversation:
            name = tuple((key, str(id)) for key, id in difference.conversation.name)
            plain = replace(plain, conversation=replace(difference.conversation, name=name))
        return (plain, private) if self._show_values else (private, plain)

    def phrase(self, text: str) -> str:
        """Hide memory text in a phrase that may name a field."""
        return text if self._show_values else self._names.hidden(text)

    def located(self, row: Located) -> Located:
        return row._replace(id=str(row.id) if self._show_values else self._shown(row.id))

    def owners(self, rows: Mapping[Scope, int]) -> Mapping[Scope, int]:
        if self._show_values or not self._texts:
            return rows
        return Counter({self._without_text(scope) or (): count for scope, count in rows.items()})

    def scope(self, scope: Scope) -> Scope | None:
        return scope if self._show_values else self._scope(scope)

    def _shown(self, id: str) -> str:
        return hashed(id) if self.is_text(id) else id

    def _without_text(self, scope: Scope | None) -> Scope | None:
        return scope and tuple((*level[:-1], self._shown(level[-1])) for level in scope)


def owners_that_quote_texts(scopes: ScopeTable, sides: Sequence[tuple[Side, str, str]]) -> Iterator[str]:
    """As a text does that was cut to fit the owner's column. Each side comes with its keys and text field."""
    ids = {id for id in scopes.ids if words_in(id) >= _QUOTED_WORDS and not is_sentence(id)}
    for side, table, text in sides if ids else ():
        firsts = side.workspace.rows(f"SELECT min(n), scope FROM {table} WHERE scope >= 0 GROUP BY scope")
        quoting = {n: its for n, at in firsts if (its := ids & {level[-1] for level in scopes[at]})}
        for number, row in side.rows(listed_numbers(quoting)):
            yield from (id for id in quoting[number] if repeats_text(id, row.fields.get(text)))


def owners_that_are_texts(
    workspace: Workspace, spelled: Mapping[str, str], tables: Iterable[str]
) -> list[str]:
    """Find the owner ids that equal a row's text. `spelled` gives each id as a text is keyed."""
    ids = list(spelled)
    workspace.fill("owner_ids", {"n": "INTEGER", "id": "VARCHAR"}, enumerate(map(key_text, spelled.values())))
    texts = " UNION ALL ".join(f"SELECT text FROM {table}" for table in tables)
    found = workspace.numbers(f"SELECT n FROM owner_ids WHERE digest(id) IN ({texts})")
    return [*(ids[number] for number in found), *filter(Privacy(()).is_text, ids)]
