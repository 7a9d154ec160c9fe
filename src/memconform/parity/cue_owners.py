"""Finding who asks each question, and which rows answer it, among the rows before."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from memconform.parity.cue_file import KnownAnswer
from memconform.parity.guesses import leaf
from memconform.parity.mapping import SideMapping
from memconform.parity.scopes import format_scope, kinds_of, quoted, shown_scope
from memconform.parity.side import Side
from memconform.parity.values import id_of
from memconform.parity.words import shown_id
from memconform.stores.source import Level, Scope


class ResolvedQuestion(NamedTuple):
    question: KnownAnswer
    asker: int  # a row that has all levels of the question's scope
    without: frozenset[str]  # the kinds of that row's other levels
    answers: tuple[int, ...]


def resolve_questions(
    questions: Sequence[KnownAnswer],
    side: Side,
    mapping: SideMapping,
    hasher: Callable[[str], str],
    *,
    has_all_owners: bool = True,
) -> list[ResolvedQuestion]:
    """Among only some owners, the questions of the others are left out."""
    if not questions:
        return []
    if not (mapping.own_id or mapping.shared_id):
        raise questions[0].error("the old store has no ids for `expect` to name; give --id-field")
    rows = _Rows(questions, side, mapping, hasher)
    return [rows.asking(each) for each in questions if has_all_owners or rows.has_owner_of(each)]


class _Rows:
    """What the questions name, from one pass over the rows."""

    def __init__(
        self, questions: Sequence[KnownAnswer], side: Side, mapping: SideMapping, hasher: Callable[[str], str]
    ) -> None:
        self._model, self._kinds = mapping.model, dict[str, None]()
        self._kind_of = {n: kind for name, kind in mapping.owners.fields.items() for n in (name, leaf(name))}
        self._kind_of |= {kind: kind for kind in mapping.owners.kinds}
        self._askers: dict[frozenset[Level], tuple[int, Scope]] = {}
        # Every owner may have a row with one id, so they are kept by their first level too.
        self._with_id = defaultdict[str, dict[Scope, list[tuple[int, Scope]]]](dict)
        # A snapshot holds an id that repeats a text as its digest.
        ids = {spelling: id for each in questions for id in each.expect for spelling in (id, hasher(id))}
        wanted = set(map(self._levels, questions))
        shapes = {frozenset(kind for kind, _ in levels) for levels in wanted}
        for number, row in enumerate(side):
            if (scope := mapping.owners.scope_of(row.fields)) is None:
                continue
            self._kinds.update(dict.fromkeys(kinds_of(scope)))
            for levels in (frozenset(level for level in scope if level[0] in shape) for shape in shapes):
                best = self._askers.get(levels)
                if levels in wanted and (best is None or len(scope) < len(best[1])):
                    self._askers[levels] = number, scope
            own = (id_of(row.fields.get(name or "")) for name in (mapping.own_id, mapping.shared_id))
            for id in {ids[each] for each in own if each in ids}:
                self._with_id[id].setdefault(scope[:1], []).append((number, scope))

    def has_owner_of(self, question: KnownAnswer) -> bool:
        return (
            self._levels(question) in self._askers if question.scope else question.expect[0] in self._with_id
        )

    def asking(self, question: KnownAnswer) -> ResolvedQuestion:
        levels = self._levels(question)
        if unknown := {kind for kind, _ in levels} - self._kinds.keys():
            known = ", ".join(self._kinds) or "none"
            raise question.error(f"its scope has the level {min(unknown)}; the old store has {known}")
        if levels and levels not in self._askers:
            raise question.error(f"no old row has the owner {format_scope(shown_scope(question.scope))}")
        if absent := [id for id in question.expect if id not in self._with_id]:
            raise question.error(f"no old row has the id {quoted(shown_id(absent[0]))}")
        if levels:
            asker, scope = self._askers[levels]
            query = tuple(level for level in scope if level in levels)
        else:
            (asker, scope), *others = (r for rows in self._with_id[question.expect[0]].values() for r in rows)
            if any(other != scope for _, other in others):
                raise question.error(
                    f"several owners have the id {quoted(shown_id(question.expect[0]))}; give a `scope`"
                )
            query = scope
        answers = [self._seen(query, id) for id in question.expect]
        if not all(answers):
            id = quoted(shown_id(question.expect[answers.index([])]))
            raise question.error(
                f"{format_scope(shown_scope(query))} may not see the row {id} of the old store"
            )
        without = frozenset(kinds_of(scope)) - frozenset(kinds_of(query))
        return ResolvedQuestion(
            question, asker, without, tuple(number for rows in answers for number in rows)
        )

    def _levels(self, question: KnownAnswer) -> frozenset[Level]:
        """A level may be named by its field, as `user_id`."""
        kind_of = self._kind_of
        return frozenset((kind_of.get(n) or kind_of.get(leaf(n), n), id) for n, id in question.scope)

    def _seen(self, query: Scope, id: str) -> list[int]:
        rows = self._with_id[id]
        likely = [row for first in ((), *zip(query)) for row in rows.get(first, ())]
        for some in likely, (row for each in rows.values() for row in each):
            if seen := [number for number, scope in some if self._model.sees(query, scope)]:
                return seen
        return []
