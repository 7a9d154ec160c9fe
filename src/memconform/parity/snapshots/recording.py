"""The searches that a snapshot keeps, since the old store cannot be asked later."""

from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.parity.cue_owners import resolve_questions
from memconform.parity.mapping import SideMapping
from memconform.parity.probes import lookalike_searches, strangers_searches
from memconform.parity.row_search import Hit, RowSearcher, SearchRecord, StrayHit, rows_of
from memconform.parity.sampling import OWNERS_FOR_EACH_CUE, Sampling
from memconform.parity.scope_table import ScopeTable
from memconform.parity.side import Side
from memconform.parity.values import ValueComparer
from memconform.stores.source import Scope


class Recording(NamedTuple):
    found: dict[int, SearchRecord]
    cues: dict[str, dict[int, list[Any]]]  # this and the others are as in `Heading`
    strays: tuple[tuple[int, StrayHit], ...]
    answered: dict[str, list[int | None]]


def record_searches(
    side: Side,
    mapping: SideMapping,
    hasher: Callable[[str], str],
    scopes: ScopeTable,
    sampling: Sampling,
    progress: Progress,
) -> Recording:
    finder = RowSearcher(side, mapping, hasher)
    if sampling.cues and not finder.by_text:
        raise InputError("cues need a store that is searched by text; give the application's own object")
    if not side.source.searches_by:
        return Recording({}, {}, (), {})
    workspace = side.workspace
    asked = resolve_questions(sampling.questions, side, mapping, hasher)
    found, firsts, strays = dict[int, SearchRecord](), dict[Scope, int](), dict[tuple[int, StrayHit], None]()

    def noted(asker: int, hits: list[Hit]) -> list[Hit]:
        strays.update({(asker, stray): None for hit in hits for stray in hit.faults()})
        return hits

    drawn = sampling.drawn(workspace, "n", "olds a WHERE NOT hidden")
    for done, (number,) in enumerate(drawn):
        progress("Searching", done, len(drawn))
        if finder.can_seek(number):
            found[number], hits, _ = finder.seek(number)
            noted(firsts.setdefault(finder.query_for(number).scope, number), hits)
    owners = workspace.rows("SELECT scope, min(n) FROM olds WHERE scope >= 0 GROUP BY ALL")
    askers = {scopes[scope]: n for scope, n in owners}
    strangers = strangers_searches(sorted(askers.values()), ((n, n) for n in found), finder.sees)
    for done, (asker, number) in enumerate(chain(strangers, lookalike_searches(askers, firsts))):
        progress("Searching as other owners", min(done, len(found)), len(found))
        noted(asker, finder.hits(asker, number))
    cues = {
        hasher(cue): {
            asker: [ValueComparer(hasher).of_text(hit.text) for hit in noted(asker, finder.hits(asker, cue))]
            for asker in list(firsts.values())[:OWNERS_FOR_EACH_CUE]
        }
        for cue in sampling.plain_cues
    }
    answered = {}
    for done, (question, asker, without, _) in enumerate(asked):
        progress("Asking the questions", done, len(asked))
        hits = finder.hits(asker, question.cue, without=without)
        answered[hasher(question.search)] = rows_of(hits if without else noted(asker, hits))
    return Recording(found, cues, tuple(strays), answered)
