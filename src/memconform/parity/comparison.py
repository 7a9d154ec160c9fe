"""Two sides whose rows are keyed and paired: all that a check can look at."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from memconform.admission import UNIDENTIFIED
from memconform.base.errors import InputError
from memconform.base.progress import Progress, no_progress
from memconform.parity.audience import Audience
from memconform.parity.causes import Cause
from memconform.parity.conversations.findings import OrderFindings, order_findings
from memconform.parity.conversations.plan import OrderPlan
from memconform.parity.conversations.turns import read_structure
from memconform.parity.differences import Difference, Kind, RowName
from memconform.parity.guesses import level_meant
from memconform.parity.keys import TABLES, key_rows
from memconform.parity.mapping import AFTER, BEFORE, Mapping
from memconform.parity.pairing import pair_rows
from memconform.parity.privacy import TextAsId, repeats_text
from memconform.parity.questions import flag, old_or_new
from memconform.parity.rollout.names import RowNames
from memconform.parity.rollout.repair import RepairList
from memconform.parity.sampling import Sampling
from memconform.parity.scope_table import ScopeTable
from memconform.parity.scopes import kinds_of
from memconform.parity.side import Side
from memconform.parity.values import hashed_length, id_of
from memconform.parity.workspace import Workspace
from memconform.stores.source import Scope, Source, StoredRow


@dataclass(frozen=True)
class Options:
    sampling: Sampling = field(default_factory=Sampling)
    expect_rows: int | None = None
    show_values: bool = False
    progress: Progress = no_progress
    names_rows: bool = False  # in each difference, for a repair list or another reading
    listed: RepairList | None = None  # only differences of these rows count
    sought: frozenset[str] = frozenset()  # the ids of rows before that a sample of searches must have


@dataclass
class Comparison:
    workspace: Workspace  # with the tables that `key_rows` and `pair_rows` make
    sources: tuple[Source, Source]
    before: Side
    after: Side
    mapping: Mapping
    scopes: ScopeTable
    served: Sequence[Counter[Scope]]  # on each side, how many rows each scope has that somebody sees
    audience: Audience
    options: Options
    order: OrderPlan
    searched_rows: int = 0
    is_sampled: bool = False  # there are more rows that could have been searched for

    def ignores(self, name: str) -> bool:
        """Whether the user has set this aside, on either side."""
        return self.mapping.pins.before.ignores(name) or self.mapping.pins.after.ignores(name)

    @property
    def searches_by(self) -> str | None:
        """How the store after is searched, if it is."""
        return (
            self.sources[AFTER].searches_by
            if self.options.sampling.searches != 0 and len(self.after) and not self.ignores("search")
            else None
        )

    @cached_property
    def order_findings(self) -> OrderFindings:
        return order_findings(self.order, self.before, self.after)

    def served_at(self, side: int, row: StoredRow) -> Scope | None:
        return None if row.hidden else self.mapping.scope_of(side, row.fields)

    def id_of(self, side: int, row: StoredRow) -> str:
        named = self.mapping.sides[side]
        name = named.own_id if side == BEFORE else named.shared_id or named.own_id
        id = id_of(row.fields.get(name or ""))
        return TextAsId(id) if id and repeats_text(id, row.fields.get(named.text)) else id or UNIDENTIFIED

    def difference(
        self,
        kind: Kind,
        row: StoredRow,
        now: Scope | None,
        query: Scope | None,
        cause: Cause,
        field: str | None = None,
        values: tuple[Any, Any] | None = None,
    ) -> Difference:
        """`row` is the row before; or for an extra one, the row after."""
        side = AFTER if kind == "extra" else BEFORE
        text = row.fields.get(self.mapping.sides[side].text)
        old, new = values or ((text, None) if side == BEFORE else (None, text))
        if isinstance(old, str) and hashed_length(old) is not None:
            old = "(a snapshot holds only its digest)"
        return Difference(
            kind,
            self.id_of(side, row),
            row.source,
            row.line,
            self.served_at(BEFORE, row) if side == BEFORE else None,
            now,
            query,
            cause.phrase,
            cause.code,
            field,
            id_of(row.fields.get("layer")),
            (old, new) if self.options.show_values else None,
            self.order.conversation_of(side, row),
            self.names_of(side, row),
        )

    def names_of(self, side: int, row: StoredRow) -> tuple[RowName | None, RowName | None]:
        """Of this row and its partner, if they will be needed."""
        return self._names.of_pair(side, row) if self.options.names_rows else (None, None)

    @cached_property
    def _names(self) -> RowNames:
        return RowNames(self.mapping, (self.before, self.after))

    @property
    def is_part(self) -> bool:
        return self.before.is_part or self.after.is_part


def pair_sides(
    sources: tuple[Source, Source], sides: tuple[Side, Side], mapping: Mapping, options: Options
) -> Comparison:
    workspace = sides[BEFORE].workspace
    scopes = key_rows(mapping, sides, options.progress)
    plan = read_structure(mapping, sides)
    pair_rows(mapping, sides)
    served = [rows_served(workspace, scopes, table) for table in TABLES]
    shapes = [list(map(str.strip, shape.split("+"))) for shape in mapping.pins.queries]
    before = mapping.before.model
    models = replace(before, order=mapping.moves.kinds_after(before.order)), mapping.after.model
    audience = Audience(models, (served[BEFORE], served[AFTER]), shapes, mapping.may_be_new)
    comparison = Comparison(workspace, sources, *sides, mapping, scopes, served, audience, options, plan)
    _require_named_kinds(comparison, shapes)
    return comparison


def _require_named_kinds(comparison: Comparison, shapes: Sequence[Sequence[str]]) -> None:
    mapping, audience, scopes = comparison.mapping, comparison.audience, comparison.scopes
    old_kinds = {kind for scope in scopes.before_moving for kind in kinds_of(scope)}
    if not comparison.is_part:  # a part may lack a level
        _require_kinds("the queries name", set().union(*shapes), "before", audience.old_kinds)
        _require_kinds("the renamed owners name", set(mapping.pins.owners), "before", old_kinds)
    if table := mapping.moves.table:
        _require_kinds(
            f"{table.path} names",
            set(table.kinds[BEFORE]),
            "before",
            {*old_kinds, *mapping.before.owners.kinds},
        )


def _require_kinds(naming: str, kinds: set[str], word: str, known: Set[str]) -> None:
    if unknown := kinds - known:
        have = ", ".join(sorted(known)) or "none"
        hint = level_meant(min(unknown), known)
        raise InputError(
            f"{naming} the level {min(unknown)}; the {old_or_new(word)} store has {have}"
            + (f". So {hint}" if hint else f". {flag(word, 'levels')} names them")
        )


def rows_served(workspace: Workspace, scopes: ScopeTable, table: str) -> Counter[Scope]:
    numbers, counts = workspace.columns(
        f"SELECT scope, count(*) FROM {table} WHERE NOT hidden GROUP BY ALL ORDER BY 1"
    )
    return Counter(dict(zip(map(scopes.__getitem__, numbers), counts, strict=True)))
