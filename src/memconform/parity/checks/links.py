"""Whether each link still names the row that it named."""

from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from memconform.base.text import counted
from memconform.parity.causes import LINK_FAULTS, Cause
from memconform.parity.causes.values import field_cause
from memconform.parity.checks.check import Check, Lines, Pair
from memconform.parity.differences import Difference
from memconform.parity.links import leaves_by_path, link_id, links_of
from memconform.parity.mapping import FieldPair, Link

_TARGETS = """
    CREATE TABLE link_targets AS
    SELECT u.old, link, target AS named, t.new AS became, NULL::INTEGER AS names FROM unproved_links u
    LEFT JOIN (SELECT n AS old, link, target FROM old_edges) USING (old, link)
    LEFT JOIN pairs t ON t.old = target
    UNION ALL SELECT old, link, NULL, NULL, target
    FROM unproved_links JOIN (SELECT n AS new, link, target FROM new_edges) USING (new, link)
"""
_BY_ROW = "SELECT old, link, list((named, became, names)) FROM link_targets GROUP BY ALL ORDER BY old, link"


_Target = tuple[int | None, int | None, int | None]  # a row that was named, and its partner; or one that is


class _ExpectedLink(NamedTuple):
    id: str | None  # the new one of the row that a link named; None if that did not arrive
    was_hidden: bool


class LinksCheck(Check):
    def suspects(self) -> Iterator[str]:
        if links_of(self.comparison.mapping):
            yield "SELECT old FROM unproved_links"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        comparison = self.comparison
        for number, targets in self._unproved(pair.number):
            field, link = links_of(comparison.mapping)[number]
            values = pair.old.fields.get(field.before or ""), pair.new.fields.get(field.after or "")
            for cause in self._faults(field, link, *values, targets) if pair.is_served else ():
                yield comparison.difference("changed", pair.old, pair.now, None, cause, field.name, values)

    def coverage(self) -> Lines:
        if names := [pair.name for pair, _ in links_of(self.comparison.mapping)]:
            links = self.comparison.workspace.one("SELECT count(target) FROM old_edges")
            yield f"the target of {counted(links, 'link')}, in {', '.join(names)}"

    def _unproved(self, old: int) -> Iterator[tuple[int, list[_Target]]]:
        """The judge gives the rows in the order of their numbers, so one query serves them all."""
        while self._next and self._next[0][0] == old:
            _, link, targets = self._next.pop()
            self._next += filter(None, [next(self._rows, None)])
            yield link, targets

    @cached_property
    def _next(self) -> list[Any]:
        return list(filter(None, [next(self._rows, None)]))

    @cached_property
    def _rows(self) -> Iterator[Any]:
        comparison = self.comparison
        if not links_of(comparison.mapping):
            return iter(())
        comparison.workspace.run(_TARGETS)
        comparison.before.prefetch("SELECT named AS n FROM link_targets")
        comparison.after.prefetch("SELECT coalesce(became, names) AS n FROM link_targets")
        return comparison.workspace.rows(_BY_ROW)

    def _faults(
        self, field: FieldPair, link: Link, old: Any, new: Any, targets: list[_Target]
    ) -> Iterator[Cause]:
        hasher = self.comparison.mapping.hasher
        olds, news = leaves_by_path(old), leaves_by_path(new)
        due, rows_now = self._ids(link, targets)
        kept = {None, *(link_id(each, hasher) for each in news.values())}
        gone = {was for was in due if due[was].id not in kept and len(news) < len(olds)}
        is_changed = False
        for path in dict.fromkeys([*olds, *news]):
            was, now = (link_id(each.get(path), hasher) for each in (olds, news))
            if was in due:
                code = _fault(due[was], was, now, rows_now)
                if code and gone:  # the later ones of a list have only moved up
                    code = "link-lost" if was in gone else None
            else:
                code = "link-moved" if now in rows_now and was is not None else None
                is_changed |= not (code or field.agrees(olds.get(path), news.get(path)))
            if code:
                which = f"`{field.name}`" + "".join(f"[{at}]" for at in path if type(at) is int)
                yield Cause(code, f"its link {which} {LINK_FAULTS[code][0]}")
        if is_changed:
            yield field_cause(field, old, new)

    def _ids(
        self, link: Link, targets: list[_Target]
    ) -> tuple[dict[str | None, _ExpectedLink], set[str | None]]:
        """What should become of each id before; and which ids after are those of rows."""
        before, after, hasher = self.comparison.before, self.comparison.after, self.comparison.mapping.hasher

        def id_after(number: int | None) -> str | None:
            return (
                None if number is None else link_id(after[number].fields.get(link.after or ""), hasher) or ""
            )

        due = {
            link_id(row.fields.get(link.before), hasher): _ExpectedLink(id_after(became), bool(row.hidden))
            for named, became, _ in targets
            if named is not None
            for row in [before[named]]
        }
        return due, {id_after(names) for _, _, names in targets if names is not None}


def _fault(
    due: _ExpectedLink, was: str | None, now: str | None, rows_now: Container[str | None]
) -> str | None:
    if now == due.id:
        return None
    if now in rows_now:
        return "link-moved"
    if due.id is None and (now == was or not due.was_hidden):  # the loss of its row is the difference
        return None
    return "link-lost" if now is None else "link-dangles"
