"""The quality of retrieval, in words."""

import json
from collections.abc import Iterator

from memconform.base.text import counted
from memconform.parity.retrieval import DEPTHS, AnswerRanks, Answers, OwnerRecall, Recall, percent
from memconform.parity.scopes import format_scope

_MOST_LISTED = 5


def answer_lines(answers: Answers | None) -> Iterator[str]:
    if answers is None:
        return
    for top, before, after, lost, gained, _ in answers.answered:
        counts = f"{after:,}" if before is None else f"{before:,} -> {after:,}"
        changes = f" ({lost:,} lost, {gained:,} gained)" if lost or gained else ""
        yield f"  {DEPTHS[top]:<16}{counts} of {answers.questions:,}{changes}"
    for each in answers.worse[:_MOST_LISTED]:
        cue = f" {json.dumps(each.cue, ensure_ascii=False)}" if each.cue else ""
        yield f"  line {each.line}{cue}: {moved(each)}"
    yield from _more(len(answers.worse), "question")


def moved(question: AnswerRanks) -> str:
    now = f"is in place {question.after}" if question.after else "is not in the top 10"
    return f"its answer {now}" + (f", and was in place {question.before}" if question.before else "")


def recall_lines(recall: Recall | None) -> Iterator[str]:
    """Nothing for an index that misses nothing."""
    if recall is None or not recall.missing:
        return
    yield f"  all owners: {_share(recall.whole)}, against an exact search by {recall.metric}"
    for owner in recall.missing[:_MOST_LISTED] if len(recall.owners) > 1 else ():
        yield f"  {format_scope(owner.scope)}: {_share(owner)}"
    yield from _more(len(recall.missing), "owner")


def _share(owner: OwnerRecall) -> str:
    return f"{percent(owner.found, owner.nearest)} in {counted(owner.searches, 'search', 'searches')}"


def _more(count: int, unit: str) -> Iterator[str]:
    if count > _MOST_LISTED:
        yield f"  and {counted(count - _MOST_LISTED, f'more {unit}')}, which the JSON report lists"
