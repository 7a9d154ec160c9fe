"""Making the searches, and handing what they found to each judge."""

from collections import Counter
from collections.abc import Iterator

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.checks.check import Check, Lines
from memconform.parity.checks.search.answers import AnswerJudge
from memconform.parity.checks.search.counts import ResultCountJudge
from memconform.parity.checks.search.cues import CueOverlapJudge
from memconform.parity.checks.search.neighbours import NeighbourJudge
from memconform.parity.checks.search.parts import PartialTextJudge
from memconform.parity.checks.search.ranks import RankJudge
from memconform.parity.checks.search.reach import ReachJudge
from memconform.parity.checks.search.recall import RecallJudge
from memconform.parity.checks.search.strays import StrayHitJudge
from memconform.parity.comparison import Comparison
from memconform.parity.differences import Difference
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.pairing import PAIRED
from memconform.parity.probes import lookalike_searches, strangers_searches
from memconform.parity.questions import Question, to_ignore
from memconform.parity.retrieval import Answers, Recall
from memconform.parity.searches import SEARCH, RowPair, Searches
from memconform.stores.calls import SearchFailed
from memconform.stores.source import Scope

_MOST_ERRORS = 5  # parity has failed by then, and each more may wait for a server


class SearchCheck(Check):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._searches = searches = Searches(comparison)
        self._strays, self._ranks = StrayHitJudge(comparison, searches), RankJudge(comparison, searches)
        self._counts, self._cues = (
            ResultCountJudge(comparison, searches),
            CueOverlapJudge(comparison, searches),
        )
        self._answers, self._recall = AnswerJudge(comparison, searches), RecallJudge(comparison, searches)
        self._neighbours = NeighbourJudge(comparison, searches, self._recall)
        self._reach = ReachJudge(comparison, searches)
        self._parts = PartialTextJudge(comparison, searches, self._neighbours)
        self._judges = (
            self._strays,
            self._ranks,
            self._counts,
            self._parts,
            self._neighbours,
            self._reach,
            self._cues,
            self._answers,
            self._recall,
        )
        self._first_of_owner: dict[Scope, RowPair] = {}
        self._sought: list[RowPair] = []

    @property
    def overlap(self) -> float | None:
        return self._cues.overlap

    @property
    def answers(self) -> Answers | None:
        return self._answers.measured

    @property
    def recall(self) -> Recall | None:
        return self._recall.measured

    def require_cues_asked(self) -> None:
        sampling = self.comparison.options.sampling
        if (sampling.plain_cues or sampling.min_overlap is not None) and self.overlap is None:
            raise InputError(
                "--cues needs two stores that are searched by text; give functions that return them with "
                "their embedders"
            )
        if sampling.questions and not self._answers.were_asked:
            raise InputError(
                "the questions of --cues could not be asked; give --after a store that is searched by text"
            )

    def of_store(self) -> Iterator[Difference]:
        if not self.comparison.searches_by:
            return
        self._answers.prepare()
        if not (errors := self._search_for_rows()):
            self._search_as_others()
            errors = self._parts.search(self._strays.note)
            self._ask_cues()
            self._answers.ask(self._strays, self._cues)
        self.comparison.is_sampled = self._searches.left_out > 0
        yield from self._strays.of_store()
        starved = Cause("low-recall", "the index misses most of the rows that are nearest to it")
        faults = dict.fromkeys(self._recall.faults(), starved)
        faults |= {
            pair: Cause("fewer-results", "a search gives fewer results than before")
            for pair in self._counts.short
        }
        faults |= {pair: Cause("not-found", phrase) for pair, phrase in self._ranks.faults()}
        totals = Counter(cause.code for cause in faults.values())
        for pair, (code, phrase) in faults.items():
            yield self._lost(pair, Cause(code, f"{phrase}, in {self._searches.share(totals[code])}"))
        yield from (self._lost(pair, Cause("search-fails", error)) for pair, error in errors.items())

    def objections(self) -> Iterator[str]:
        return (objection for judge in self._judges for objection in judge.objections())

    def questions(self) -> Iterator[Question]:
        comparison, after = self.comparison, self.comparison.sources[AFTER]
        is_wanted = comparison.options.sampling.searches != 0 and not comparison.ignores(SEARCH)
        if is_wanted and self._searches.were_made_before and after.is_live and not after.searches_by:
            yield Question(
                "The old store can be searched, and the new store cannot. Does the application search it "
                "in another way? If not, it recalls nothing by meaning. To test that, give --after a store "
                "with its index, or a connector with `search`.",
                to_ignore("after", SEARCH),
            )
        yield from (question for judge in self._judges for question in judge.questions())

    def coverage(self) -> Lines:
        comparison, after = self.comparison, self.comparison.sources[AFTER]
        if after.is_recalled:
            yield "a recall of every row by its own text"
        elif comparison.ignores(SEARCH):
            yield "search", "you ignored it"
        elif not comparison.searched_rows:
            reason = "the new side cannot be searched"
            yield "search", "no row was searched for" if after.searches_by else reason
        else:
            owners = f"{len(self._first_of_owner):,} of {counted(len(comparison.served[BEFORE]), 'owner')}"
            yield (
                f"a search for {counted(comparison.searched_rows, 'row')} by their own {after.searches_by}, "
                f"covering {owners} (seed {comparison.options.sampling.seed})"
            )
            if comparison.is_sampled:
                more = counted(self._searches.left_out, "more row")
                yield f"search, for {more}", "it is a sample; --searches all tries every row"
            if after.searches_by == "vector":
                yield (
                    "the application's embedder",
                    "the new store is searched by stored vectors, not by text",
                )
            yield from (line for judge in self._judges for line in judge.coverage())

    def field_rows(self) -> dict[str, int]:
        return {SEARCH: self.comparison.searched_rows} if self.comparison.searched_rows else {}

    def _search_for_rows(self) -> dict[RowPair, str]:
        """Gives the searches that raised an error."""
        finder, drawn, errors = self._searches.after, self._searches.drawn, dict[RowPair, str]()
        for done, pair in enumerate(drawn):
            self.comparison.options.progress("Searching", done, len(drawn))
            if len(errors) == _MOST_ERRORS:
                break
            if not finder.can_seek(pair.new):
                continue
            self.comparison.searched_rows += 1
            self._sought.append(pair)
            self._first_of_owner.setdefault(finder.query_for(pair.new).scope, pair)
            try:
                search = finder.seek(pair.new)
            except SearchFailed as error:
                errors[pair] = str(error)
                continue
            self._strays.note(pair, pair.old, search.hits)
            self._ranks.note(pair, search)
            self._counts.note(pair, search)
            self._parts.note(pair, search)
            self._neighbours.note(pair, search)
            self._reach.note(pair, search)
            self._recall.note(pair, search)
        return errors

    def _search_as_others(self) -> None:
        firsts = self.comparison.workspace.rows(
            f"SELECT b.scope, min(a.n), arg_min(b.n, a.n) FROM {PAIRED} WHERE b.scope >= 0 GROUP BY ALL"
        )
        askers = {self.comparison.scopes[scope]: RowPair(old, new) for scope, old, new in firsts}
        finder, rows = self._searches.after, [(pair.old, pair) for pair in self._sought]
        strangers = strangers_searches(sorted(askers.values()), rows, lambda a, b: finder.sees(a.new, b.new))
        searches = [*strangers, *lookalike_searches(askers, self._first_of_owner)]
        for done, (asker, sought) in enumerate(dict.fromkeys(searches)):
            self.comparison.options.progress("Searching as other owners", done, len(searches))
            self._strays.note(asker, sought.old, finder.hits(asker.new, sought.new))
        self._reach.probe(askers, self._first_of_owner)

    def _ask_cues(self) -> None:
        finder, options = self._searches.after, self.comparison.options
        askers = self._searches.askers_of_cues(self._first_of_owner.values()) if finder.by_text else []
        for done, cue in enumerate(options.sampling.plain_cues):
            options.progress("Asking the cues", done, len(options.sampling.cues))
            for asker in askers:
                hits = finder.hits(asker.new, cue)
                self._strays.note(asker, cue, hits)
                self._cues.note(asker, cue, hits)

    def _lost(self, pair: RowPair, cause: Cause) -> Difference:
        comparison = self.comparison
        now = comparison.served_at(AFTER, comparison.after[pair.new])
        return comparison.difference("lost", comparison.before[pair.old], now, now, cause, SEARCH)
