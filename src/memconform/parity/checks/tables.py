"""Whether equal rows are still served alike, by what their tables' definitions show."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from memconform.parity.checks.check import Check, Lines
from memconform.parity.comparison import Comparison
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.questions import Question, old_or_new, to_ignore
from memconform.stores.source import Folding, TableSettings

SECURITY, MATCHING = "row-security", "owner-matching"
_WORDS = {SECURITY: "row-level security", MATCHING: "how owners are matched"}
_FOLDS: dict[Folding | None, tuple[str, Callable[[str], object]]] = {
    None: ("exactly", str),
    "case": ("without regard to case", str.lower),
    "ascii-case": (
        "without regard to the case of A to Z",
        lambda id: id.encode(errors="surrogatepass").lower(),
    ),
    "end-spaces": ("without regard to spaces at the end", lambda id: id.rstrip(" ")),
    "collation": ("by a collation that may take two spellings as one", str),
}


class _Finding(NamedTuple):
    name: str  # what sets it aside
    text: str
    is_harm: bool = False


class TablesCheck(Check):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._old, self._new = (source.table_settings for source in comparison.sources)

    def objections(self) -> Iterator[str]:
        for name, text, is_harm in self._findings:
            if is_harm and not self.comparison.ignores(name):
                yield f"{text}. If that is meant, give --after-ignore {name}"

    def questions(self) -> Iterator[Question]:
        for name, text, is_harm in self._findings:
            if not is_harm and not self.comparison.ignores(name):
                yield Question(text, to_ignore("after", name))

    def coverage(self) -> Lines:
        names = dict.fromkeys(finding.name for finding in self._findings)
        yield from ((_WORDS[name], "you ignored it") for name in names if self.comparison.ignores(name))
        if self._old and self._old.row_security and SECURITY not in names:
            yield "the policies of row-level security"

    @cached_property
    def _findings(self) -> list[_Finding]:
        return [*self._security(), *self._matching()]

    def _security(self) -> Iterator[_Finding]:
        old, new = (table and table.row_security for table in (self._old, self._new))
        if old == new:
            return
        if new and not new.policies:
            text = (
                "The new table has row-level security and no policy. Does the application bypass it? If "
                "not, it sees no rows."
            )
        elif old and new:
            text = (
                "The policies of row-level security differ, or whether they bind the table's owner. "
                "Do they serve each role the same rows? If not, rows leak or vanish."
            )
        elif new:
            text = (
                "Only the new table shows row-level security. Do its policies serve each owner the same "
                "rows as before? If not, rows vanish."
            )
        elif old and old.policies and self._new and self._new.product == "Postgres" and not self._new.is_view:
            text = "row-level security is now off, so a role that its policies held to some rows can read all"
            yield _Finding(SECURITY, text, is_harm=True)
            return
        else:
            text = (
                "Only the old table shows row-level security. Does something else now keep each role to "
                "its rows? If not, rows leak."
            )
        yield _Finding(SECURITY, text)

    def _matching(self) -> Iterator[_Finding]:
        before, after = (side.owners for side in self.comparison.mapping.sides)
        for name, kind in after.fields.items():
            old, new = _folding(self._old, before.place_of(kind)), _folding(self._new, name)
            if old == new:
                continue
            (was, fold_before), (now, fold_after) = _FOLDS[old], _FOLDS[new]
            ids = self._ids(BEFORE, kind) & self._ids(AFTER, kind)
            alike = [Counter(map(fold, ids)) for fold in (fold_before, fold_after)]
            moved = sum(alike[0][fold_before(id)] != alike[1][fold_after(id)] for id in ids)
            is_one_product = bool(self._old and self._new and self._old.product == self._new.product)
            # A dump does not show how its table matched, nor does a collation show what it overlooks.
            is_known = bool(self._old and self._new) or self._has_exact_side()
            if moved and is_known and "collation" not in (old, new):
                text = (
                    f"`{name}` was matched {was}, and is now matched {now}, "
                    f"which changes whose rows {moved:,} owners are served"
                )
                yield _Finding(MATCHING, text, is_harm=True)
            elif moved or "collation" in (old, new) or (is_one_product and "end-spaces" not in (old, new)):
                side, how = ("after", now) if new else ("before", was)
                text = (
                    f"The {old_or_new(side)} table matches the owner `{name}` {how}, and the other side "
                    "shows no such rule. Is that meant? If not, owners with similar ids start or stop "
                    "sharing rows."
                )
                yield _Finding(MATCHING, text)

    def _has_exact_side(self) -> bool:
        """Whether a side that is no table is of a library, whose filters match exactly."""
        sources = self.comparison.sources
        return any(source.layout.has_typed_filters and not source.table_settings for source in sources)

    def _ids(self, side: int, kind: str) -> set[str]:
        return {id for scope in self.comparison.served[side] for its_kind, id in scope if its_kind == kind}


def _folding(table: TableSettings | None, column: str) -> Folding | None:
    return table.foldings.get(column) if table else None
