"""Whether the user's questions still find the rows that answer them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from memconform.base.text import counted
from memconform.parity.checks.check import Check, Lines
from memconform.parity.checks.search.cues import CueOverlapJudge
from memconform.parity.checks.search.strays import StrayHitJudge
from memconform.parity.comparison import Comparison
from memconform.parity.cue_owners import ResolvedQuestion, resolve_questions
from memconform.parity.guesses import BY_CHANCE
from memconform.parity.pairing import PAIRED
from memconform.parity.questions import Question, to_ignore
from memconform.parity.retrieval import DEPTHS, AnswerCounts, AnswerRanks, Answers
from memconform.parity.row_search import TOP, RowSearcher, rows_of
from memconform.parity.searches import RowPair, Searches
from memconform.parity.statistics import sign_test
from memconform.parity.workspace import listed_numbers

ANSWERS = "search.answers"

_NOWHERE = TOP + 1


class _Outcome(NamedTuple):
    asking: ResolvedQuestion
    was: list[int] | None  # the places of its answers in order, and then `_NOWHERE`
    now: list[int]


class AnswerJudge(Check):
    def __init__(self, comparison: Comparison, searches: Searches) -> None:
        super().__init__(comparison)
        self._searches, self._questions = searches, comparison.options.sampling.questions
        self._askings: list[ResolvedQuestion] = []
        self._asked: list[_Outcome] = []
        self.were_asked = False

    def prepare(self) -> None:
        """Before any search, so that a wrong line costs no wait."""
        comparison, mapping = self.comparison, self.comparison.mapping
        self._askings = resolve_questions(
            self._questions,
            comparison.before,
            mapping.before,
            mapping.hasher,
            has_all_owners=not mapping.pins.only,
        )

    def ask(self, strays: StrayHitJudge, cues: CueOverlapJudge) -> None:
        comparison, searches = self.comparison, self._searches
        self.were_asked = searches.after.by_text
        if not (self._askings and self.were_asked):
            return
        before = searches.answered_before(self._askings)
        news = searches.news_of({row for asking in self._askings for row in asking.answers})
        for done, asking in enumerate(self._askings):
            comparison.options.progress("Asking the questions", done, len(self._askings))
            cue, new = asking.question.cue, self._askers.get(asking.asker)
            hits = [] if new is None else searches.after.hits(new, cue, without=self._left_out(asking))
            if new is not None and not asking.without:  # the levels above an owner are probed apart
                strays.note(RowPair(asking.asker, new), cue, hits)
            was = None
            if before is not None:
                was = _places(searches.before, before[done], asking.answers)
                if comparison.options.sampling.min_overlap is not None:
                    cues.compare([searches.before.text_of(row) for row in before[done]], hits)
            answers = [news[row] for row in asking.answers if row in news]
            self._asked.append(_Outcome(asking, was, _places(searches.after, rows_of(hits), answers)))

    @cached_property
    def measured(self) -> Answers | None:
        if not self._asked:
            return None
        worse = [each for each in self._asked if each.now[0] > (each.was or [1])[0]]
        worse.sort(key=lambda each: (each.was or [1])[0] - each.now[0])
        answered = tuple(_answered(self._asked, top) for top in DEPTHS)
        return Answers(len(self._asked), answered, tuple(map(self._placed, worse)))

    def objections(self) -> Iterator[str]:
        if drop := _clear_drop(self._asked):
            fell, rose = _fell_and_rose(self._asked)
            yield (
                f"fewer questions find their answer: {self._told(drop)}. In all, {fell:,} answers fell "
                f"and {rose:,} rose. The drop is too large for chance; check the embedder, metric and index"
            )

    def questions(self) -> Iterator[Question]:
        if not self.comparison.ignores(ANSWERS) and (doubt := self._doubt):
            yield Question(doubt, to_ignore("after", ANSWERS))

    def coverage(self) -> Lines:
        if measured := self.measured:
            questions = f"{counted(measured.questions, 'question')} with known answers"
            yield questions if measured.is_paired else f"{questions}, asked of the new store alone"
            if self._doubt and self.comparison.ignores(ANSWERS):
                what = "a drop that may be chance in" if measured.is_paired else "a drop in"
                yield f"{what} the questions that find their answer", "you ignored it"
        if left_out := len(self._questions) - len(self._askings):
            yield counted(left_out, "question"), "--only leaves out the owners who ask them"

    @cached_property
    def _doubt(self) -> str | None:
        if (measured := self.measured) is None or _clear_drop(self._asked):
            return None
        if not measured.is_paired:
            first, *_, last = measured.answered
            if first.after == measured.questions:
                return None
            return (
                f"Of {counted(measured.questions, 'question')}, {first.after:,} find their answer first, "
                f"and {last.after:,} in the top {TOP}. Is that enough? The old store cannot be asked, so a "
                "drop would not show. Give a store that is searched by text, or a snapshot with these "
                "--cues."
            )
        if drops := [each for each in measured.answered if each.after < (each.before or 0)]:
            drop = min(drops, key=lambda each: each.p_value or 0)
            return (
                f"Fewer questions find their answer: {self._told(drop)}. That may be chance, and more "
                "questions would tell. Is it acceptable? The application may answer worse."
            )
        return self._hidden_drop()

    def _hidden_drop(self) -> str | None:
        """The totals hold, although places, one owner or the further answers lost."""
        fell, rose = _fell_and_rose(self._asked)
        if sign_test(fell, rose) < BY_CHANCE:
            return (
                f"As many questions find their answer, but {fell:,} answers fell to a later place, and "
                f"{rose:,} rose. Is that acceptable? An application that takes few results may answer worse."
            )
        by_owner = defaultdict[int, list[_Outcome]](list)
        for each in self._asked:
            by_owner[each.asking.asker].append(each)
        for asked in by_owner.values():
            if drop := _clear_drop(asked, tests=len(by_owner)):
                line, told = asked[0].asking.question.line, self._told(drop, len(asked))
                return (
                    f"The owner who asks line {line} of the cues finds fewer answers: {told}. "
                    "Is that acceptable? The total hides it, since other owners find more."
                )
        was = sum(len(each.was) - 1 for each in self._asked if each.was)
        now = sum(len(each.now) - 1 for each in self._asked)
        if now < was:
            return (
                f"The questions find {counted(now, 'expected row')} in the top {TOP}, and found {was:,}. "
                "Is that acceptable? A question with several answers now gets only some."
            )
        return None

    def _left_out(self, asking: ResolvedQuestion) -> set[str]:
        """The kinds of the asker's levels after that do not come from the question's own levels."""
        mapping = self.comparison.mapping
        whole = self._searches.before.query_for(asking.asker).scope
        asked = tuple(level for level in whole if level[0] not in asking.without)
        return {kind for kind, _ in set(mapping.moves.forward(whole)) - set(mapping.moves.forward(asked))}

    def _told(self, drop: AnswerCounts, questions: int | None = None) -> str:
        return (
            f"{drop.after:,} of {questions or len(self._asked):,} have it {DEPTHS[drop.top]}, and "
            f"{drop.before:,} had ({drop.lost:,} lost, {drop.gained:,} gained)"
        )

    def _placed(self, asked: _Outcome) -> AnswerRanks:
        was, now = (None if each in (None, [_NOWHERE]) else each[0] for each in (asked.was, asked.now))
        question = asked.asking.question
        return AnswerRanks(
            question.line, was, now, question.cue if self.comparison.options.show_values else None
        )

    @cached_property
    def _askers(self) -> dict[int, int]:
        """For each asker, a row after of that owner. It is where the mapping puts the owner, if any is."""
        askers = listed_numbers({asking.asker for asking in self._askings})
        return dict(
            self.comparison.workspace.rows(f"""
                SELECT asker.n, first(new ORDER BY a.owner <> b.owner, b.hidden, new)
                FROM {PAIRED} JOIN olds asker ON asker.scope = a.scope
                WHERE asker.n IN ({askers}) AND b.scope >= 0 GROUP BY ALL
            """)
        )


def _places(finder: RowSearcher, found: Sequence[int | None], answers: Sequence[int]) -> list[int]:
    """A row with the text of an answer is that answer, since no search can tell them apart."""
    texts = [finder.text_of(row) for row in found]
    wanted = {finder.text_of(row) for row in answers} - {None}
    return [*sorted(texts.index(text) + 1 for text in wanted if text in texts), _NOWHERE]


def _answered(asked: Sequence[_Outcome], top: int) -> AnswerCounts:
    after = sum(each.now[0] <= top for each in asked)
    both = [(each.was[0] <= top, each.now[0] <= top) for each in asked if each.was]
    if not both:
        return AnswerCounts(top, None, after)
    lost, gained = both.count((True, False)), both.count((False, True))
    return AnswerCounts(top, after + lost - gained, after, lost, gained, sign_test(lost, gained))


def _fell_and_rose(asked: Sequence[_Outcome]) -> tuple[int, int]:
    moves = [each.now[0] - each.was[0] for each in asked if each.was]
    return sum(move > 0 for move in moves), sum(move < 0 for move in moves)


def _clear_drop(asked: Sequence[_Outcome], tests: int = 1) -> AnswerCounts | None:
    """At one depth; or by all places, which show a small drop at several depths."""
    drops = (each for top in DEPTHS if (each := _answered(asked, top)).after < (each.before or 0))
    worst = min(drops, key=lambda each: each.p_value or 0, default=None)
    chance = min(worst.p_value or 0, sign_test(*_fell_and_rose(asked))) if worst else 1
    return worst if chance < BY_CHANCE / len(DEPTHS) / tests else None
