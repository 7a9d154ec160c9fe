"""Hits that the listing does not allow: another owner's, hidden, with old content, or not listed at all."""

from collections.abc import Iterator

from memconform.admission import UNIDENTIFIED
from memconform.base.text import counted
from memconform.parity.checks.check import Check, Lines
from memconform.parity.comparison import Comparison
from memconform.parity.differences import Difference, Kind
from memconform.parity.finder import STALE_FIELD, Hit, Stray
from memconform.parity.privacy import TextAsId, repeats_text
from memconform.parity.searches import SEARCH, RowPair, Searches
from memconform.stores.source import Scope

_FAULTS: dict[str, tuple[Kind, str]] = {
    "store-leaks": ("widened", "the store serves it outside its scope"),
    "hidden-hit": ("widened", "a search serves it, although it is listed as hidden"),
    "stale-hit": ("changed", "a search serves it with another text than the listed one"),
    "unlisted-hit": ("extra", "a search serves it, and the store does not list it"),
}


class Strays(Check):
    def __init__(self, comparison: Comparison, searches: Searches) -> None:
        super().__init__(comparison)
        self._searches, self._excused = searches, 0
        self._served: dict[tuple[Scope, Stray], tuple[Hit, int, int | str]] = {}

    def note(self, asker: RowPair, cue: int | str, hits: list[Hit]) -> None:
        """The cue is a text, or a row before."""
        for hit, stray in ((each, fault) for each in hits for fault in each.faults()):
            if not (stray.cause == STALE_FIELD and self.comparison.ignores(stray.digest)):
                query = self._searches.after.query_for(asker.new).scope
                self._served.setdefault((query, stray), (hit, asker.old, cue))

    def of_store(self) -> Iterator[Difference]:
        olds = self._searches.olds_of({stray.row for _, stray in self._served if stray.row is not None})
        reported = set[Stray]()
        for (query, stray), (hit, asker, cue) in self._served.items():
            if stray in reported:
                continue
            # A row that has no partner was never served before.
            old = stray if stray.row is None else stray._replace(row=olds.get(stray.row))
            if (stray.row is None or old.row is not None) and self._searches.served_before(asker, old, cue):
                self._excused += 1
                continue
            reported.add(stray)
            cause = "stale-hit" if stray.cause == STALE_FIELD else stray.cause
            (kind, detail), scope = _FAULTS[cause], hit.scope
            if stray.cause == STALE_FIELD:
                detail = f"a search serves it with another `{stray.digest}` than the listed one"
            id = TextAsId(hit.id) if hit.id and repeats_text(hit.id, hit.text) else hit.id or UNIDENTIFIED
            line = None if stray.row is None else self.comparison.after[stray.row].line
            was = None if kind == "extra" else scope
            yield Difference(
                kind, id, None, None if hit.id else line, was, scope, query, detail, cause, SEARCH
            )

    def coverage(self) -> Lines:
        if self._excused:
            hits = counted(self._excused, "hit")
            yield (
                f"{hits} that the listing does not allow",
                "the store before served the same rows to the same owners",
            )
