"""Hits that the listing does not allow: another owner's, hidden, with old content, or not listed at all."""

from collections.abc import Iterator

from memconform.admission import UNIDENTIFIED
from memconform.base.text import counted
from memconform.parity.checks.check import Check, Lines
from memconform.parity.comparison import Comparison
from memconform.parity.differences import Difference, Kind
from memconform.parity.mapping import AFTER
from memconform.parity.privacy import TextAsId, repeats_text
from memconform.parity.questions import Question, to_ignore
from memconform.parity.row_search import ADDED_TEXT, STALE_FIELD, Hit, StrayHit
from memconform.parity.searches import SEARCH, RowPair, Searches
from memconform.stores.source import Scope

_FAULTS: dict[str, tuple[Kind, str]] = {
    "store-leaks": ("widened", "the store serves it outside its scope"),
    "hidden-hit": ("widened", "a search serves it, although it is listed as hidden"),
    "stale-hit": ("changed", "a search serves it with another text than the listed one"),
    "unlisted-hit": ("extra", "a search serves it, and the store does not list it"),
}


class StrayHitJudge(Check):
    def __init__(self, comparison: Comparison, searches: Searches) -> None:
        super().__init__(comparison)
        self._searches, self._excused = searches, 0
        self._served: dict[tuple[Scope, StrayHit], tuple[Hit, int, int | str]] = {}
        self._added: set[str] = set()  # the fields in which hits have a text that nothing explains

    def note(self, asker: RowPair, cue: int | str, hits: list[Hit]) -> None:
        """The cue is a text, or a row before."""
        for hit, stray in ((each, fault) for each in hits for fault in each.faults()):
            if not (stray.cause == STALE_FIELD and self.comparison.ignores(stray.digest)):
                query = self._searches.after.query_for(asker.new).scope
                self._served.setdefault((query, stray), (hit, asker.old, cue))

    def of_store(self) -> Iterator[Difference]:
        olds = self._searches.olds_of({stray.row for _, stray in self._served if stray.row is not None})
        reported = set[StrayHit]()
        for (query, stray), (hit, asker, cue) in self._served.items():
            name = stray.digest.partition("\0")[0] if stray.cause == ADDED_TEXT else None
            if stray in reported or name in self._added:
                continue
            # A row that has no partner was never served before.
            old = stray if stray.row is None else stray._replace(row=olds.get(stray.row))
            if (stray.row is None or old.row is not None) and self._searches.served_before(asker, old, cue):
                self._excused += name is None
                continue
            if name is not None:
                self._added.add(name)
                continue
            reported.add(stray)
            cause = "stale-hit" if stray.cause == STALE_FIELD else stray.cause
            (kind, detail), scope = _FAULTS[cause], hit.scope
            if stray.cause == STALE_FIELD:
                detail = f"a search serves it with another `{stray.digest}` than the listed one"
            id = TextAsId(hit.id) if hit.id and repeats_text(hit.id, hit.text) else hit.id or UNIDENTIFIED
            line = None if stray.row is None else self.comparison.after[stray.row].line
            if stray.row is not None and stray.row != hit.row:
                quoted = self.comparison.after[stray.row]
                id, scope = (
                    self.comparison.id_of(AFTER, quoted),
                    self.comparison.mapping.scope_of(AFTER, quoted.fields),
                )
                detail += ", as a text in another row's hit"
            was = None if kind == "extra" else scope
            yield Difference(
                kind, id, None, None if hit.id else line, was, scope, query, detail, cause, SEARCH
            )

    def questions(self) -> Iterator[Question]:
        for name in sorted(name for name in self._added if not self.comparison.ignores(name)):
            yield Question(
                f"Hits have a text in `{name}` that their rows do not list, and that the old store is not "
                "known to have served. Is it harmless? It may come from other owners' memories.",
                to_ignore("after", name),
            )

    def coverage(self) -> Lines:
        yield from (
            (f"`{name}` in hits", "you ignored it")
            for name in sorted(filter(self.comparison.ignores, self._added))
        )
        if self._excused:
            hits = counted(self._excused, "hit")
            yield (
                f"{hits} that do not match the stored rows",
                "the old store served the same rows to the same owners",
            )
