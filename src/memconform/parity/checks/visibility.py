"""Whether the same queries see each row as before."""

from collections.abc import Iterator
from functools import cached_property

from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.causes.owners import OwnerChanges, revived
from memconform.parity.checks.check import Check, Lines, Pair
from memconform.parity.comparison import Comparison
from memconform.parity.differences import Difference, Kind
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.pairing import LOOSELY_PAIRED
from memconform.parity.questions import Question, to_ignore
from memconform.parity.scopes import kinds_of
from memconform.stores.source import RecallFaults

OWNER = "owner"  # as a difference's `field`


class VisibilityCheck(Check):
    def suspects(self) -> Iterator[str]:
        """Visibility is judged once for each pair of scopes, and not for each row."""
        workspace, scopes, audience = (
            self.comparison.workspace,
            self.comparison.scopes,
            self.comparison.audience,
        )
        may_change = "was <> now" if audience.models_agree else "true"
        moves = workspace.rows(f"SELECT was, now FROM moves WHERE NOT hidden AND {may_change}")
        troubled = ((old, new) for old, new in moves if not audience.is_unchanged(scopes[old], scopes[new]))
        workspace.fill("troubled", {"was": "INTEGER", "now": "INTEGER"}, troubled)
        yield "SELECT old FROM equals SEMI JOIN troubled USING (was, now)"
        yield f"SELECT old FROM {LOOSELY_PAIRED} SEMI JOIN troubled ON was = a.scope AND now = b.scope"
        yield f"SELECT old FROM {LOOSELY_PAIRED} WHERE a.hidden <> b.hidden"
        yield f"SELECT old FROM {LOOSELY_PAIRED} WHERE a.hidden AND a.owner <> b.owner"
        yield "SELECT old FROM pairs WHERE new IN (SELECT n FROM news WHERE is_observed)"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        old, new, was, now, _, copies, _ = pair
        if now is not None and was in self.comparison.scopes.unplaced:
            return  # nothing says where it belongs, which is a question
        audience, difference, served = (
            self.comparison.audience,
            self.comparison.difference,
            new.served or RecallFaults(),
        )
        gained = next(
            (query for query in audience.gaining(was, now) if query not in served.hidden_from), None
        )
        losing = (
            q for q in audience.losing(was, now) if not any(audience.after.sees(q, at) for at in copies)
        )
        lost = next(losing, None)
        if gained is not None:
            yield difference("widened", old, now, gained, self._cause(pair))
        elif leak := next((query for query in served.leaks_to if not audience.before.sees(query, was)), None):
            yield difference(
                "widened", old, now, leak, Cause("store-leaks", "the store serves it outside its scope")
            )
        if lost is not None:
            yield difference("lost", old, now, lost, self._cause(pair))
        elif blind := next((query for query in served.hidden_from if audience.before.sees(query, was)), None):
            cause = (
                Cause("excluded", new.note)
                if new.note
                else Cause("not-found", "the store does not return it")
            )
            yield difference("lost", old, now, blind, cause)
        if gained is None and lost is None and not copies and not audience.keeps_owner(was, now):
            # No query of those that count can tell, but the row has another owner all the same.
            kind: Kind = "lost" if now is None else "widened" if was is None else "changed"
            yield difference(kind, old, now, None, self._cause(pair), OWNER)
        if pair.is_kept_hidden and self._has_another_owner(pair):
            cause = Cause("moved", f"a row that is {old.hidden} has another owner")
            yield difference("changed", old, None, None, cause, OWNER)

    def _has_another_owner(self, pair: Pair) -> bool:
        mapping, old_kinds = self.comparison.mapping, self.comparison.audience.old_kinds
        was, now = mapping.scope_of(BEFORE, pair.old.fields), mapping.scope_of(AFTER, pair.new.fields)
        is_tombstone = not now and pair.new.fields.get(mapping.after.text) in (None, "")
        if was is None or now is None or is_tombstone:
            return False
        return set(was) != {level for level in now if level[0] in (*old_kinds, *kinds_of(was))}

    def questions(self) -> Iterator[Question]:
        for name in unexplained_levels(self.comparison):
            yield Question(
                f"Only the new store has the level `{name}`. Is it harmless? If the application queries by "
                "it, rows may have gone to the wrong owner. To check that, list where each owner goes in "
                "--owners FILE.",
                to_ignore("after", name),
            )

    def coverage(self) -> Lines:
        audience, served = self.comparison.audience, self.comparison.served[BEFORE]
        kinds = [level[0] for level in max(served, key=len, default=())]
        shapes = [
            "+".join(sorted(shape, key=lambda kind: [*kinds, kind].index(kind)))
            for shape in reversed(audience.shapes)
            if shape
        ]
        asking = f", with queries by {', '.join(shapes[:8])}{', ...' * (len(shapes) > 8)}" if shapes else ""
        yield f"who sees each row, for {counted(len(served), 'owner')}{asking}"
        if hidden := len(self.comparison.before) - served.total():
            yield f"that hidden rows stay hidden: {counted(hidden, 'row')}"
        if served[()] and len(served) > 1:
            yield f"{counted(served[()], 'row')} with no owner, as rows that only a query without one sees"
        owners = self.comparison.mapping.after.owners
        if new_kinds := sorted(audience.new_kinds - audience.old_kinds):
            yield f"the ids of the level {', '.join(new_kinds)}", "only the new store has it"
        if owners.layout.namespace and owners.fields:
            yield (
                f"whether the application filters on {', '.join(owners.fields)}",
                "parity assumes that it does",
            )

    @cached_property
    def _owner_changes(self) -> OwnerChanges:
        comparison, scope = self.comparison, self.comparison.scopes.__getitem__
        was, now = comparison.workspace.columns("SELECT was, now FROM moves WHERE NOT hidden AND was <> now")
        [stayed] = comparison.workspace.columns("SELECT was FROM moves WHERE NOT hidden AND was = now")

        def rows_with(kind: str) -> int:
            moves = comparison.workspace.rows("SELECT was, rows FROM moves WHERE NOT hidden")
            return sum(rows for number, rows in moves if kind in kinds_of(scope(number)))

        moved = zip(map(scope, was), map(scope, now), strict=True)
        return OwnerChanges(moved, map(scope, stayed), rows_with, comparison.audience.new_kinds)

    def _cause(self, pair: Pair) -> Cause:
        audience, was, now = self.comparison.audience, pair.was, pair.now
        if was is None:
            return revived(pair.old.hidden)
        if now is None:
            hidden = pair.new.hidden
            return Cause(
                "hidden", f"it is now {hidden}" if hidden else "the migrated row is served to nobody"
            )
        if audience.keeps_owner(was, now) and len(was) == len(now):
            models = f"was `{audience.before.visibility}` and is `{audience.after.visibility}`"
            return Cause("other-model", f"its owner is the same, but the store's visibility {models}")
        return self._owner_changes.cause(was, now)


def unexplained_levels(comparison: Comparison) -> list[str]:
    """List the levels that only the rows after have. The user may declare a constant one."""
    audience, mapping, found = comparison.audience, comparison.mapping, []
    for kind in filter(mapping.may_be_new, sorted(audience.new_kinds - audience.old_kinds)):
        name, ids = (
            mapping.after.owners.place_of(kind),
            {dict(scope).get(kind) for scope in comparison.served[AFTER]},
        )
        is_declared = kind in mapping.after.owners.kinds and mapping.pins.after.levels and len(ids) == 1
        is_lost_by_it = audience.before.visibility == audience.after.visibility == "ancestors"
        is_a_field = any(pair.before and pair.after == name for pair in mapping.fields)  # and compared as one
        if not (is_lost_by_it or is_a_field or is_declared or mapping.pins.after.ignores(name)):
            found.append(name)
    return found
