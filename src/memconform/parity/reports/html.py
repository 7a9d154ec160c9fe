"""Parity as one page that needs no other file, no network and no script."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from memconform.base.text import counted
from memconform.parity.causes import OF_A_SEARCH
from memconform.parity.differences import KINDS, MEANINGS, Difference, Kind, describe_count
from memconform.parity.reports.answers import question_list
from memconform.parity.reports.drawing import drawings
from memconform.parity.reports.retrieval import moved
from memconform.parity.reports.text import conversation_of, place_of, query_of, row_of, values_of
from memconform.parity.result import Parity
from memconform.parity.retrieval import DEPTHS, percent
from memconform.parity.scopes import format_scope, quoted
from memconform.rows.reconcile import by_reason
from memconform.stores.source import Scope
from memconform_suite.reports.html import templates

_MOST_ROWS = 200
_MOST_CELLS = 1500


class Owner(NamedTuple):
    scope: Scope | None
    worst: Kind | None  # None: nothing happened to it
    differing: int
    rows: int
    kinds: str


def parity_page(parity: Parity, command: str = "") -> str:
    return _rendered("parity_page.html", parity, questions=question_list(parity, command))


def parity_section(parity: Parity) -> str:
    """For the gate's page, which shows the questions in its own way."""
    return _rendered("parity_section.html", parity)


def _rendered(template: str, parity: Parity, **values: Any) -> str:
    environment = templates(__package__)
    filters: dict[str, Any] = {
        "spelled": format_scope,
        "quoted": quoted,
        "row": row_of,
        "place": place_of,
        "by_reason": by_reason,
        "moved": moved,
        "percent": percent,
    }
    environment.filters.update(
        filters, query=query_of, conversation=conversation_of, shown=values_of, number="{:,}".format
    )
    owners = sorted(_owners(parity), key=lambda owner: ((*KINDS, None).index(owner.worst), -owner.differing))
    listed: dict[Kind, list[Difference]] = {kind: [] for kind in KINDS}
    searches: list[Difference] = []
    for difference in parity.differences:
        if len(some := searches if difference.cause in OF_A_SEARCH else listed[difference.kind]) < _MOST_ROWS:
            some.append(difference)
    return environment.get_template(template).render(
        parity=parity,
        coverage=parity.coverage,
        owners=owners,
        affected=[owner for owner in owners if owner.worst],
        became={old: new for what, old, new in parity.coverage.mapping if what == "field"},
        listed=listed,
        searches=searches,
        drawings=drawings(parity.differences),
        meanings=MEANINGS,
        depths=DEPTHS,
        most_rows=_MOST_ROWS,
        most_cells=_MOST_CELLS,
        **values,
    )


def _owners(parity: Parity) -> Iterator[Owner]:
    rows, by_owner = parity.coverage.owners, parity.standing.by_owner
    for scope, counts in by_owner.items():
        kinds = [kind for kind in KINDS if counts[kind]]
        what = [describe_count(kind, counts[kind]) for kind in kinds]
        if worse := parity.standing.searches_by_owner[scope]:
            what.append(f"{counted(worse, 'search', 'searches')} worse")
        whole = 0 if scope is None else rows.get(scope, 0)
        yield Owner(scope, next(iter(kinds), "lost"), counts[None], whole, ", ".join(what))
    yield from (Owner(scope, None, 0, count, "") for scope, count in rows.items() if scope not in by_owner)
