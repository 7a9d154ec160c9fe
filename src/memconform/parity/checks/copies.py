"""Whether the store after holds rows, or serves texts, that it should not."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from memconform.admission import UNIDENTIFIED
from memconform.parity.causes import Cause
from memconform.parity.causes.owners import revived
from memconform.parity.checks.check import Check
from memconform.parity.differences import Difference
from memconform.parity.levels import with_namespace_parts
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.pairing import UNPAIRED_OLDS
from memconform.stores.source import RecallFaults, Scope, StoredRow


class CopiesCheck(Check):
    def of_store(self) -> Iterator[Difference]:
        comparison, workspace = self.comparison, self.comparison.workspace
        if not workspace.one("SELECT count(*) FROM copies"):
            return
        workspace.run(f"""
            CREATE TABLE originals AS
            SELECT text, arg_min(n, (hidden, n)) AS first, list(DISTINCT scope) FILTER (NOT hidden) AS places
            FROM olds SEMI JOIN copies USING (text) GROUP BY text;
            CREATE TABLE copied AS
            SELECT c.n AS new, is_extra, coalesce(namesake, first) AS old, text,
                first NOT IN (SELECT n FROM ({UNPAIRED_OLDS})) AS has_partner, first, p.old AS replaced
            FROM copies c LEFT JOIN originals USING (text) LEFT JOIN pairs p ON p.new = c.n
            LEFT JOIN (
                SELECT id, text, min(n) AS namesake
                FROM olds SEMI JOIN copies USING (id, text) WHERE id <> 0 GROUP BY ALL
            ) USING (id, text)
            WHERE is_extra OR first IS NOT NULL OR {comparison.before.is_part}
        """)
        outside = self._originals_outside() if comparison.before.is_part else {}
        comparison.before.prefetch("SELECT old AS n FROM copied UNION ALL SELECT replaced FROM copied")
        # Both are in the order of the originals, so that the places of a common text are fetched once.
        originals = workspace.rows("SELECT places FROM originals ORDER BY first")
        last_text, earlier = None, set[Scope]()
        for number, is_extra, original, text, has_partner, _, replaced in workspace.rows(
            "FROM copied ORDER BY first, new"
        ):
            new, leak = comparison.after[number], None
            by_id = comparison.mapping.after.shared_id is not None
            cause = Cause("new-row", "no old row has this id" if by_id else "it was not there before")
            if original is not None:
                if text != last_text:
                    last_text, earlier = (
                        text,
                        {comparison.scopes[scope] for scope in next(originals)[0] or ()},
                    )
                old = comparison.before[original]
                leak = self._leak(old, new, earlier, is_copy=not is_extra or self._is_copy(old, new))
                if not has_partner:
                    cause = Cause("new-id", "it has another id, while other rows kept theirs")
                elif comparison.served_at(AFTER, new) in earlier and self._has_text(new):
                    cause = Cause("second-copy", "it is copied twice")
            elif outside:
                elsewhere = outside.get(comparison.mapping.text_in(AFTER, new.fields), ())
                leak = self._leak_from(elsewhere, new, is_extra=is_extra)
            if leak:
                # What must be mended, and read again, is the row that holds the copy.
                holder = (AFTER, new) if is_extra else (BEFORE, comparison.before[replaced])
                yield replace(leak, rows=comparison.names_of(*holder))
                cause = Cause(leak.cause, leak.detail)
            if is_extra:
                yield comparison.difference("extra", new, comparison.served_at(AFTER, new), None, cause)

    def _originals_outside(self) -> dict[str | None, list[StoredRow]]:
        """A text that is new to the part that is checked may be somebody's in the rest of the old store."""
        comparison, found = self.comparison, dict[str | None, list[StoredRow]]()
        news = comparison.after.rows("SELECT new AS n FROM copied WHERE first IS NULL")
        if texts := set(filter(None, (comparison.mapping.text_in(AFTER, row.fields) for _, row in news))):
            for row in comparison.before.whole.rows_with({comparison.mapping.before.text: texts}):
                has_owner = comparison.mapping.scope_of(BEFORE, row.fields) is not None
                if has_owner and (text := comparison.mapping.text_in(BEFORE, row.fields)) in texts:
                    found.setdefault(text, []).append(row)
        return found

    def _leak_from(
        self, originals: Sequence[StoredRow], new: StoredRow, *, is_extra: bool
    ) -> Difference | None:
        """The originals are outside the part, where no table knows them by a number."""
        if not originals:
            return None
        comparison = self.comparison
        old = min(originals, key=lambda row: (bool(row.hidden), not self._is_copy(row, new)))
        earlier = {scope for row in originals if (scope := comparison.served_at(BEFORE, row)) is not None}
        if not (leak := self._gain(old, new, earlier, is_copy=not is_extra or self._is_copy(old, new))):
            return None
        return replace(
            comparison.difference("extra", new, comparison.served_at(AFTER, new), *leak),
            kind="widened",
            record_id=comparison.id_of(BEFORE, old),
            source=old.source,
            line=old.line,
            before=comparison.served_at(BEFORE, old),
        )

    def _has_text(self, new: StoredRow) -> bool:
        """Rows without one, such as a tool's call, are no copies of each other."""
        return new.fields.get(self.comparison.mapping.after.text) is not None

    def _is_copy(self, old: StoredRow, new: StoredRow) -> bool:
        """Two people may well have one text. Their other fields then differ."""
        comparison = self.comparison
        olds, news = (
            with_namespace_parts(old.fields, comparison.before.layout),
            with_namespace_parts(new.fields, comparison.after.layout),
        )
        has_its_id = comparison.id_of(BEFORE, old) == comparison.id_of(AFTER, new) != UNIDENTIFIED
        return has_its_id or comparison.mapping.agrees(olds, news)

    def _leak(
        self, old: StoredRow, new: StoredRow, earlier: Collection[Scope], *, is_copy: bool
    ) -> Difference | None:
        leak = self._gain(old, new, earlier, is_copy=is_copy)
        return leak and self.comparison.difference(
            "widened", old, self.comparison.served_at(AFTER, new), *leak
        )

    def _gain(
        self, old: StoredRow, new: StoredRow, earlier: Collection[Scope], *, is_copy: bool
    ) -> tuple[Scope, Cause] | None:
        """Find a query that newly sees the text of `old`, which was served at `earlier`, and say why."""
        now, audience = self.comparison.served_at(AFTER, new), self.comparison.audience
        if (now in earlier or not self._has_text(new)) and not new.served:
            return None
        served = new.served or RecallFaults()
        for query in chain(audience.gaining(None, now), served.leaks_to):
            if query not in served.hidden_from and not any(audience.before.sees(query, at) for at in earlier):
                cause = Cause("copied-to-owner", "its text is also served to another owner")
                cause = cause if is_copy else Cause("new-row", "a new row of another owner has its text")
                return query, cause if earlier else revived(old.hidden)
        return None
