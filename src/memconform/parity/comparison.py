"""Comparing two sides. DuckDB pairs the rows and sets aside those that agree. The rest are read again."""

from collections.abc import Iterator
from functools import cache

from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.parity.audience import Audience
from memconform.parity.causes import Cause
from memconform.parity.causes.owners import Absences, OwnerChanges
from memconform.parity.differences import Difference
from memconform.parity.judging import RowJudge
from memconform.parity.keys import AFTER, BEFORE, Keys
from memconform.parity.mapping import Mapping
from memconform.parity.pairing import LOOSELY_PAIRED, UNPAIRED_NEWS, UNPAIRED_OLDS, pair_rows
from memconform.parity.side import Side
from memconform.parity.vectors import Vectors
from memconform.parity.workspace import Workspace
from memconform.rows.reconcile import Located
from memconform.stores.source import Scope


class Comparison:
    def __init__(
        self,
        workspace: Workspace,
        sides: tuple[Side, Side],
        mapping: Mapping,
        progress: Progress,
        *,
        can_search_text: bool = False,
        show_values: bool = False,
    ) -> None:
        self.workspace, self.mapping, self._progress = workspace, mapping, progress
        self.before, self.after = sides
        self.keys = Keys(mapping, sides)
        for side in (BEFORE, AFTER):
            self.keys.fill(workspace, side, progress)
        pair_rows(
            workspace, self.keys.gists, by_id=mapping.after.shared_id is not None, keeps_ids=mapping.keeps_ids
        )
        self.served = [self.keys.served(workspace, side) for side in (BEFORE, AFTER)]
        shapes = [list(map(str.strip, shape.split("+"))) for shape in mapping.pins.queries]
        self.audience = Audience(
            (mapping.before.model, mapping.after.model), (self.served[BEFORE], self.served[AFTER]), shapes
        )
        for pinned, kinds in ("queries", set().union(*shapes)), ("renamed owners", set(mapping.pins.owners)):
            if unknown := kinds - self.audience.old_kinds:
                known = ", ".join(sorted(self.audience.old_kinds))
                raise InputError(f"the {pinned} name the level {min(unknown)}; the rows before have {known}")
        self.vectors = Vectors(workspace, *sides, can_search_text=can_search_text)
        self._note_troubled()
        self.judge = RowJudge(
            self.keys,
            self.audience,
            cache(self._owner_changes),
            cache(self._absences),
            self.vectors,
            show_values=show_values,
        )

    def differences(self) -> Iterator[Difference]:
        # A copy is a row after that has no partner, or whose text is not its partner's.
        self.workspace.run(f"""
            CREATE TABLE copies AS
            SELECT *, true AS is_extra FROM ({UNPAIRED_NEWS})
            UNION ALL SELECT b.*, false FROM {LOOSELY_PAIRED} WHERE a.text <> b.text
        """)
        yield from self._of_rows_before()
        yield from self._of_copies()

    def left_behind(self) -> Iterator[Located]:
        for number, hidden in self.workspace.rows(f"SELECT n, hidden FROM ({UNPAIRED_OLDS}) ORDER BY n"):
            row = self.before[number]
            why = (
                f"; it was {row.hidden}" if row.hidden else "; the legacy store served it to nobody" * hidden
            )
            yield Located(
                self.judge.id_of(row), row.note or f"not migrated{why}", row.source or "", row.line or 0
            )

    def _note_troubled(self) -> None:
        """Visibility is judged once for each pair of scopes, and not for each row."""
        scopes, audience = self.keys.scopes, self.audience
        self.workspace.run(f"""
            CREATE TABLE moves AS SELECT was, now, hidden, count(*) AS rows FROM (
                SELECT was, now, hidden FROM equals WHERE NOT hidden
                UNION ALL SELECT a.scope, b.scope, b.hidden FROM {LOOSELY_PAIRED} WHERE NOT a.hidden
            ) GROUP BY ALL
        """)
        may_change = "was <> now" if audience.models_agree else "true"
        moves = self.workspace.rows(f"SELECT was, now FROM moves WHERE NOT hidden AND {may_change}")
        troubled = ((old, new) for old, new in moves if not audience.is_unchanged(scopes[old], scopes[new]))
        self.workspace.fill("troubled", {"was": "INTEGER", "now": "INTEGER"}, troubled)

    def _owner_changes(self) -> OwnerChanges:
        scopes = self.keys.scopes
        moves = self.workspace.rows("SELECT was, now, rows FROM moves WHERE NOT hidden")
        return OwnerChanges(
            [(scopes[was], scopes[now], rows) for was, now, rows in moves], self.audience.new_kinds
        )

    def _absences(self) -> Absences:
        kept = self.workspace.rows("SELECT was, sum(rows) FROM moves GROUP BY was ORDER BY was")
        return Absences(self.served[BEFORE], {self.keys.scopes[was]: rows for was, rows in kept})

    def _of_rows_before(self) -> Iterator[Difference]:
        may_equals_differ = self.vectors.doubtful != "false" or self.workspace.one("""
            SELECT EXISTS (FROM equals JOIN troubled USING (was, now)) OR EXISTS (FROM news WHERE is_observed)
        """)
        olds, pairs, news = (
            ("olds", "pairs", "news") if may_equals_differ else ("left_olds", "loose_pairs", "left_news")
        )
        unsettled = f"""
            SELECT a.n, b.n, is_guess, shown
            FROM {olds} a LEFT JOIN {pairs} ON a.n = old LEFT JOIN {news} b ON b.n = new
            LEFT JOIN troubled ON was = a.scope AND now = b.scope
            LEFT JOIN (
                SELECT id, text, list(DISTINCT scope) AS shown FROM copies
                WHERE id <> 0 AND NOT (hidden OR is_observed) GROUP BY ALL
            ) c ON c.id = a.id AND c.text = a.text
            WHERE b.n IS NULL OR is_guess OR was IS NOT NULL OR a.hidden <> b.hidden OR b.is_observed
                OR a.text <> b.text OR a.rest <> b.rest OR {self.vectors.doubtful}
            ORDER BY a.n
        """
        for number, partner, is_guess, shown in self.workspace.rows(unsettled):
            old, copies = self.before[number], [self.keys.scopes[scope] for scope in shown or ()]
            self._progress("Explaining differences", number, len(self.before))
            if partner is None:
                yield from self.judge.of_absent(old, copies)
                continue
            new = self.after[partner]
            yield from self.judge.of_pair(old, new, copies)
            if is_guess:
                cause = Cause("same-id", "several rows share this id; paired by equal text, or else in order")
                yield self.judge.difference("ambiguous", old, self.keys.served_at(AFTER, new), None, cause)

    def _of_copies(self) -> Iterator[Difference]:
        if not self.workspace.one("SELECT count(*) FROM copies"):
            return
        self.workspace.run("""
            CREATE TABLE originals AS
            SELECT text, arg_min(n, (hidden, n)) AS first, list(DISTINCT scope) FILTER (NOT hidden) AS places
            FROM olds SEMI JOIN copies USING (text) GROUP BY text
        """)
        # Ordered by text, so that the places of a common text are fetched once.
        copies = self.workspace.rows(f"""
            SELECT c.n, is_extra, coalesce(namesake, first), text,
                first NOT IN (SELECT n FROM ({UNPAIRED_OLDS}))
            FROM copies c LEFT JOIN originals USING (text)
            LEFT JOIN (
                SELECT id, text, min(n) AS namesake
                FROM olds SEMI JOIN copies USING (id, text) WHERE id <> 0 GROUP BY ALL
            ) USING (id, text)
            WHERE is_extra OR first IS NOT NULL
            ORDER BY first NULLS LAST, c.n
        """)
        originals = self.workspace.rows("SELECT places FROM originals ORDER BY first")
        last_text, earlier = None, set[Scope]()
        for number, is_extra, original, text, has_partner in copies:
            new = self.after[number]
            if original is None:
                by_id = self.mapping.after.shared_id is not None
                yield self.judge.extra(
                    new, Cause("new-row", "no legacy row has this id" if by_id else "it was not there before")
                )
                continue
            if text != last_text:
                last_text, earlier = text, {self.keys.scopes[scope] for scope in next(originals)[0] or ()}
            leaks = list(self.judge.of_copy(self.before[original], new, earlier))
            yield from leaks
            if is_extra:
                if leaks:
                    cause = Cause(leaks[0].cause, leaks[0].detail)
                elif has_partner:
                    cause = Cause("second-copy", "it is copied twice")
                else:
                    cause = Cause("new-id", "it has another id, while other rows kept theirs")
                yield self.judge.extra(new, cause)
